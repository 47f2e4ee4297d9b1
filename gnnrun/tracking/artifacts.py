"""Which of a run's files MLflow gets, and how they get there.

A store that keeps artifacts elsewhere gets the whole folder, so that others can use the run. Artifacts in the outputs
folder are only for the UI to show, and are hard links: they take no room, and deleting one leaves the run's file alone.
"""

import secrets
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit
from urllib.request import url2pathname

from gnnrun.tracking.stores.connection import Connection
from gnnrun.tracking.stores.settings import transferring

if TYPE_CHECKING:
    from mlflow.entities import Run

RESULT = "result.json"
SHOWN = ("*.png", "config.yaml", "depth.csv", "explanations/*/*")
NEVER_SENT = (".*", "*checkpoint.pt")


def send_artifacts(
    connection: Connection, run_id: str, artifact_uri: str, folder: Path, but_for: Collection[str]
) -> None:
    """`but_for` names files that MLflow is known to have as they are now."""
    store = connection.store
    local_copy = None if store.is_server else local_path(artifact_uri)
    is_in_outputs = local_copy is not None and local_copy.is_relative_to(store.output_dir)
    for path in _files_of(folder):
        name = path.relative_to(folder)
        is_shown = any(name.match(pattern) for pattern in SHOWN)
        if name.as_posix() in but_for or (is_in_outputs and not is_shown):
            continue
        if local_copy is None or not _link(path, local_copy / name):
            with transferring():
                connection.client.log_artifact(run_id, str(path), "/".join(name.parent.parts) or None)


def lacks_the_folder(connection: Connection, run: "Run") -> bool:
    """Whether a server has a run without its files, as gnnrun 0.1.0 left them."""
    if not connection.store.is_server:
        return False
    return RESULT not in {artifact.path for artifact in connection.client.list_artifacts(run.info.run_id)}


def local_path(artifact_uri: str) -> Path | None:
    if artifact_uri.startswith("file:"):
        return Path(url2pathname(urlsplit(artifact_uri).path))
    return Path(artifact_uri) if Path(artifact_uri).is_absolute() else None


def _files_of(folder: Path) -> list[Path]:
    """result.json is last, so that a copy which has it is whole. A link is left out: it could lead to any file."""
    files = []
    for path in folder.rglob("*"):
        if path.is_file() and not path.is_symlink() and not any(path.match(pattern) for pattern in NEVER_SENT):
            files.append(path)
    return sorted(files, key=lambda path: (path == folder / RESULT, path))


def _link(source: Path, target: Path) -> bool:
    """False on another disk, or on one that has no hard links."""
    target.parent.mkdir(parents=True, exist_ok=True)
    scratch = target.with_name(f".{secrets.token_hex(4)}.partial")
    try:
        scratch.hardlink_to(source)
        scratch.replace(target)
    except OSError:
        return False
    finally:
        scratch.unlink(missing_ok=True)
    return True
