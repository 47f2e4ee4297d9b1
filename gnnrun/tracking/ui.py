"""Serving the MLflow UI on loopback, with a link that opens on a sweep's curves."""

import contextlib
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from http.client import HTTPConnection, HTTPException

import psutil

from gnnrun.errors import InputError, TrainingError
from gnnrun.store.folders import RunFolder, SweepFolder
from gnnrun.tracking.mirror import Tracker, environment
from gnnrun.tracking.uri import VARIABLE

HOST = "127.0.0.1"
DEFAULT_PORTS = range(5000, 5050)
START_SECONDS = 120


def view_of(folder: RunFolder | SweepFolder, tracker: Tracker) -> str:
    """The part of the link after the server's address. Also tells MLflow of runs that it missed or that were killed."""
    try:
        tracker.connect()
        return _share_view(folder, tracker)
    except InputError:
        raise
    except Exception as error:
        raise InputError(
            f"Cannot open the MLflow store at {tracker.address} ({tracker.cause(error)}). "
            "`gnnrun report` works without it."
        ) from None  # The error's own text may hold a password.


def _share_view(folder: RunFolder | SweepFolder, tracker: Tracker) -> str:
    assert tracker.output_dir is not None
    runs = [item.run for item in folder.plan()] if isinstance(folder, SweepFolder) else [folder]
    runs = [run for run in runs if run.status() not in ("not started", "damaged")]
    for run in runs + [RunFolder(tracker.output_dir / "runs" / name) for name in tracker.running()]:
        tracker.catch_up(run)
    results = [run.result() for run in runs]
    scores = dict.fromkeys(f"test/{name}" for result in results if result.score for name in result.score.shown)
    tag, name = ("sweep", folder.path.name) if isinstance(folder, SweepFolder) else ("run", folder.result().id)
    search = f"tags.`gnnrun.{tag}` = '{name}'"
    view: dict[str, object] = {
        "searchFilter": search,
        "runsHiddenMode": "SHOW_ALL",
        "selectedColumns": ["params.`setting`", "params.`seed`", *(f"metrics.`{key}`" for key in [*scores, "mad"])],
        **_charts(runs, [*scores, "mad"]),
    }
    if len({str(run.job().setting) for run in runs}) < len(runs):
        view["groupBy"] = {"aggregateFunction": "average", "groupByKeys": [{"mode": "param", "groupByData": "setting"}]}
    tracker.share_view(key := folder.path.name[:20].replace("-", ""), view)
    # The filter goes in the view: beside a filter in the link, the UI ignores the view.
    query = f"workflowType=machine_learning&compareRunsMode=CHART&viewStateShareKey={key}"
    return f"/#/experiments/{tracker.experiment_id}/runs?{query}"


def _charts(runs: list[RunFolder], finals: list[str]) -> dict[str, object]:
    """Left alone, the UI puts its sections in alphabetical order, with the baseline before the curves."""
    tables = (run.table("history") for run in runs)
    curves = dict.fromkeys(
        f"curves/{key.replace('/', '_')}" for table in tables if table is not None for key in table.columns[1:]
    )
    sections = {"curves": ("LINE", list(curves)), "results": ("BAR", finals)}
    line = {"xAxisKey": "step", "scaleType": "linear", "xAxisScaleType": "linear", "lineSmoothness": 0}
    return {
        "compareRunSections": [
            {"uuid": name, "name": name, "display": True, "isReordered": True, "deleted": False, "isGenerated": True}
            for name in sections
        ],
        "compareRunCharts": [
            {
                "uuid": key,
                "type": kind,
                "metricKey": key,
                "metricSectionId": name,
                "isGenerated": True,
                "deleted": False,
                "runsCountToCompare": 50,
            }
            | (line if kind == "LINE" else {})
            for name, (kind, keys) in sections.items()
            for key in keys
        ],
        "isAccordionReordered": True,
    }


@contextlib.contextmanager
def serve(tracker: Tracker, port: int | None) -> Iterator[tuple[str, subprocess.Popen[bytes]]]:
    assert tracker.output_dir is not None
    port = _free_port(port)
    command = [sys.executable, "-m", "mlflow", "server", "--host", HOST, "--port", str(port), "--workers", "1"]
    command += ["--no-serve-artifacts", "--default-artifact-root", (tracker.output_dir / "artifacts").as_uri()]
    # The store is named in the environment, since anybody on the machine can read a command line.
    variables = environment() | dict.fromkeys(("MLFLOW_BACKEND_STORE_URI", VARIABLE), tracker.store_uri())
    variables["MLFLOW_SERVER_ENABLE_JOB_EXECUTION"] = "false"
    # The server and its children import from their working directory, so they get an empty one.
    with tempfile.TemporaryFile() as log, tempfile.TemporaryDirectory(prefix="gnnrun-") as empty:
        server = subprocess.Popen(command, env=variables, cwd=empty, stdin=subprocess.DEVNULL, stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + START_SECONDS
            while not _healthy(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    said = tracker.redact(log.read().decode(errors="replace"))
                    raise TrainingError(f"The MLflow UI did not start: {said[-600:]}")
                time.sleep(0.2)
            yield f"http://{HOST}:{port}", server
        finally:
            _stop(server)


def _free_port(asked: int | None) -> int:
    for port in DEFAULT_PORTS if asked is None else [asked]:
        with socket.socket() as probe, contextlib.suppress(OSError, OverflowError):
            probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
            probe.bind((HOST, port))
            return probe.getsockname()[1]
    raise InputError(f"Port {asked or DEFAULT_PORTS[0]} is not free. Choose another with --port.")


def _healthy(port: int) -> bool:
    with contextlib.closing(HTTPConnection(HOST, port, timeout=2)) as connection:
        try:
            connection.request("GET", "/health")
            return connection.getresponse().status == 200
        except (OSError, HTTPException):
            return False


def _stop(server: subprocess.Popen[bytes]) -> None:
    if server.poll() is not None:
        return
    family = [psutil.Process(server.pid), *psutil.Process(server.pid).children(recursive=True)]
    for process in family:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.terminate()
    for process in psutil.wait_procs(family, timeout=5)[1]:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
