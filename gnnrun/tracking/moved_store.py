"""Keeping MLflow's artifacts within reach when an outputs folder is moved or copied.

MLflow stores the absolute path of each run's artifacts, and its client has no call that changes one. So this module,
and no other, writes to MLflow's tables. tests/tracking fails if a release of MLflow renames the two columns.
"""

import contextlib
import sqlite3
from pathlib import Path

FIND_MOVED = "SELECT experiment_id, artifact_location FROM experiments WHERE name = ? AND artifact_location != ?"
MOVE_EXPERIMENT = "UPDATE experiments SET artifact_location = ? WHERE experiment_id = ?"
MOVE_RUNS = "UPDATE runs SET artifact_uri = ? || substr(artifact_uri, ?) WHERE experiment_id = ?"


def repair_artifact_paths(database: Path, experiment: str, artifacts_uri: str) -> None:
    """Points the experiment and its runs at `artifacts_uri`, if they point elsewhere."""
    with contextlib.closing(sqlite3.connect(database, timeout=20)) as connection, connection:
        moved = connection.execute(FIND_MOVED, (experiment, artifacts_uri)).fetchall()
        for experiment_id, old_uri in moved:
            connection.execute(MOVE_EXPERIMENT, (artifacts_uri, experiment_id))
            connection.execute(MOVE_RUNS, (artifacts_uri, len(old_uri) + 1, experiment_id))
