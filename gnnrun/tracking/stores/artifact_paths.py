"""Telling a database where artifacts are.

MLflow stores the absolute path of each run's artifacts, and its client has no call that sets or changes one. So this
module, and no other, writes to MLflow's tables. tests/tracking fails if a release of MLflow renames these columns.
"""

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlalchemy import Connection

PATH_COLUMNS = (
    ("experiments", "artifact_location"),
    ("runs", "artifact_uri"),
    ("logged_models", "artifact_location"),
    ("model_versions", "source"),
    ("model_versions", "storage_location"),
)
# A store's first experiment says where the folder was. That is Default, and in a store of format 1 it is gnnrun.
FIND_OLD_ROOTS = """SELECT DISTINCT artifact_location FROM experiments
    WHERE name IN ('Default', 'gnnrun') AND artifact_location LIKE 'file:%/artifacts' AND artifact_location != :root"""
MOVE = """UPDATE {table} SET {column} = :root || substr({column}, length(:old) + 1)
    WHERE substr({column} || '/', 1, length(:old) + 1) = :old || '/'"""
PLACE_ALL = "UPDATE experiments SET artifact_location = :root"
PLACE_RUN = "UPDATE runs SET artifact_uri = :location WHERE run_uuid = :run_id"


@contextlib.contextmanager
def transaction(database_uri: str) -> Iterator["Connection"]:
    from sqlalchemy import NullPool, create_engine

    arguments = {"timeout": 20} if database_uri.startswith("sqlite") else {}  # As long as MLflow waits for a lock.
    with create_engine(database_uri, poolclass=NullPool, connect_args=arguments).begin() as connection:
        yield connection


def place_experiments(database_uri: str, root: str) -> None:
    """For a new store, whose Default experiment MLflow has put under the working directory."""
    _execute(database_uri, PLACE_ALL, root=root)


def place_run(database_uri: str, run_id: str, location: str) -> None:
    """For a run that has no artifacts yet."""
    _execute(database_uri, PLACE_RUN, run_id=run_id, location=location)


def follow_move(database_uri: str, root: str) -> None:
    """If an outputs folder was moved or copied, points its store at the artifacts that are now in `root`."""
    from sqlalchemy import text

    with transaction(database_uri) as connection:
        for old in connection.scalars(text(FIND_OLD_ROOTS), {"root": root}).all():
            for table, column in PATH_COLUMNS:
                connection.execute(text(MOVE.format(table=table, column=column)), {"root": root, "old": old})


def _execute(database_uri: str, statement: str, **values: str) -> None:
    from sqlalchemy import text

    with transaction(database_uri) as connection:
        connection.execute(text(statement), values)
