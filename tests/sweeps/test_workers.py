import json
import os
import signal
from pathlib import Path

import pandas as pd
import psutil
import pytest
from helpers import TINY, mlflow_runs, result_of, spawn, wait_for

from gnnrun.cli.progress import ConsoleReporter

SEARCH = f"tune {TINY} epochs=20 reruns=2"


def training(process, count):
    """The workers of a command, once `count` of them each hold a run."""

    def holders():
        workers = psutil.Process(process.pid).children(recursive=True)
        found = [worker for worker in workers if any(file.path.endswith("/.lock") for file in worker.open_files())]
        return found if len(found) == count and len(list(Path().glob("outputs/runs/*/result.json"))) >= count else None

    return wait_for(holders)


def test_workers_give_the_results_of_a_serial_sweep(gnnrun):
    line = f"{TINY} layers=2,3 seed=0,1 epochs=5"
    parallel = gnnrun(f"{line} jobs=2")
    assert [run.info.status for run in mlflow_runs()[1]] == ["FINISHED"] * 4 and "[4/4]" in parallel.out
    for ours, theirs in zip(parallel.runs, gnnrun(line).runs, strict=True):
        assert all(
            (ours / name).read_text() == (theirs / name).read_text() for name in ("history.csv", "predictions.csv")
        )


def test_a_killed_worker_fails_one_job(gnnrun):
    process = spawn(f"{TINY} seed=0,1,2 epochs=1500 jobs=2")
    try:
        victim = training(process, 2)[0]
        (lock,) = (file.path for file in victim.open_files() if file.path.endswith("/.lock"))
        victim.kill()
        printed = process.communicate(timeout=240)[0]
    finally:
        process.kill()
    statuses = {run.resolve(): result_of(run)["status"] for run in Path("outputs/runs").iterdir()}
    assert statuses.pop(Path(lock).parent) == "failed" and list(statuses.values()) == ["finished"] * 2
    assert process.returncode == 1 and "worker was killed" in printed and "Traceback" not in printed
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
        (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)  # A terminal signals the whole group.
        printed = process.communicate(timeout=60)[0]
    finally:
        process.kill()
    wait_for(lambda: not any(member.is_running() and member.status() != psutil.STATUS_ZOMBIE for member in family), 20)
    if number == signal.SIGINT:
        assert process.returncode == 130 and "Traceback" not in printed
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
    wait_for(lambda: not any(member.is_running() and member.status() != psutil.STATUS_ZOMBIE for member in family), 30)


def test_a_refused_sweep_says_only_why_and_leaves_no_workers(gnnrun):
    process = spawn(f"{TINY} seed=0,1 model=pointnet jobs=2")
    (line,) = process.communicate(timeout=120)[0].splitlines()  # A worker that lived on would hold the pipe open.
    assert process.returncode == 2 and "needs node positions" in line and not Path("outputs/runs").exists()


def test_a_search_survives_failures_picks_on_validation_and_writes_a_recipe(gnnrun):
    done = gnnrun(
        f"{SEARCH} trainer.optimizer=sgd lr=1e30,0.3,0.0001 'hidden=int(interval(4,16))' "
        "'weight_decay=tag(log,interval(1e-5,1e-2))' trials=14"
    )
    (folder,) = Path("outputs/searches").iterdir()
    trials = pd.read_csv(folder / "trials.csv")
    assert (
        len(trials) == 14
        and {"fail", "complete"} <= set(trials["state"])
        and "test" not in (folder / "trials.log").read_text().replace("pytest", "").replace("test_a", "")
    )
    best, configs = trials.loc[trials["score"].idxmax()], [result_of(run)["config"] for run in done.runs]
    assert [(config["lr"], config["hidden"], config["seed"], config["split_seed"]) for config in configs] == [
        (0.3, best["hidden"], seed, 0) for seed in (1, 2)
    ]
    again = gnnrun(f"--config-dir {folder} experiment=best")
    assert [(run / "history.csv").read_text() for run in again.runs] == [
        (run / "history.csv").read_text() for run in done.runs
    ]


def test_a_search_resumes_in_parallel_and_prunes(gnnrun, monkeypatch):
    def stop(self, name, row):
        if name == "trial 7":
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(ConsoleReporter, "epoch", stop)
        gnnrun(f"{SEARCH} 'lr=tag(log,interval(1e-5,1e-1))' model=gcn,mlp trials=24", status=130)
    (folder,) = Path("outputs/searches").iterdir()
    first = pd.read_csv(folder / "trials.csv")
    assert len(gnnrun(f"resume {folder} jobs=2").runs) == 2
    trials = pd.read_csv(folder / "trials.csv")
    assert (
        trials["trial"].tolist() == list(range(1, 25))
        and trials["lr"][:6].equals(first["lr"])
        and "pruned" in set(trials["state"])
    )
    assert json.loads((folder / "winner.json").read_text())["sweep"]


@pytest.mark.parametrize(
    ("space", "message"),
    [
        ("", "nothing to search"),
        ("seed=0,1", "cannot be searched"),
        ("dataset.homophily=0.2,0.9", "easiest problem"),
        ("'dropout=interval(0,1.5)'", "less than 1"),
        ("'lr=tag(log,interval(0,1))'", "above 0"),
        ("hidden=4,8 split=kfold", "split.fold=0"),
    ],
)
def test_a_bad_search_is_refused(gnnrun, space, message):
    assert message in gnnrun(f"{SEARCH} {space}", status=2).err
    assert not Path("outputs/searches").exists()
