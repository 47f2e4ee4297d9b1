"""Serving MLflow's UI, to this machine only."""

import contextlib
import json
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from http.client import HTTPConnection, HTTPException
from typing import IO

import psutil

from gnnrun.errors import InputError, TrainingError
from gnnrun.tracking.mirror import Tracker
from gnnrun.tracking.stores.settings import environment
from gnnrun.tracking.stores.store import Store
from gnnrun.tracking.stores.uri import VARIABLE
from gnnrun.tracking.ui.app import COLOURS_VARIABLE

HOST = "127.0.0.1"
DEFAULT_PORTS = range(5000, 5050)
START_SECONDS = 120


@contextlib.contextmanager
def serve(
    tracker: Tracker, port: int | None, colours: dict[str, str] | None = None
) -> Iterator[tuple[str, subprocess.Popen[bytes]]]:
    """Yields the server's address and process once it answers, and stops it afterwards."""
    store = tracker.store
    port = _free_port(port)
    # The server and its children import from their working directory, so they get an empty one.
    with tempfile.TemporaryFile() as log, tempfile.TemporaryDirectory(prefix="gnnrun-") as empty_folder:
        server = _start(store, port, colours or {}, empty_folder, log)
        try:
            if not _comes_up(server, port):
                log.seek(0)
                output = store.redact(log.read().decode(errors="replace"))
                raise TrainingError(f"The MLflow UI did not start: {output[-600:]}")
            yield f"http://{HOST}:{port}", server
        finally:
            stop(server)


def stop(server: subprocess.Popen[bytes]) -> None:
    """Ends the server and its workers, by force if they take more than a few seconds."""
    if server.poll() is not None:
        return
    parent = psutil.Process(server.pid)
    family = [parent, *parent.children(recursive=True)]
    for process in family:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.terminate()
    _, survivors = psutil.wait_procs(family, timeout=5)
    for process in survivors:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


def _start(store: Store, port: int, colours: dict[str, str], folder: str, log: IO[bytes]) -> subprocess.Popen[bytes]:
    command = [sys.executable, "-m", "mlflow", "server", "--host", HOST, "--port", str(port), "--workers", "1"]
    command += ["--app-name", "gnnrun", "--no-serve-artifacts", "--default-artifact-root", store.artifacts_uri]
    variables = environment()
    # The store is named in the environment, since anybody on the machine can read a command line.
    variables["MLFLOW_BACKEND_STORE_URI"] = store.uri()
    variables[VARIABLE] = store.uri()
    variables["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"
    variables[COLOURS_VARIABLE] = json.dumps(colours)
    return subprocess.Popen(command, env=variables, cwd=folder, stdin=subprocess.DEVNULL, stdout=log, stderr=log)


def _comes_up(server: subprocess.Popen[bytes], port: int) -> bool:
    deadline = time.monotonic() + START_SECONDS
    while not _is_healthy(port):
        if server.poll() is not None or time.monotonic() > deadline:
            return False
        time.sleep(0.2)
    return True


def _free_port(asked: int | None) -> int:
    candidates = DEFAULT_PORTS if asked is None else [asked]
    for port in candidates:
        with socket.socket() as probe, contextlib.suppress(OSError, OverflowError):
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind((HOST, port))
            return probe.getsockname()[1]
    raise InputError(f"Port {candidates[0]} is not free. Choose another with --port.")


def _is_healthy(port: int) -> bool:
    with contextlib.closing(HTTPConnection(HOST, port, timeout=2)) as connection:
        try:
            connection.request("GET", "/health")
            return connection.getresponse().status == 200
        except (OSError, HTTPException):
            return False
