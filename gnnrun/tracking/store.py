"""Where MLflow keeps its runs, and connecting to it."""

import logging
import os
import secrets
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock

from gnnrun.store.folders import NAME
from gnnrun.tracking.content import RUN_TAG
from gnnrun.tracking.moved_store import repair_artifact_paths
from gnnrun.tracking.uri import VARIABLE, TrackingUri, sqlite_uri

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run

EXPERIMENT = "gnnrun"
DEFAULT_VARIABLES = {
    "MLFLOW_DISABLE_AGENT_HINT": "1",
    "MLFLOW_SUPPRESS_PRINTING_URL_TO_STDOUT": "true",
    "MLFLOW_ENABLE_ARTIFACTS_PROGRESS_BAR": "false",
    "MLFLOW_LOGGING_LEVEL": "CRITICAL",
    # MLflow's own settings wait four minutes for a server that is down.
    "MLFLOW_HTTP_REQUEST_MAX_RETRIES": "1",
    "MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR": "0",
    "MLFLOW_HTTP_REQUEST_TIMEOUT": "5",
}
PRIVACY_VARIABLES = {"MLFLOW_DISABLE_TELEMETRY": "true", "MLFLOW_MODEL_CATALOG_URI": ""}


def environment() -> dict[str, str]:
    """The variables that must be in place before MLflow is imported, since importing it starts its telemetry.

    The user's own variables win over the defaults, but not over those for privacy.
    """
    return {**DEFAULT_VARIABLES, **os.environ, **PRIVACY_VARIABLES}


@dataclass(frozen=True)
class Connection:
    """A client, and the experiment that holds all of gnnrun's runs."""

    client: "MlflowClient"
    experiment_id: str

    def find_run(self, run_id: str, deleted_too: bool = False) -> "Run | None":
        """The MLflow run for the `id` in a result.json. Searching gets slower as runs add up."""
        from mlflow.entities import ViewType

        if not NAME.fullmatch(run_id):  # It goes into a query, and the folder may be a stranger's.
            raise ValueError(f"{run_id!r} is not the name of a run")
        view = ViewType.ALL if deleted_too else ViewType.ACTIVE_ONLY
        found = self.client.search_runs([self.experiment_id], f"tags.`{RUN_TAG}` = '{run_id}'", view)
        return found[0] if found else None

    def running(self) -> list[str]:
        """The names of the run folders that MLflow takes for running."""
        found = self.client.search_runs([self.experiment_id], "attributes.status = 'RUNNING'")
        names = [run.data.tags.get(RUN_TAG, "") for run in found]
        return [name for name in names if NAME.fullmatch(name)]


class Store:
    """The store that `MLFLOW_TRACKING_URI` names, or else mlflow.db in the outputs folder."""

    def __init__(self, output_dir: Path) -> None:
        named = os.environ.get(VARIABLE, "")
        self.output_dir = output_dir
        self._database = output_dir / "mlflow.db"
        self._is_own = named in ("", f"sqlite:///{self._database}")
        self._named = TrackingUri(named)

    @property
    def is_server(self) -> bool:
        return self._named.is_server

    @property
    def address(self) -> str:
        """Where the store is, in a form that is safe to print."""
        return str(self._database) if self._is_own else self._named.shown

    @property
    def artifacts_uri(self) -> str:
        return (self.output_dir / "artifacts").as_uri()

    def uri(self) -> str:
        """It may hold a password, so it is for MLflow alone."""
        return sqlite_uri(self._database) if self._is_own else self._named.for_mlflow()

    def redact(self, text: str) -> str:
        return self._named.redact(text)

    def cause(self, error: Exception) -> str:
        """Why MLflow failed, in a line that is safe to print."""
        if "API request" in str(error):
            return "no answer"
        first_line = self.redact(str(error)).partition("\n")[0]
        return first_line[:160]

    def connect(self) -> Connection:
        """Makes the store and the experiment if they are missing. Several commands may do so at once."""
        os.environ.update(environment())
        logging.getLogger("urllib3").setLevel(logging.ERROR)
        from mlflow import MlflowClient

        self.output_dir.mkdir(parents=True, exist_ok=True)
        with FileLock(self.output_dir / ".mlflow.lock"):
            if self._is_own:
                _create_if_missing(self._database)
                repair_artifact_paths(self._database, EXPERIMENT, self.artifacts_uri)
            client = MlflowClient(self.uri())
            artifacts_uri = None if self.is_server else self.artifacts_uri
            return Connection(client, _experiment_id(client, artifacts_uri))


def _create_if_missing(database: Path) -> None:
    """It is made under another name first, since a database that MLflow has half made never opens again."""
    from mlflow import MlflowClient

    if database.exists():
        return
    for stale in database.parent.glob(".mlflow-*.db*"):
        stale.unlink()
    scratch = database.with_name(f".mlflow-{secrets.token_hex(4)}.db")
    MlflowClient(sqlite_uri(scratch)).search_experiments()
    scratch.replace(database)


def _experiment_id(client: "MlflowClient", artifacts_uri: str | None) -> str:
    from mlflow.exceptions import MlflowException

    if client.get_experiment_by_name(EXPERIMENT) is None:
        try:
            return client.create_experiment(EXPERIMENT, artifacts_uri)
        except MlflowException as error:
            if error.error_code != "RESOURCE_ALREADY_EXISTS":  # Another machine was faster.
                raise
    experiment = client.get_experiment_by_name(EXPERIMENT)
    if experiment.lifecycle_stage == "deleted":  # It keeps its name, so no new one can be made.
        client.restore_experiment(experiment.experiment_id)
    return experiment.experiment_id
