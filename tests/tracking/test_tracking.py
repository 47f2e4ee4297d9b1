"""Stores that are shared, down, dying or refusing."""

import contextlib
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from threading import Thread

import pytest
from helpers import TINY, mlflow_runs, result_of, spawn

from gnnrun.cli.progress import ConsoleReporter
from gnnrun.tracking.mirror import Tracker
from gnnrun.tracking.ui import server as ui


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


def answer_with(status, body):
    class Answering(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body.encode())

    return HTTPServer(("127.0.0.1", 0), Answering)


@pytest.mark.parametrize(
    ("status", "body", "said"),
    [
        (401, "<html>Sign in</html>", "401 Unauthorized, the login is missing or wrong: set MLFLOW_TRACKING_USERNAME"),
        (401, '{"error_code": "UNAUTHENTICATED", "message": "no"}', "401 Unauthorized"),
        (403, "Invalid Host header", "Invalid Host header"),
        (404, "<html>Not here</html>", "error code 404 != 200). The results"),
        (503, "", "503"),
    ],
)
def test_a_refusal_is_not_taken_for_silence(gnnrun, without_plots, monkeypatch, status, body, said):
    with answer_with(status, body) as server:
        Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        done = gnnrun(f"{TINY} epochs=0 mlflow.tracking_uri=http://127.0.0.1:{server.server_port}")
        server.shutdown()
    assert said in done.err
    assert "no answer" not in done.err


def test_mlflows_remedy_is_not_cut_off(gnnrun, without_plots):
    shutil.copy("outputs/mlflow.db", "old.db")
    with contextlib.closing(sqlite3.connect("old.db")) as database, database:
        database.execute("UPDATE alembic_version SET version_num = 'another'")
    assert "mlflow db upgrade" in gnnrun(f"{TINY} epochs=0 mlflow.tracking_uri=sqlite:///old.db").err
