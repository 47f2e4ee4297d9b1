"""From an MLflow run to its folder, for `runs:/<id>`, and from a folder to its MLflow run."""

import contextlib
import re
import shutil
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from gnnrun.errors import InputError
from gnnrun.store.folders import NAME, RunFolder
from gnnrun.tracking.artifacts import RESULT, local_path
from gnnrun.tracking.content import experiment_of
from gnnrun.tracking.mirror import Tracker
from gnnrun.tracking.stores.connection import RUN_TAG, SEARCH_TAG
from gnnrun.tracking.stores.settings import transferring
from gnnrun.tracking.stores.store import Store

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run

SCHEME = "runs:/"
RUN_URI = re.compile(r"runs:/+([0-9a-f]{32})/?")
OTHER_STORE = "If the run is in another store, set MLFLOW_TRACKING_URI."


def run_folder_of(uri: str, output_dir: Path = Path("outputs")) -> RunFolder:
    """The folder of `runs:/<id>`: the original if it is on this disk, or else a download, which is kept.

    The store is that of MLFLOW_TRACKING_URI, which `mlflow.set_tracking_uri` sets too, or else that of `output_dir`.
    """
    found = RUN_URI.fullmatch(uri)
    if found is None:
        raise InputError(f"{uri} names no run. Write runs:/ and the 32 characters that MLflow shows as its Run ID.")
    store = Store(output_dir.resolve())
    if store.is_missing:
        raise InputError(f"There is no MLflow store at {store.address} to look for {uri} in. {OTHER_STORE}")
    with store.required():
        client = store.client()
        run = _get_run(client, found.group(1), store)
        return _on_this_disk(run, store) or _downloaded(client, run)


@contextlib.contextmanager
def mlflow_run_of(run: RunFolder, warn: Callable[[str], None]) -> Iterator[tuple["MlflowClient", str]]:
    """A client, and the id of the folder's MLflow run, which is logged first if the store lacks it.

    A failure of MLflow, also inside the block, is an InputError. A folder outside any outputs folder, such as a
    download, is looked for in the store that `run_folder_of` would use.
    """
    tracker = Tracker(run.output_dir or Path("outputs").resolve(), warn)
    result = run.result()
    with tracker.store.required():
        connection = tracker.connect(experiment_of(result.config))
        tracker.catch_up(run)
        known = connection.find_run(result.id)
        if known is None:
            raise InputError(
                f"{result.name} is not in the MLflow store at {tracker.address}. If it was deleted there, restore it."
            )
        with transferring():
            yield connection.client, known.info.run_id


def _get_run(client: "MlflowClient", run_id: str, store: Store) -> "Run":
    from mlflow.exceptions import MlflowException

    try:
        run = client.get_run(run_id)
    except MlflowException as error:
        if error.error_code != "RESOURCE_DOES_NOT_EXIST":
            raise
        raise InputError(f"The MLflow store at {store.address} has no run {run_id}. {OTHER_STORE}") from None
    if SEARCH_TAG in run.data.tags and RUN_TAG not in run.data.tags:
        raise InputError(
            f"{SCHEME}{run_id} is a search or one of its trials, which keep no model. Give one of the runs that the "
            "search made of its winner."
        )
    if not NAME.fullmatch(run.data.tags.get(RUN_TAG, "")):
        raise InputError(f"{SCHEME}{run_id} was not trained by gnnrun.")
    return run


def _on_this_disk(run: "Run", store: Store) -> RunFolder | None:
    """It may be in our outputs folder, or in the one that holds the database or the run's artifacts."""
    output_dirs = [store.output_dir]
    if store.sqlite_file is not None:
        output_dirs.append(store.sqlite_file.parent)
    artifacts = local_path(run.info.artifact_uri)
    if artifacts is not None and artifacts.match("artifacts/*/artifacts"):
        output_dirs.append(artifacts.parents[2])
    for output_dir in output_dirs:
        folder = RunFolder(output_dir / "runs" / run.data.tags[RUN_TAG])
        with contextlib.suppress(PermissionError):
            if folder.exists:
                return folder
    return None


def _downloaded(client: "MlflowClient", run: "Run") -> RunFolder:
    import pooch

    uri = SCHEME + run.info.run_id
    if run.info.status != "FINISHED":
        raise InputError(f"{uri} has no model yet: MLflow shows it as {run.info.status}.")
    if not RUN_URI.fullmatch(uri):  # The server's answer is about to name a folder.
        raise InputError(f"{uri} is not the run that was asked for.")
    cache = pooch.os_cache("gnnrun") / "mlflow"
    cache.mkdir(parents=True, exist_ok=True)
    # A run that is trained again ends again, and so gets a new copy.
    copy = RunFolder(cache / f"{run.info.run_id}-{run.info.end_time:d}")
    with FileLock(cache / f"{run.info.run_id}.lock"):
        if copy.status(thorough=True) != "finished":
            _download(client, run, copy.path)
    return copy


def _download(client: "MlflowClient", run: "Run", target: Path) -> None:
    """The folder gets its name only once its files have been checked against their checksums."""
    run_id = run.info.run_id
    name = run.data.tags[RUN_TAG]
    if RESULT not in {artifact.path for artifact in client.list_artifacts(run_id)}:
        raise InputError(
            f"The folder {name} is not on this disk, and MLflow has no copy of it. Use the folder itself, or have its "
            f"owner upload it to a server with `gnnrun resume {name} mlflow.tracking_uri=URL`."
        )
    for stale in target.parent.glob(f".{run_id}-*"):  # A download that was killed.
        shutil.rmtree(stale)
    with tempfile.TemporaryDirectory(prefix=f".{run_id}-", dir=target.parent) as scratch, transferring():
        copy = Path(scratch, "run")
        copy.mkdir()
        client.download_artifacts(run_id, "", str(copy))
        if RunFolder(copy).status(thorough=True) != "finished":
            raise InputError(f"MLflow's copy of {name} is damaged: its files do not match their checksums.")
        shutil.rmtree(target, ignore_errors=True)
        copy.rename(target)
