"""`gnnrun export --register`: a model among its run's artifacts, and a version of it in the registry."""

import itertools
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from gnnrun.errors import InputError
from gnnrun.store.folders import RunFolder
from gnnrun.tracking.fetch import mlflow_run_of
from gnnrun.tracking.stores.uri import TrackingUri

if TYPE_CHECKING:
    from mlflow import MlflowClient

MODEL_NAME = re.compile(r"\w([\w .-]{0,250}\w)?")
"""MLflow registers more names than `models:/NAME/1` can then load, such as one with @ or #."""


class Registered(NamedTuple):
    uri: str
    """Such as `models:/NAME/1`."""
    tracking_uri: str
    """Of the store in which to look it up, without secrets."""


def check_name(name: str) -> None:
    if not MODEL_NAME.fullmatch(name):
        raise InputError(f"--register {name!r}: use letters, digits and _, with only spaces, dots and - between them.")


def register(model: Path, run: RunFolder, name: str, warn: Callable[[str], None]) -> Registered:
    """The version is made last, so it never names a model that is half uploaded."""
    with mlflow_run_of(run, warn) as (client, run_id):
        artifact_path = _free_artifact_path(client, run_id)
        client.log_artifacts(run_id, str(model), artifact_path)
        _create_if_missing(client, name)
        version = client.create_model_version(name, f"runs:/{run_id}/{artifact_path}", run_id)
    return Registered(f"models:/{name}/{version.version}", TrackingUri(client.tracking_uri).shown)


def _free_artifact_path(client: "MlflowClient", run_id: str) -> str:
    """`model`, then `model-2` and so on, so that a version which is in use never changes."""
    taken = {artifact.path for artifact in client.list_artifacts(run_id)}
    paths = itertools.chain(["model"], (f"model-{number}" for number in itertools.count(2)))
    return next(path for path in paths if path not in taken)


def _create_if_missing(client: "MlflowClient", name: str) -> None:
    from mlflow.exceptions import MlflowException

    try:
        client.create_registered_model(name)
    except MlflowException as error:
        if error.error_code != "RESOURCE_ALREADY_EXISTS":
            raise
