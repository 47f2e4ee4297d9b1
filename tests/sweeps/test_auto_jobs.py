"""`jobs=auto`: workers join where they are worth it and safe, and change no result."""

import shlex
import signal
import subprocess
import sys
import threading
import types
from pathlib import Path

import psutil
import pytest
import torch
import yaml
from helpers import CONFIGS, TINY, mlflow_runs, result_of, wait_for

import gnnrun as package
from gnnrun.cli.command_line import read_command_line
from gnnrun.cli.config.planning import plan_jobs
from gnnrun.datasets.synthetic.sbm import BlockModel
from gnnrun.runs.assembly import Assembler
from gnnrun.runs.execute import execute
from gnnrun.runs.memory import Need
from gnnrun.runs.reporter import Reporter
from gnnrun.sweeps.checks import check_jobs, count_places
from gnnrun.sweeps.launchers import crew

pytestmark = pytest.mark.usefixtures("four_cores")


@pytest.fixture
def four_cores(monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 4)


@pytest.fixture
def eager(monkeypatch):
    """Any work repays a worker."""
    monkeypatch.setattr(crew, "SECONDS_THAT_REPAY_A_WORKER", 1e-6)
    monkeypatch.setattr(crew, "SECONDS_OF_A_FIRST_RUN", 0)
    monkeypatch.setattr(crew, "SECONDS_BETWEEN_LOOKS", 1e-3)


@pytest.fixture
def started(monkeypatch):
    """The slots of the workers that were asked for. None of them starts."""
    slots = []

    def refuse(slot, num_workers):
        slots.append(slot)
        raise BlockingIOError

    monkeypatch.setattr(crew, "Worker", refuse)
    return slots


def before_first_run_here(monkeypatch, action):
    """Returns the names of the runs that this process does."""
    done_here = []

    def after_action(planned, *arguments, **keywords):
        if not done_here:
            action()
        done_here.append(planned.job.name)
        execute(planned, *arguments, **keywords)

    monkeypatch.setattr("gnnrun.sweeps.runs.execute", after_action)
    return done_here


def statuses():
    return [result_of(path.parent)["status"] for path in sorted(Path().glob("outputs/runs/*/result.json"))]


def workers():
    children = [child for child in psutil.Process().children() if child.status() != psutil.STATUS_ZOMBIE]
    return [child for child in children if "LokyProcess" in " ".join(child.cmdline())]


def assert_same_results(runs, others):
    for ours, theirs in zip(runs, others, strict=True):
        for name in ("history.csv", "predictions.csv"):
            assert (ours / name).read_text() == (theirs / name).read_text()


def test_a_worker_joins_and_changes_no_result(gnnrun, eager, monkeypatch):
    line = f"{TINY} seed=0,1 epochs=5"
    serial = gnnrun(f"{line} jobs=1")
    done_here = before_first_run_here(monkeypatch, lambda: wait_for(lambda: statuses() == ["finished"] * 3))
    shared = gnnrun(line)
    assert len(done_here) == 1
    assert "[2/2]" in shared.out
    assert_same_results(shared.runs, serial.runs)
    assert [run.info.status for run in mlflow_runs()[1]] == ["FINISHED"] * 4
    assert not workers()


def test_the_run_of_a_killed_worker_is_finished_here(gnnrun, eager, monkeypatch, without_plots):
    def kill_the_worker():
        wait_for(lambda: statuses() == ["running"])
        (worker,) = workers()
        worker.kill()

    done_here = before_first_run_here(monkeypatch, kill_the_worker)
    done = gnnrun(f"{TINY} epochs=1,700")
    assert len(done_here) == 2
    assert statuses() == ["finished"] * 2
    assert "a worker failed" in done.out


def test_ctrl_c_ends_the_workers_and_keeps_their_runs_resumable(gnnrun, eager, monkeypatch):
    def interrupt():
        wait_for(lambda: statuses() == ["running"])
        raise KeyboardInterrupt

    before_first_run_here(monkeypatch, interrupt)
    gnnrun(f"{TINY} seed=0,1 epochs=1000000", status=130)
    assert statuses() == ["interrupted"]
    assert not workers()


@pytest.mark.skipif(not psutil.LINUX, reason="reads /proc")
def test_a_worker_is_deaf_to_ctrl_c_from_its_first_line():
    script = """
import psutil, threading
from gnnrun.sweeps.launchers.worker import Worker
def start():
    worker = Worker(0, 1)
    (child,) = [child for child in psutil.Process().children() if "LokyProcess" in " ".join(child.cmdline())]
    print(open(f"/proc/{child.pid}/status").read().partition("SigBlk:")[2].split()[0])
    worker.stop()
thread = threading.Thread(target=start)
thread.start()
thread.join()
"""
    blocked = int(subprocess.check_output([sys.executable, "-c", script]), 16)
    assert blocked & (1 << (signal.SIGINT - 1))


