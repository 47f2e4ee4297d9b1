"""Stores that are shared, down or dying, and the UI."""

import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest
from helpers import TINY, mlflow_runs, result_of, spawn

from gnnrun.cli.progress import ConsoleReporter
from gnnrun.tracking import ui
from gnnrun.tracking.mirror import Tracker


def test_four_commands_at_once_on_an_empty_store():
    Path("outputs").mkdir()
    Path("outputs/.mlflow-0000.db").write_text("what an interrupted creation leaves")
    processes = [spawn(f"{TINY} epochs=2") for _ in range(4)]
    printed = [process.communicate(timeout=300)[0] for process in processes]
    assert [process.returncode for process in processes] == [0] * 4, printed
    assert "warning" not in "".join(printed).lower(), printed
    client, runs = mlflow_runs()
    assert [run.info.status for run in runs] == ["FINISHED"] * 4
    assert len(list(Path("outputs/runs").iterdir())) == 4
    assert sorted(experiment.name for experiment in client.search_experiments()) == ["Default", "gnnrun"]


def test_telemetry_is_off_before_mlflow_is_imported():
    script = """
import sys
from gnnrun.tracking.stores.settings import environment
assert "mlflow" not in sys.modules
print(environment()["MLFLOW_DISABLE_TELEMETRY"])
"""
    shown = subprocess.run(
        [sys.executable, "-c", script],
        env=os.environ | {"MLFLOW_DISABLE_TELEMETRY": "false"},
        capture_output=True,
        text=True,
    )
    assert shown.stdout == "true\n"


def test_a_server_that_is_down_costs_one_warning_and_is_caught_up_later(gnnrun, monkeypatch):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://user:secret@127.0.0.1:{closed.getsockname()[1]}")
        started = time.monotonic()
        done = gnnrun(f"{TINY} seed=0,1 epochs=2")
    assert time.monotonic() - started < 30
    assert done.err.count("Could not log to MLflow") == 1
    assert "secret" not in done.err
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    gnnrun("resume")
    logged = [run.data.metrics["test/accuracy"] for run in mlflow_runs()[1]]
    assert logged == [result_of(run)["metrics"]["test/accuracy"] for run in done.runs]


def test_a_server_that_dies_during_a_run(gnnrun, monkeypatch):
    with ui.serve(Tracker(Path("outputs").resolve(), print), 0) as (address, server):
        monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
        monkeypatch.setattr(ConsoleReporter, "epoch", lambda self, name, row: "seed=1" in name and ui.stop(server))
        done = gnnrun(f"{TINY} seed=0,1 epochs=2")
    monkeypatch.delenv("MLFLOW_TRACKING_URI")
    assert [result_of(run)["status"] for run in done.runs] == ["finished"] * 2
    assert done.err.count("warning") == 1
    assert [run.info.status for run in mlflow_runs()[1]] == ["FINISHED", "RUNNING"]


def test_the_ui_link_opens_on_the_sweeps_curves(gnnrun):
    chromium = shutil.which("chromium")
    if chromium is None:
        pytest.skip("needs chromium on the PATH")
    from playwright.sync_api import sync_playwright

    gnnrun(f"{TINY} hidden=5 epochs=2")
    gnnrun(f"{TINY} layers=2,16 seed=0,1 epochs=20")
    shutil.move("outputs", "moved")
    server = spawn("ui output_dir=moved --port 0")
    try:
        link = next(line for line in server.stdout if line.startswith("http://127.0.0.1:")).strip()
        with sync_playwright() as playwright:
            offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
            page = playwright.chromium.launch(executable_path=chromium, args=offline).new_page(
                viewport={"width": 1900, "height": 1100}
            )
            page.goto(link)
            page.wait_for_selector(".scatterlayer .trace path.js-line", state="attached", timeout=90_000)
            text = page.inner_text("body")
            page.screenshot(path=os.environ.get("GNNRUN_SCREENSHOT", "ui.png"))
        assert "curves/val_accuracy" in text and "layers=16" in text and "4 matching runs" in text
    finally:
        server.terminate()
        assert server.wait(30) == 130
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", int(link.split(":")[2].split("/")[0])))
