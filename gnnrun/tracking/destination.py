"""`mlflow.tracking_uri`, which holds for one command and is never read back from a folder.

It may hold a password, and a folder that came from somebody else must not decide where anything is sent.
"""

import contextlib

from gnnrun.tracking.stores.settings import setting_variables
from gnnrun.tracking.stores.uri import VARIABLE, TrackingUri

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


def logging_to(uri: str | None) -> contextlib.AbstractContextManager[None]:
    """Sets MLflow's variable meanwhile, which is how workers and Slurm jobs learn of it too."""
    return setting_variables({} if uri is None else {VARIABLE: uri})