def test_short_work_starts_no_worker(gnnrun, started, monkeypatch, without_plots):
    monkeypatch.setattr(crew, "SECONDS_THAT_REPAY_A_WORKER", 600)  # However busy this machine is.
    gnnrun(f"{TINY} seed=0,1 epochs=1")
    assert not started


def test_the_sweep_goes_on_if_no_worker_can_start(gnnrun, eager, started, monkeypatch, without_plots):
    before_first_run_here(monkeypatch, lambda: wait_for(lambda: started))
    done = gnnrun(f"{TINY} seed=0,1,2 epochs=1")
    assert started == [1]
    assert statuses() == ["finished"] * 3
    assert "a worker failed with BlockingIOError" in done.out


def test_the_sweep_goes_on_if_its_data_cannot_be_sent(gnnrun, eager, started, monkeypatch, without_plots):
    read = BlockModel.read

    def with_a_lock(dataset):
        record = read(dataset)
        vars(record)["lock"] = threading.Lock()
        return record

    monkeypatch.setattr(BlockModel, "read", with_a_lock)
    gnnrun(f"{TINY} seed=0,1,2 epochs=30")
    assert not started
    assert statuses() == ["finished"] * 3


def test_a_class_of_the_caller_stays_in_the_caller(gnnrun, eager, started, monkeypatch, without_plots):
    notebook = types.ModuleType("notebook")
    notebook.Mine = type("Mine", (BlockModel,), {"__module__": "notebook"})
    monkeypatch.setitem(sys.modules, "notebook", notebook)
    monkeypatch.setattr(crew.Crew, "__init__", lambda *arguments: pytest.fail("There must be no workers."))
    package.run(*TINY.split(), "dataset._target_=notebook.Mine", "seed=0,1", "epochs=1", quiet=True)
    assert statuses() == ["finished"] * 2


def test_a_callback_sees_every_run(gnnrun, monkeypatch, without_plots):
    Path("my.yaml").write_text("hydra: {callbacks: {log: {_target_: hydra.experimental.callback.Callback}}}")
    monkeypatch.setattr(crew.Crew, "__init__", lambda *arguments: pytest.fail("There must be no workers."))
    gnnrun(f"my.yaml {TINY} seed=0,1 epochs=1")
    assert statuses() == ["finished"] * 2


def checked(line):
    return check_jobs(plan_jobs(shlex.split(f"{TINY} seed=range(6) {line}"), CONFIGS), Assembler(), Reporter())


@pytest.mark.parametrize(("line", "places"), [("", 4), ("trainer.threads=2", 2), ("trainer.threads=8", 1)])
def test_runs_share_the_cores(line, places, monkeypatch):
    monkeypatch.setattr("gnnrun.system.memory.shared_free_memory", lambda: 1e12)
    assert count_places(checked(line)) == places


def test_a_large_run_keeps_all_its_threads(monkeypatch):
    monkeypatch.setattr("gnnrun.system.memory.shared_free_memory", lambda: 1e12)
    monkeypatch.setattr("gnnrun.training.threads.SHARED_ABOVE", 0)
    monkeypatch.setattr("gnnrun.training.threads.ALL_THREADS", 2)
    assert count_places(checked("")) == 1
    assert count_places(checked("trainer.threads=1")) == 4


@pytest.mark.parametrize(("size", "device", "places"), [(3e11, "cpu", 2), (2e12, "cpu", 1), (1, "cuda", 1)])
def test_memory_and_a_gpu_limit_the_places(size, device, places, monkeypatch):
    jobs = [item._replace(need=Need(size, torch.device(device))) for item in checked("")]
    monkeypatch.setattr("gnnrun.system.memory.shared_free_memory", lambda: 1e12)
    assert count_places(jobs) == places


@pytest.mark.parametrize(
    ("line", "of_a_sweep", "of_a_search"),
    [
        ("", "auto", 1),
        ("jobs=auto", "auto", "auto"),
        ("jobs=1", 1, 1),
        ("jobs=3", 3, 3),
        ("hydra/launcher=basic", 1, 1),
        ("hydra/launcher=joblib", 4, 4),
    ],
)
def test_a_search_and_a_named_launcher_are_serial_unless_asked(line, of_a_sweep, of_a_search):
    launch = read_command_line("", "", line.split()).launch
    assert (launch.jobs, launch.for_search().jobs) == (of_a_sweep, of_a_search)


def test_a_printed_config_says_auto_and_can_be_set_to_one(gnnrun):
    printed = gnnrun("--cfg job").out
    assert yaml.safe_load(printed)["jobs"] == "auto"
    Path("printed.yaml").write_text(printed)
    assert read_command_line("", "", ["printed.yaml"]).launch.for_search().jobs == 1
    Path("printed.yaml").write_text(printed.replace("jobs: auto", "jobs: 1"))
    assert read_command_line("", "", ["printed.yaml"]).launch.jobs == 1
