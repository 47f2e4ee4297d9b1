"""`jobs=N`: the same results as without it, and a clean end whichever process is stopped."""

import os
import signal
from pathlib import Path

import psutil
import pytest
from helpers import TINY, mlflow_runs, result_of, spawn, wait_for


def lock_of(process):
    """The lock on the run that a process is training, if any."""
    try:
        files = process.open_files()
    except psutil.NoSuchProcess:  # A command has short-lived children too, such as git.
        return None
    locks = [Path(file.path) for file in files if file.path.endswith("/.lock")]
    return locks[0] if locks else None


def training(process, count):
    """The workers of a command, once `count` of them each hold a run."""

    def holders():
        workers = [child for child in psutil.Process(process.pid).children(recursive=True) if lock_of(child)]
        results = list(Path().glob("outputs/runs/*/result.json"))
        return workers if len(workers) == count and len(results) >= count else None

    return wait_for(holders)


def all_gone(processes):
    return not any(process.is_running() and process.status() != psutil.STATUS_ZOMBIE for process in processes)


def test_workers_give_the_results_of_a_serial_sweep(gnnrun):
    line = f"{TINY} layers=2,3 seed=0,1 epochs=5"
    parallel = gnnrun(f"{line} jobs=2")
    assert [run.info.status for run in mlflow_runs()[1]] == ["FINISHED"] * 4
    assert "[4/4]" in parallel.out
    for ours, theirs in zip(parallel.runs, gnnrun(line).runs, strict=True):
        for name in ("history.csv", "predictions.csv"):
            assert (ours / name).read_text() == (theirs / name).read_text()


def test_workers_that_cannot_start_are_reported(gnnrun, monkeypatch):
    Path("broken").mkdir()
    Path("broken/torch.py").write_text("import os; os._exit(3)")
    monkeypatch.syspath_prepend("broken")  # Workers get this path, and have not imported torch yet.
    assert "workers could not start" in gnnrun(f"{TINY} seed=0,1 jobs=2", status=1).err


def test_a_killed_worker_fails_one_job(gnnrun):
    process = spawn(f"{TINY} seed=0,1,2 epochs=1500 jobs=2")
    try:
        victim, bystander = training(process, 2)
        lock = lock_of(victim)
        assert not [link for link in psutil.Process(process.pid).net_connections("all") if link.status == "LISTEN"]
        victim.kill()
        wait_for(lambda: result_of(lock.parent)["status"] == "failed")
        assert not all_gone([bystander])
        printed = process.communicate(timeout=240)[0]
    finally:
        process.kill()
    statuses = {run.resolve(): result_of(run)["status"] for run in Path("outputs/runs").iterdir()}
    assert statuses.pop(lock.parent) == "failed"
    assert list(statuses.values()) == ["finished"] * 2
    assert process.returncode == 1
    assert "worker was killed" in printed
    assert "Traceback" not in printed
    assert sorted(run.info.status for run in mlflow_runs()[1]) == ["FAILED", "FINISHED", "FINISHED"]


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_stopping_the_parent_leaves_no_workers(gnnrun, number):
    process = spawn(
        f"{TINY} seed=0,1,2 epochs=1000000 jobs=2",
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # A background job starts out ignoring it.
    )
    try:
        training(process, 2)
        family = psutil.Process(process.pid).children(recursive=True)
        if number == signal.SIGINT:
            os.killpg(process.pid, number)  # A terminal signals the whole group.
        else:
            os.kill(process.pid, number)
        printed = process.communicate(timeout=60)[0]
    finally:
        process.kill()
    wait_for(lambda: all_gone(family), 20)
    if number == signal.SIGINT:
        assert process.returncode == 130
        assert "Traceback" not in printed
        assert [result_of(run)["status"] for run in Path("outputs/runs").iterdir()] == ["interrupted"] * 2
        assert [run.info.status for run in mlflow_runs()[1]] == ["KILLED"] * 2


def test_workers_that_are_still_starting_end_with_the_parent(gnnrun):
    process = spawn("dataset=sbm dataset.size=200000 seed=0,1 jobs=2")

    def starting():
        family = psutil.Process(process.pid).children(recursive=True)
        return family if sum("LokyProcess" in " ".join(member.cmdline()) for member in family) == 2 else None

    try:
        family = wait_for(starting)
        wait_for(lambda: sum(member.num_threads() > 1 for member in family) >= 2)
    finally:
        process.kill()
    wait_for(lambda: all_gone(family), 30)


def test_a_refused_sweep_says_only_why_and_leaves_no_workers(gnnrun):
    process = spawn(f"{TINY} seed=0,1 model=pointnet jobs=2")
    (line,) = process.communicate(timeout=120)[0].splitlines()  # A worker that lived on would hold the pipe open.
    assert process.returncode == 2
    assert "needs node positions" in line
    assert not Path("outputs/runs").exists()
