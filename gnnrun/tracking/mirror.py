"""Keeping MLflow in step with the run folders. Nothing that goes wrong here may cost a run."""

import contextlib
import shlex
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from gnnrun.store.folders import RunFolder
from gnnrun.store.result import Result
from gnnrun.tracking.artifacts import lacks_the_folder
from gnnrun.tracking.content import STATUSES, RunContent, as_metrics, experiment_of, read_content
from gnnrun.tracking.destination import OPTION
from gnnrun.tracking.mlflow_run import MlflowRun
from gnnrun.tracking.stores.connection import DEFAULT_EXPERIMENT, Connection
from gnnrun.tracking.stores.settings import using_mlflow
from gnnrun.tracking.stores.store import Store

if TYPE_CHECKING:
    from mlflow import MlflowClient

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
        self.is_off = output_dir is None
        self._client: MlflowClient | None = None
        self._connections: dict[str, Connection] = {}
        self._running: dict[str, MlflowRun] = {}
        self._ended: set[Path] = set()
        self._given_up: set[Path] = set()
        self._other_stores: set[str] = set()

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

    def connect(self, experiment: str = DEFAULT_EXPERIMENT) -> Connection:
        """Unlike the other methods, this raises if MLflow fails."""
        if experiment not in self._connections:
            with using_mlflow():
                self._client = self._client or self.store.client()
                self._connections[experiment] = Connection.open(self.store, self._client, experiment)
        return self._connections[experiment]

    def sync(self, run: RunFolder, is_new: bool = False) -> None:
        """Sends what the folder holds and MLflow lacks. Call it when a run starts, saves its progress and ends.

        `is_new` promises that MLflow has not seen the run, which saves a search. After a failure the run is left to
        `catch_up`, so that a locked store does not hold up training again and again.
        """
        if self.is_off or run.path in self._given_up:
            return
        with self.warning_on_failure(run.path):
            self._mention_other_store(run.result())
            content = read_content(run)
            # Calls are made late, so the one for a short run's start may have sent all of it.
            if content.has_ended and run.path in self._ended:
                return
            self._send(content, is_new)
            if content.has_ended:
                self._ended.add(run.path)
            else:
                self._ended.discard(run.path)

    def catch_up(self, run: RunFolder, labels: dict[str, str] | None = None) -> None:
        """Sends an ended run that MLflow missed, or still takes for running. One deleted there stays deleted.

        `labels` are tags that it is to have in place of those that follow from its folder.
        """
        if self.is_off or run.status() not in ENDED:
            return
        result = run.result()
        self._mention_other_store(result)
        with self.warning_on_failure(run.path):
            connection = self.connect(experiment_of(result.config))
            known = connection.find_run(result.id, deleted_too=True)
            if known is not None and known.info.lifecycle_stage != "active":
                return
            self._running.pop(result.id, None)  # Another process may have sent part of it.
            if known is None or known.info.status != STATUSES[result.status] or lacks_the_folder(connection, known):
                mlflow_run = self._send(read_content(run), is_new=known is None)
            else:
                mlflow_run = MlflowRun(connection, known)
            mlflow_run.set_tags(labels or {})

    def add(self, run: RunFolder, metrics: dict[str, float]) -> None:
        """Adds what a later command, such as `explain`, found out about a finished run: its metrics and its files."""
        self.catch_up(run)
        if self.is_off:
            return
        with self.warning_on_failure(run.path):
            result = run.result()
            connection = self.connect(experiment_of(result.config))
            known = connection.find_run(result.id)
            if known is not None:
                mlflow_run = MlflowRun(connection, known)
                mlflow_run.log_metrics(as_metrics(metrics))
                mlflow_run.log_artifacts(run.path, but_for=result.files or ())

    def _mention_other_store(self, result: Result) -> None:
        """A folder never decides where anything is sent, so the user is told how to send it where it went before."""
        if result.origin is None:
            return
        first = result.origin.mlflow_store
        if first == self.store.recorded or first in self._other_stores:
            return
        self._other_stores.add(first)
        uri = first or f"sqlite:///{self.store.output_dir / 'mlflow.db'}"
        self._warn(
            f"{result.name} was logged to another MLflow store than {self.address}, which this command uses. "
            f"To reach that one, run it again with {shlex.quote(f'{OPTION}={uri}')}"
        )

    def _send(self, content: RunContent, is_new: bool) -> MlflowRun:
        # It is put back only on success: after a failure there is no knowing what MLflow holds.
        mlflow_run = self._running.pop(content.id, None)
        if mlflow_run is None:
            mlflow_run = MlflowRun.open(self.connect(content.experiment), content, is_new)
        mlflow_run.update(content)
        if not content.has_ended:
            self._running[content.id] = mlflow_run
        return mlflow_run

    @contextlib.contextmanager
    def warning_on_failure(self, folder: Path) -> Iterator[None]:
        """For any use of MLflow on behalf of `folder`. Look at `is_off` first."""
        with using_mlflow():
            try:
                yield
            except Exception as error:
                self._given_up.add(folder)
                # A server that failed would cost seconds again for each run. A local store may fail for one run alone.
                self.is_off = self.is_server or not self._connections
                self._warn(
                    f"Could not log to MLflow at {self.address} ({self.store.cause(error)}). The results are safe in "
                    "the run folders, and `gnnrun resume FOLDER` logs them later."
                )
