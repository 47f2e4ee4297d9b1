"""Everything that touches MLflow. Nothing that goes wrong here may cost a run."""

import contextlib
import json
import logging
import math
import os
import re
import secrets
import sqlite3
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from filelock import FileLock

from gnnrun.store.folders import NAME, RunFolder
from gnnrun.store.result import Result
from gnnrun.store.spelling import as_typed, spell
from gnnrun.tracking.uri import VARIABLE, TrackingUri, sqlite_uri

EXPERIMENT = "gnnrun"
PRIVATE = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}
DEFAULTS = {
    "MLFLOW_DISABLE_AGENT_HINT": "1",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_LOGGING_LEVEL": "CRITICAL",
    # MLflow's own settings wait four minutes for a server that is down.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "0",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "5",
}
DESCRIPTION = "mlflow.note.content"
STATUS = {"finished": "FINISHED", "failed": "FAILED", "interrupted": "KILLED"}
COLOURS = ("#1f77b4", "#d62728", "#2ca02c", "#ff7f0e", "#9467bd", "#8c564b", "#e377c2", "#17becf")


def environment() -> dict[str, str]:
    """Must be in place before MLflow is imported, which starts its telemetry."""
    return DEFAULTS | dict(os.environ) | PRIVATE


class Tracker:
    """Mirrors one run at a time. After a failure it warns and falls silent; `catch_up` logs what was missed."""

    def __init__(self, output_dir: Path | None, warn: Callable[[str], None]) -> None:
        self.output_dir, self.warn = output_dir, warn
        named = os.environ.get(VARIABLE, "")
        self._named = TrackingUri(named)
        self.is_server = self._named.is_server
        own_store = output_dir / "mlflow.db" if output_dir else None
        self.database = own_store if named in ("", f"sqlite:///{own_store}") else None
        self.address = str(self.database or self._named.shown)
        self.off = output_dir is None
        self.client: Any = None
        self.experiment_id = ""
        self._run_id: str | None = None
        self._is_described = False
        self._last_steps: dict[str, int] = {}

    def store_uri(self) -> str:
        """It may hold a password, so it is for MLflow alone. `address` is for people."""
        return sqlite_uri(self.database) if self.database else self._named.for_mlflow()

    def redact(self, text: str) -> str:
        return self._named.redact(text)

    def cause(self, error: Exception) -> str:
        """Why MLflow failed, in a line that is safe to print."""
        if "API request" in str(error):
            return "no answer"
        return self.redact(str(error)).partition("\n")[0][:160]

    def connect(self) -> None:
        if self.client is not None:
            return
        assert self.output_dir is not None
        os.environ.update(environment())
        logging.getLogger("urllib3").setLevel(logging.ERROR)
        from mlflow import MlflowClient

        artifacts = (self.output_dir / "artifacts").as_uri()
        self.output_dir.mkdir(parents=True, exist_ok=True)
        with FileLock(self.output_dir / ".mlflow.lock"):
            if self.database is not None:
                _create_whole(self.database, MlflowClient)
                _follow_move(self.database, artifacts)
            client = MlflowClient(self.store_uri())
            self.experiment_id = _experiment(client, None if self.is_server else artifacts)
        self.client = client

    def open(self, result: Result, is_new: bool = False) -> None:
        """Create the MLflow run, or reopen the one that this run had before. Looking for it slows as runs add up."""
        self._run_id, self._last_steps = None, {}
        if self.off:
            return
        with self._guard():
            self.connect()
            from mlflow.entities import Param

            job = result.job
            setting = spell(job.setting) or job.config.model.choice
            run = None if is_new else self._find(result.id)
            if run is None:
                colour = COLOURS[result.setting % len(COLOURS)]
                tags = {"gnnrun.run": result.id, "gnnrun.sweep": result.sweep, "mlflow.runColor": colour}
                run = self.client.create_run(self.experiment_id, tags=tags, run_name=result.name)
            else:
                self.client.update_run(run.info.run_id, "RUNNING")
                histories = (self.client.get_metric_history(run.info.run_id, key) for key in run.data.metrics)
                self._last_steps = {history[0].key: max(point.step for point in history) for history in histories}
            self._run_id, self._is_described = run.info.run_id, DESCRIPTION in run.data.tags
            values = {_key(key): value for key, value in job.config.flatten().items() if value is not None}
            params = [Param(key, as_typed(value)[:6000]) for key, value in (values | {"setting": setting}).items()]
            self.client.log_batch(self._run_id, params=[param for param in params if param.key not in run.data.params])

    def log_curves(self, history: list[dict[str, float]]) -> None:
        """Logs the epochs that MLflow does not have yet."""
        if history and self._run_id:
            keys = {key: "curves/" + key.replace("/", "_") for key in history[0] if key != "epoch"}
            self._log(
                [
                    (name, row[key], int(row["epoch"]))
                    for key, name in keys.items()
                    for row in history[max(0, self._last_steps.get(name, 0)) :]
                ]
            )

    def close(self, result: Result, run: RunFolder) -> None:
        if self._run_id and (history := run.table("history")) is not None:
            with self._guard():
                self.log_curves(history.to_dict("records"))
        self._attach(run, result.metrics)
        if self._run_id:
            with self._guard():
                from mlflow.entities import RunTag

                tags = {
                    "gnnrun.error": result.error,
                    "gnnrun.diagnosis": result.diagnosis.verdict if result.diagnosis else None,
                    "gnnrun.warnings": "\n".join(result.warnings),
                    "gnnrun.notes": "\n".join(result.notes),
                    DESCRIPTION: "" if self._is_described else _description(result),  # The user may have edited it.
                }
                self.client.log_batch(
                    self._run_id, tags=[RunTag(key, text[:5000]) for key, text in tags.items() if text]
                )
                self.client.set_terminated(self._run_id, STATUS[result.status])
        self._run_id = None

    def catch_up(self, run: RunFolder) -> None:
        """Log a run that MLflow missed, or still takes for running. One that the user deleted there stays deleted."""
        if self.off or run.status() not in STATUS:
            return
        result = run.result()
        with self._guard():
            self.connect()
            known = self._find(result.id, deleted_too=True)
            if known is None or (known.info.lifecycle_stage == "active" and known.info.status != STATUS[result.status]):
                self.open(result)
                self.close(result, run)

    def add(self, run: RunFolder, metrics: dict[str, float]) -> None:
        """Add the results of a later command to a finished run."""
        self.catch_up(run)
        if not self.off:
            with self._guard():
                known = self._find(run.result().id)
                self._run_id, self._last_steps = known and known.info.run_id, {}
            self._attach(run, metrics)
            self._run_id = None

    def running(self) -> list[str]:
        """The folders of the runs that MLflow takes for running."""
        found = self.client.search_runs([self.experiment_id], "attributes.status = 'RUNNING'")
        return [name for run in found if NAME.fullmatch(name := run.data.tags.get("gnnrun.run", ""))]

    def share_view(self, key: str, view: dict[str, Any]) -> None:
        self.client.set_experiment_tag(self.experiment_id, f"mlflow.sharedViewState.{key}", json.dumps(view))

    def _attach(self, run: RunFolder, metrics: dict[str, float]) -> None:
        self._log([(_key(key), value, 0) for key, value in metrics.items() if _key(key) not in self._last_steps])
        if self._run_id:
            with self._guard():
                for path in [*run.path.glob("*.png"), *run.path.glob("config.yaml"), *run.path.glob("depth.csv")]:
                    self.client.log_artifact(self._run_id, str(path))
                if (run.path / "explanations").is_dir():
                    self.client.log_artifacts(self._run_id, str(run.path / "explanations"), "explanations")

    def _log(self, points: list[tuple[str, float, int]]) -> None:
        if not (self._run_id and points):
            return
        with self._guard():
            from mlflow.entities import Metric

            now, finite = int(time.time() * 1000), [point for point in points if math.isfinite(point[1])]
            if self.database is not None:
                latest = list({point[0]: point for point in finite}.values())
                if earlier := set(finite) - set(latest):
                    _insert_points(self.database, self._run_id, now, earlier)
                finite = latest
            self.client.log_batch(self._run_id, metrics=[Metric(key, value, now, step) for key, value, step in finite])
            self._last_steps |= {key: step for key, _, step in points}

    def _find(self, name: str, deleted_too: bool = False) -> Any:
        if not NAME.fullmatch(name):
            raise ValueError(f"{name!r} is not the name of a run")
        active, every = 1, 3  # mlflow.entities.ViewType
        found = self.client.search_runs(
            [self.experiment_id], f"tags.`gnnrun.run` = '{name}'", every if deleted_too else active
        )
        return found[0] if found else None

    @contextlib.contextmanager
    def _guard(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            # A server that failed would cost seconds again for each run; a local store may fail for one run alone.
            self.off, self._run_id = self.is_server or self.client is None, None
            self.warn(
                f"Could not log to MLflow at {self.address} ({self.cause(error)}). The results are safe in the run "
                "folders, and `gnnrun resume FOLDER` logs them later."
            )


def _description(result: Result) -> str:
    """Markdown, in which the user's text stays text."""
    warnings = [f"**Warning:** {_as_markdown(warning)}" for warning in result.warnings]
    notes = "\n".join(f"- {_as_markdown(note)}" for note in result.notes)
    return "\n\n".join([*warnings, notes]).strip()


def _as_markdown(text: str) -> str:
    """Every dialect reads a character reference as that character. `:` and `.` are only special in links."""
    special = r"[\\`*_{}\[\]<>&|~#!@$]|:(?=//)|(?<=www)\.|^[-+=]"
    return re.sub(special, lambda found: f"&#{ord(found.group())};", " ".join(text.split()))


def _key(name: str) -> str:
    """MLflow refuses a whole batch for one odd character in a key."""
    return "/".join(re.sub(r"[^\w .-]|^\.+$", "_", part) or "_" for part in name.split("/"))[:250]


def _create_whole(database: Path, make_client: Any) -> None:
    """MLflow's creation is not atomic, and a half-made database never opens again."""
    if database.exists():
        return
    for stale in database.parent.glob(".mlflow-*.db*"):
        stale.unlink()
    scratch = database.with_name(f".mlflow-{secrets.token_hex(4)}.db")
    make_client(sqlite_uri(scratch)).search_experiments()
    scratch.replace(database)


def _insert_points(database: Path, run_id: str, now: int, points: set[tuple[str, float, int]]) -> None:
    """MLflow takes longer to store an epoch than a small model takes to train it, so it is handed only each curve's
    last point. A step that a killed attempt wrote is not written again."""
    with contextlib.closing(sqlite3.connect(database, timeout=20)) as connection, connection:
        query = "SELECT key, step FROM metrics WHERE run_uuid = ? AND step >= ?"
        known = set(connection.execute(query, (run_id, min(step for _, _, step in points))))
        rows = [
            (key, value, now, run_id, step)
            for key, value, step in sorted(points, key=lambda point: point[2])
            if (key, step) not in known
        ]
        connection.executemany(
            "INSERT INTO metrics (key, value, timestamp, run_uuid, step, is_nan) VALUES (?, ?, ?, ?, ?, 0)", rows
        )


def _follow_move(database: Path, artifacts: str) -> None:
    """MLflow stores absolute paths to artifacts, so a moved or copied folder needs them rewritten."""
    with contextlib.closing(sqlite3.connect(database, timeout=20)) as connection, connection:
        query = "SELECT experiment_id, artifact_location FROM experiments WHERE name = ? AND artifact_location != ?"
        for experiment, old in connection.execute(query, (EXPERIMENT, artifacts)).fetchall():
            connection.execute(
                "UPDATE experiments SET artifact_location = ? WHERE experiment_id = ?", (artifacts, experiment)
            )
            connection.execute(
                "UPDATE runs SET artifact_uri = ? || substr(artifact_uri, ?) WHERE experiment_id = ?",
                (artifacts, len(old) + 1, experiment),
            )


def _experiment(client: Any, artifacts: str | None) -> str:
    from mlflow.exceptions import MlflowException

    if client.get_experiment_by_name(EXPERIMENT) is None:
        try:
            return client.create_experiment(EXPERIMENT, artifacts)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":  # Another machine was faster.
                raise
    experiment = client.get_experiment_by_name(EXPERIMENT)
    if experiment.lifecycle_stage == "deleted":  # It keeps its name, so no new one can be made.
        client.restore_experiment(experiment.experiment_id)
    return experiment.experiment_id
