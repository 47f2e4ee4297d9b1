"""MLflow's settings while gnnrun uses it. They are undone afterwards, since the process may be the user's own."""

import contextlib
import importlib
import logging
import os
from collections.abc import Iterator, Mapping

TIMEOUT = "MLFLOW_HTTP_REQUEST_TIMEOUT"
DEFAULT_VARIABLES = {
    "MLFLOW_DISABLE_AGENT_HINT": "1",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    # MLflow's own settings wait four minutes for a server that is down.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "0",
    TIMEOUT: "5",
}
PRIVACY_VARIABLES = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}
TRANSFER_SECONDS = "120"
LOGGERS = ("mlflow", "alembic", "urllib3")


def environment() -> dict[str, str]:
    """The variables that must be in place before MLflow is imported, since importing it starts its telemetry.

    The user's own variables win over the defaults, but not over those for privacy.
    """
    return {**DEFAULT_VARIABLES, **os.environ, **PRIVACY_VARIABLES}


@contextlib.contextmanager
def using_mlflow() -> Iterator[None]:
    """Imports MLflow, and keeps it private, quiet and quick to give up. Every use of MLflow goes inside this."""
    with setting_variables(environment()):
        importlib.import_module("mlflow")  # It sets its loggers' levels, so it comes before they are changed.
        is_log_wanted = "MLFLOW_LOGGING_LEVEL" in os.environ
        with _silencing(() if is_log_wanted else LOGGERS):
            yield


def transferring() -> contextlib.AbstractContextManager[None]:
    """Gives a server that is known to be up the time to store or find a large file."""
    is_our_timeout = os.environ.get(TIMEOUT) == DEFAULT_VARIABLES[TIMEOUT]
    return setting_variables({TIMEOUT: TRANSFER_SECONDS} if is_our_timeout else {})


@contextlib.contextmanager
def setting_variables(values: Mapping[str, str]) -> Iterator[None]:
    """Only what differs is set and put back, so blocks that overlap in two threads leave nothing behind."""
    before = {name: os.environ.get(name) for name, value in values.items() if os.environ.get(name) != value}
    os.environ.update({name: values[name] for name in before})
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value


@contextlib.contextmanager
def _silencing(names: tuple[str, ...]) -> Iterator[None]:
    loggers = [logging.getLogger(name) for name in names]
    before = {logger: logger.level for logger in loggers if logger.level != logging.CRITICAL}
    for logger in before:
        logger.setLevel(logging.CRITICAL)
    try:
        yield
    finally:
        for logger, level in before.items():
            logger.setLevel(level)
