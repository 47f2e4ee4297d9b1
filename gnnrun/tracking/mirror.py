"""Keeping MLflow in step with the run folders. Nothing that goes wrong here may cost a run."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path

from gnnrun.store.folders import RunFolder
from gnnrun.tracking.content import STATUSES, RunContent, artifacts_of, as_metrics, read_content
from gnnrun.tracking.mlflow_run import MlflowRun
from gnnrun.tracking.store import Connection, Store

ENDED = ("finished", "failed", "interrupted")


class Tracker:
    """Copies run folders into MLflow. It needs nothing but their paths, so it may live in any thread or process.

    A failure is a warning, and what was missed is sent by a later `catch_up`. Without an `output_dir`, as for a run
    that was moved out of its outputs folder, nothing is sent. One tracker serves one thread.
    """

    def __init__(self, output_dir: Path | None, warn: Callable[[str], None]) -> None:
        self.output_dir = output_dir
        self._warn = warn
        self._store = None if output_dir is None else Store(output_dir)
        self._is_off = output_dir is None
        self._connection: Connection | None = None
        self._running: dict[str, MlflowRun] = {}
        self._ended: set[Path] = set()
        self._given_up: set[Path] = set()

    @property
    def store(self) -> Store:
        """Only a tracker with an `output_dir` has one."""
        assert self._store is not None
        return self._store

    @property
    def is_server(self) -> bool:
        return self._store is not None and self._store.is_server

    @property
    def address(self) -> str:
        return self.store.address

    def connect(self) -> Connection:
        """Unlike the other methods, this raises if MLflow fails."""
        if self._connection is None:
            self._connection = self.store.connect()
        return self._connection

    def sync(self, run: RunFolder, is_new: bool = False) -> None:
        """Sends what the folder holds and MLflow lacks. Call it when a run starts, saves its progress and ends.

        `is_new` promises that MLflow has not seen the run, which saves a search. After a failure the run is left to
        `catch_up`, so that a locked store does not hold up training again and again.
        """
        if self._is_off or run.path in self._given_up:
            return
        with self._warning_on_failure(run.path):
            content = read_content(run)
            # A worker's calls are made late, so the one for a short run's start may have sent all of it.
            if content.has_ended and run.path in self._ended:
                return
            self._send(content, is_new)
            if content.has_ended:
                self._ended.add(run.path)
            else:
                self._ended.discard(run.path)

    def catch_up(self, run: RunFolder) -> None:
        """Sends an ended run that MLflow missed, or still takes for running. One deleted there stays deleted."""
        if self._is_off or run.status() not in ENDED:
            return
        result = run.result()
        with self._warning_on_failure(run.path):
            known = self.connect().find_run(result.id, deleted_too=True)
            if known is not None:
                is_deleted = known.info.lifecycle_stage != "active"
                if is_deleted or known.info.status == STATUSES[result.status]:
                    return
            self._running.pop(result.id, None)  # Another process may have sent part of it.
            self._send(read_content(run), is_new=known is None)

    def add(self, run: RunFolder, metrics: dict[str, float]) -> None:
        """Adds what a later command, such as `explain`, found out about a finished run: its metrics and its plots."""
        self.catch_up(run)
        if self._is_off:
            return
        with self._warning_on_failure(run.path):
            connection = self.connect()
            known = connection.find_run(run.result().id)
            if known is not None:
                mlflow_run = MlflowRun(connection, known)
                mlflow_run.log_metrics(as_metrics(metrics))
                mlflow_run.log_artifacts(artifacts_of(run))

    def _send(self, content: RunContent, is_new: bool) -> None:
        # It is put back only on success: after a failure there is no knowing what MLflow holds.
        mlflow_run = self._running.pop(content.id, None)
        if mlflow_run is None:
            mlflow_run = MlflowRun.open(self.connect(), content, is_new)
        mlflow_run.update(content)
        if not content.has_ended:
            self._running[content.id] = mlflow_run

    @contextlib.contextmanager
    def _warning_on_failure(self, folder: Path) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._given_up.add(folder)
            # A server that failed would cost seconds again for each run. A local store may fail for one run alone.
            self._is_off = self.is_server or self._connection is None
            self._warn(
                f"Could not log to MLflow at {self.address} ({self.store.cause(error)}). The results are safe in the "
                "run folders, and `gnnrun resume FOLDER` logs them later."
            )
