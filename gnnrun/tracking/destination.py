"""`mlflow.tracking_uri`, which holds for one command and is never stored.

It may hold a password, and a folder that came from somebody else must not decide where anything is sent.
"""

import contextlib
import os
from collections.abc import Iterator

from gnnrun.tracking.uri import VARIABLE, TrackingUri

OPTION = "mlflow.tracking_uri"


def split_tracking_uri(arguments: list[str]) -> tuple[list[str], str | None]:
    """The other arguments, and the URI that the last `mlflow.tracking_uri=URI` among them gives."""
    others = []
    uri = None
    for argument in arguments:
        key, _, text = argument.lstrip("+").partition("=")
        if key == OPTION:
            uri = None if text == "null" else text
        else:
            others.append(argument)
    return others, uri


def without_secrets(argument: str) -> str:
    """One word of a command line, fit to be saved and shown."""
    _, uri = split_tracking_uri([argument])
    return argument if uri is None else f"{OPTION}={TrackingUri(uri).shown}"


@contextlib.contextmanager
def logging_to(uri: str | None) -> Iterator[None]:
    """Sets MLflow's variable meanwhile, which is how workers and Slurm jobs learn of it too."""
    if uri is None:
        yield
        return
    before = os.environ.get(VARIABLE)
    os.environ[VARIABLE] = uri
    try:
        yield
    finally:
        if before is None:
            del os.environ[VARIABLE]
        else:
            os.environ[VARIABLE] = before
