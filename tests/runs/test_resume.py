import errno
import os
import signal
from pathlib import Path

import pandas as pd
import pytest
import sample_files
from helpers import TINY, mlflow_runs, result_of, spawn, wait_for

from gnnrun.cli.progress import ConsoleReporter
from gnnrun.runs import checkpoints


@pytest.fixture
def stop_at(monkeypatch):
    """Checkpoints every epoch, and presses Ctrl-C once, in the given epoch of the given job."""
    monkeypatch.setattr(checkpoints, "SAVE_SECONDS", 0)
    monkeypatch.setattr(checkpoints, "SAVE_SHARE", 1e9)

    def arrange(job, epoch):
        seen = []

        def on_epoch(self, name, row):
            seen.extend([name] * (row["epoch"] == epoch))
            if len(seen) == job and row["epoch"] == epoch:
                raise KeyboardInterrupt

        monkeypatch.setattr(ConsoleReporter, "epoch", on_epoch)

    return arrange


def contents(run):
    return (run / "history.csv").read_text(), (run / "predictions.csv").read_text()


def steps(index=-1):
    client, runs = mlflow_runs()
    return sorted(point.step for point in client.get_metric_history(runs[index].info.run_id, "curves/val_loss"))


def test_a_sweep_goes_on_where_it_stopped(gnnrun, stop_at):
    line = f"{TINY} 'seed=range(4)' epochs=8 drop_edge=0.2 feature_norm=batch trainer.schedule=cosine"
    stop_at(3, 5)
    stopped = gnnrun(line, status=130)
    assert [result_of(run)["status"] for run in stopped.runs] == ["finished", "finished", "interrupted"]
    assert mlflow_runs()[1][2].info.status == "KILLED"
    assert "gnnrun resume" in stopped.out
    written = (stopped.runs[0] / "result.json").stat().st_mtime_ns
    resumed = stopped.runs + gnnrun(f"resume {stopped.sweep}").runs
    assert (stopped.runs[0] / "result.json").stat().st_mtime_ns == written
    assert [run.info.status for run in mlflow_runs()[1]] == ["FINISHED"] * 4
    assert steps(2) == list(range(1, 9))
    assert list(map(contents, resumed)) == list(map(contents, gnnrun(line).runs))


@pytest.mark.parametrize(
    "files",
    [
        lambda: f"{TINY} task=link trainer=sampled trainer.batch_size=128",
        lambda: f"{TINY} task=contrast hidden=8",
        sample_files.collection,
        sample_files.ratings,
        lambda: f"{sample_files.series()} graph=learned graph.k=1 task.jitter=0.1",
    ],
)
def test_every_kind_of_task_resumes_exactly(gnnrun, stop_at, files):
    stop_at(1, 3)
    line = f"{files()} epochs=4"
    run = gnnrun(line, status=130).run
    gnnrun(f"resume {run}")
    assert contents(run) == contents(gnnrun(line).run)


def test_a_sweep_goes_on_with_another_number_of_processes(gnnrun, stop_at, without_plots):
    line = f"{TINY} trainer=sampled trainer.fanout=200 trainer.batch_size=17 dropout=0 epochs=4 seed=0,1"
    stop_at(2, 2)
    stopped = gnnrun(line, status=130)
    stop_at(0, 0)
    resumed = gnnrun(f"resume {stopped.sweep} trainer.processes=2")
    assert not resumed.runs
    assert [result_of(run)["config"]["trainer"]["processes"] for run in stopped.runs] == [None, 2]
    assert pd.read_csv(stopped.sweep / "summary.csv")["runs"].tolist() == [2]
    curves = [pd.read_csv(outcome.runs[1] / "history.csv") for outcome in (stopped, gnnrun(line))]
    pd.testing.assert_frame_equal(*curves, rtol=1e-3)


def test_a_run_that_cannot_be_shared_is_not_resumed_on_several_processes(gnnrun, stop_at):
    stop_at(1, 2)
    stopped = gnnrun(f"{TINY} epochs=4", status=130)
    assert "no batch to share out" in gnnrun(f"resume {stopped.run} trainer.processes=2", status=2).err
    assert result_of(stopped.run)["status"] == "interrupted"


def test_changed_data_is_refused(gnnrun, stop_at):
    stop_at(1, 2)
    run = gnnrun(f"{sample_files.network()} epochs=4", status=130).run
    with Path("edges.csv").open("a") as file:
        file.write("n0,n1\n")
    assert "data has changed" in gnnrun(f"resume {run}", status=2).err


def test_a_full_disk_leaves_the_last_good_checkpoint(gnnrun, stop_at, monkeypatch):
    syncs = iter(range(99))

    def sync(descriptor):
        if next(syncs) == 3:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", sync)
    line = f"{TINY} epochs=6"
    failed = gnnrun(line, status=1)
    assert "The disk is full" in failed.err
    assert "gnnrun resume" in failed.err
    assert (failed.run / "checkpoint.pt").exists()
    assert not list(failed.run.glob("*.partial"))
    gnnrun(f"resume {failed.run}")
    assert contents(failed.run) == contents(gnnrun(line).run)


@pytest.mark.parametrize(("number", "status"), [(signal.SIGTERM, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_real_signals(gnnrun, number, status):
    line = f"{TINY} epochs=5000 layers=4"  # It must outlast the 3 seconds before its first checkpoint.
    process = spawn(line)
    try:
        (checkpoint,) = wait_for(lambda: list(Path().glob("outputs/runs/*/checkpoint.pt")))
        process.send_signal(signal.SIGSTOP)
        assert "another process" in gnnrun(f"resume {checkpoint.parent}", status=2).err
        process.send_signal(number)
        process.send_signal(signal.SIGCONT)
        assert process.wait(30) == status
        assert "Traceback" not in process.stdout.read()
    finally:
        process.kill()
    assert "not finished" in gnnrun(f"report {checkpoint.parent}").out
    gnnrun(f"resume {checkpoint.parent}")
    assert [run.info.status for run in mlflow_runs()[1]] == ["FINISHED"]
    assert steps() == list(range(1, 5001))
    if number == signal.SIGKILL:
        assert contents(checkpoint.parent) == contents(gnnrun(line).run)
