"""MLflow is fed by a second process, which neither holds up its command, nor outlives it, nor loses anything."""

import os
import shutil
import signal
import socket
import subprocess
import sys
from datetime import datetime
from pathlib import Path

import psutil
import pytest
from helpers import TINY, mlflow_runs, result_of, wait_for

from gnnrun.store.folders import RunFolder
from gnnrun.tracking.feeding import feed
from gnnrun.tracking.feeding import process as feeding
from gnnrun.tracking.feeding.process import MirrorProcess
from gnnrun.tracking.feeding.request import Request

WITHOUT_A_MAIN_GUARD = f"""
import os, sys
import psutil
import gnnrun

variables = dict(os.environ)
print("started")
gnnrun.run(*{TINY.split()}, "epochs=3", "seed=0,1", "jobs=1", quiet=True)
print("mlflow" in sys.modules, psutil.Process().children(), dict(os.environ) == variables)
"""
ONLY_WAITS = """
import signal, time
from gnnrun.tracking.feeding.process import mirror_process

signal.signal(signal.SIGINT, signal.default_int_handler)  # A shell's background job ignores it.
with mirror_process(note=None):
    try:
        print("ready", flush=True)
        time.sleep(600)
    except KeyboardInterrupt:
        print("interrupted", flush=True)
        time.sleep(600)
"""


@pytest.fixture
def unlogged_run(gnnrun, without_plots, empty_store):
    """A finished run of four epochs, of which the store has not heard."""
    original = gnnrun(f"{TINY} epochs=4").run
    copy = Path("other/runs", original.name).resolve()
    shutil.copytree(original, copy)
    Path("other/mlflow.db").write_bytes(empty_store)
    return RunFolder(copy)


@pytest.fixture
def start_mirror():
    """Gives a mirror process, and the system's view of it."""
    started = []

    def start():
        others = set(psutil.Process().children())
        mirror = MirrorProcess()
        (child,) = set(psutil.Process().children()) - others
        started.append(child)
        return mirror, child

    yield start
    left_behind = [child for child in started if child.is_running()]
    for child in left_behind:
        child.kill()
    assert not left_behind


def sync(run, is_new=False):
    return Request("sync", str(run.output_dir), str(run.path), is_new)


def logged_epochs():
    client, runs = mlflow_runs("other")
    return [point.step for run in runs for point in client.get_metric_history(run.info.run_id, "curves/val_loss")]


def has_ended(child):
    try:
        return child.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_a_script_gets_a_whole_store_without_importing_mlflow():
    Path("script.py").write_text(WITHOUT_A_MAIN_GUARD)
    done = subprocess.run([sys.executable, "script.py"], capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("started\nFalse [] True\n", "")

    client, runs = mlflow_runs()
    results = [result_of(run) for run in sorted(Path("outputs/runs").iterdir())]
    assert [run.info.status for run in runs] == ["FINISHED"] * 2
    assert "curves.png" in {artifact.path for artifact in client.list_artifacts(runs[0].info.run_id)}
    for run, result in zip(runs, results, strict=True):
        assert run.data.metrics["test/accuracy"] == result["metrics"]["test/accuracy"]
        # They are the times of the run, however late MLflow heard of it.
        assert run.info.start_time / 1000 == datetime.fromisoformat(result["started"]).timestamp()
        assert run.info.end_time / 1000 == datetime.fromisoformat(result["ended"]).timestamp()


def test_curves_arrive_during_a_run_and_a_killed_mirror_loses_none(unlogged_run, start_mirror):
    run = unlogged_run
    finished = run.result()
    history = run.path / "history.csv"
    lines = history.read_text().splitlines(keepends=True)
    mirror, child = start_mirror()
    with run.claim():
        run.write_result(finished.model_copy(update={"status": "running", "metrics": {}, "ended": None}))
        history.write_text("".join(lines[:3]))
        mirror.send(sync(run, is_new=True), pytest.fail)
        assert wait_for(logged_epochs) == [1, 2]

        child.suspend()  # So that it dies with a request that it has not carried out.
        history.write_text("".join(lines))
        run.write_result(finished)
        mirror.send(sync(run, is_new=True), pytest.fail)
        child.kill()
    mirror.finish(print)
    assert [logged.info.status for logged in mlflow_runs("other")[1]] == ["FINISHED"]
    assert logged_epochs() == [1, 2, 3, 4]


def test_an_idle_mirror_draws_a_run_and_a_busy_one_does_not(unlogged_run, start_mirror, monkeypatch):
    run = unlogged_run
    (run.path / "embeddings.png").mkdir()  # The last of its plots cannot be written.
    warnings = []
    mirror, child = start_mirror()
    monkeypatch.setattr(feed, "current_mirror_process", lambda: mirror)
    child.suspend()
    assert feed.draw_beside(run, run.result(), warnings.append)
    assert not feed.draw_beside(run, run.result(), warnings.append)
    child.resume()
    mirror.finish(print)
    assert (run.path / "curves.png").read_bytes().startswith(b"\x89PNG")
    (warning,) = warnings
    assert f"gnnrun report {run.path}" in warning


def test_a_server_that_is_down_is_told_before_the_command_ends(unlogged_run, start_mirror, monkeypatch):
    warnings = []
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://bob:QuxZap@127.0.0.1:{closed.getsockname()[1]}")
        mirror, child = start_mirror()
        mirror.send(sync(unlogged_run), warnings.append)
        mirror.send(sync(unlogged_run), warnings.append)
        wait_for(lambda: "Could not log" in "".join(warnings))
        arguments = " ".join(child.cmdline())
        mirror.finish(print)
    told = "".join(warnings)
    assert told.count("Could not log to MLflow at http://127.0.0.1") == 1
    assert "QuxZap" not in told + arguments


def test_ctrl_c_ends_the_wait_for_mlflow(start_mirror, monkeypatch):
    monkeypatch.setattr(feeding, "SECONDS_IN_SILENCE", 0)
    notes = []

    def interrupt_the_wait(text):
        notes.append(text)
        if text == feeding.WAITING:
            raise KeyboardInterrupt

    mirror, child = start_mirror()
    child.suspend()
    mirror.send(sync(RunFolder(Path("outputs/runs/any"))), pytest.fail)
    with pytest.raises(KeyboardInterrupt):
        mirror.finish(interrupt_the_wait)
    assert "gnnrun resume" in notes[-1]


def test_the_mirror_outlasts_ctrl_c_but_not_a_kill_of_its_command():
    command = subprocess.Popen(
        [sys.executable, "-c", ONLY_WAITS],
        stdout=subprocess.PIPE,
        text=True,
        start_new_session=True,
    )
    with command:
        try:
            assert command.stdout.readline() == "ready\n"
            (child,) = psutil.Process(command.pid).children()
            os.killpg(command.pid, signal.SIGINT)
            assert command.stdout.readline() == "interrupted\n"
            assert os.getpgid(child.pid) != command.pid
            assert not has_ended(child)
        finally:
            command.kill()
    wait_for(lambda: has_ended(child))
