"""Where MLflow keeps its runs, and connecting to it."""

import contextlib
import os
import secrets
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from gnnrun.errors import InputError
from gnnrun.store.files import sync
from gnnrun.tracking.stores.artifact_paths import follow_move, place_experiments, transaction
from gnnrun.tracking.stores.failures import describe_failure
from gnnrun.tracking.stores.settings import using_mlflow
from gnnrun.tracking.stores.uri import VARIABLE, TrackingUri, sqlite_uri

if TYPE_CHECKING:
    from mlflow import MlflowClient

IS_FILE = "SELECT 1 FROM pragma_database_list WHERE file GLOB ?"


class Store:
    """The store that `MLFLOW_TRACKING_URI` names, or else the outputs folder's own: its mlflow.db."""

    def __init__(self, output_dir: Path) -> None:
        named = os.environ.get(VARIABLE, "")
        own_database = output_dir / "mlflow.db"
        self.output_dir = output_dir
        self._named = TrackingUri(named)
        self.sqlite_file = self._named.sqlite_file if named else own_database
        self.is_own = self.sqlite_file in (own_database, own_database.resolve())

    @property
    def is_server(self) -> bool:
        return self._named.is_server

    @property
    def is_database(self) -> bool:
        """Whether gnnrun itself writes to a database, with no server in between."""
        return self.is_own or self._named.is_database

    @property
    def is_missing(self) -> bool:
        """Whether `client` would make it."""
        return self.sqlite_file is not None and not self.sqlite_file.exists()

    @property
    def address(self) -> str:
        """Where the store is, in a form that is safe to print."""
        return str(self.sqlite_file) if self.sqlite_file else self._named.shown

    @property
    def recorded(self) -> str:
        """What a run's folder says of the store: its URI without secrets, or nothing if it is the folder's own."""
        if self.is_own:
            return ""
        return f"sqlite:///{self.sqlite_file}" if self.sqlite_file else self._named.shown

    @property
    def artifacts_uri(self) -> str:
        return (self.output_dir / "artifacts").as_uri()

    def uri(self) -> str:
        """It may hold a password, so it is for MLflow alone."""
        return sqlite_uri(self.output_dir / "mlflow.db") if self.is_own else self._named.for_mlflow()

    def redact(self, text: str) -> str:
        return self._named.redact(text)

    def cause(self, error: Exception) -> str:
        """Why MLflow failed, in a line that is safe to print."""
        return " ".join(self.redact(describe_failure(error)).split())

    @contextlib.contextmanager
    def required(self, advice: str = "") -> Iterator[None]:
        """For work that cannot do without MLflow. A failure becomes an InputError that ends in `advice`."""
        with using_mlflow():
            try:
                yield
            except InputError:
                raise
            except Exception as error:
                message = f"Cannot open the MLflow store at {self.address} ({self.cause(error)}). {advice}"
                raise InputError(message.strip()) from None  # The error's own text may hold a password.

    def client(self) -> "MlflowClient":
        """Makes the store if it is missing. Several commands may do so at once."""
        from mlflow import MlflowClient

        if self.sqlite_file is None:
            if self.is_database:
                with transaction(self.uri()):  # MLflow would try for two minutes to reach one that is down.
                    pass
            return MlflowClient(self.uri())
        with self._locked(self.sqlite_file):
            self._create_if_missing(self.sqlite_file)
            if self.is_own:
                follow_move(self.uri(), self.artifacts_uri)
            return MlflowClient(self.uri())

    def _locked(self, database: Path) -> contextlib.AbstractContextManager[object]:
        """Somebody else's store is locked only while it is made, since their folder may be closed to us."""
        if not self.is_own and database.exists():
            return contextlib.nullcontext()
        database.parent.mkdir(parents=True, exist_ok=True)
        return FileLock(database.with_name(".mlflow.lock"))

    def _create_if_missing(self, database: Path) -> None:
        """It is made under another name first, since a database that MLflow has half made never opens again."""
        from mlflow import MlflowClient

        if database.exists():
            return
        for stale in database.parent.glob(".mlflow-*.db*"):
            stale.unlink()
        scratch = database.with_name(f".mlflow-{secrets.token_hex(4)}.db")
        with _without_waiting_for_the_disk(scratch):
            MlflowClient(sqlite_uri(scratch)).search_experiments()
            if self.is_own:
                place_experiments(sqlite_uri(scratch), self.artifacts_uri)
        sync(scratch)
        scratch.replace(database)


@contextlib.contextmanager
def _without_waiting_for_the_disk(database: Path) -> Iterator[None]:
    """For a database that is thrown away unless it gets finished. Other connections of this process stay as they are.

    MLflow makes its tables in hundreds of steps, and SQLite would wait for the disk after each: seconds in all.
    """
    from sqlalchemy import Pool, event

    def on_connect(connection: object, record: object) -> None:
        if isinstance(connection, sqlite3.Connection) and connection.execute(IS_FILE, [f"*{database.name}"]).fetchone():
            connection.execute("PRAGMA synchronous = OFF")
            connection.execute("PRAGMA journal_mode = MEMORY")

    event.listen(Pool, "connect", on_connect)
    try:
        yield
    finally:
        event.remove(Pool, "connect", on_connect)
