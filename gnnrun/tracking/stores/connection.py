"""One experiment of a store: finding it, and finding and making its runs."""

import re
from dataclasses import dataclass
from typing import TYPE_CHECKING

from gnnrun.store.folders import NAME
from gnnrun.tracking.stores.artifact_paths import place_run
from gnnrun.tracking.stores.store import Store

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Run

DEFAULT_EXPERIMENT = "gnnrun"
RUN_TAG = "gnnrun.run"
SEARCH_TAG = "gnnrun.search"
NAME_TAG = "mlflow.runName"
FOR_MODEL_TRAINING = {"mlflow.experimentKind": "custom_model_development"}
NOT_FOR_EVERYBODY = re.compile(r"(file:|/).*/(artifacts|mlruns/\d+)|mlflow-artifacts:.*")
"""Where an experiment keeps artifacts unless somebody chose a place: in its maker's outputs folder or working
directory, or behind a server. Others who write straight to the database can use none of these."""


@dataclass(frozen=True)
class Connection:
    """A client, and one experiment."""

    store: Store
    client: "MlflowClient"
    experiment_id: str
    artifact_location: str

    @classmethod
    def open(cls, store: Store, client: "MlflowClient", name: str) -> "Connection":
        """Makes the experiment if it is missing."""
        from mlflow.exceptions import MlflowException

        experiment = client.get_experiment_by_name(name)
        if experiment is None:
            try:
                client.create_experiment(name, store.artifacts_uri if store.is_own else None, FOR_MODEL_TRAINING)
            except MlflowException as error:
                if error.error_code != "RESOURCE_ALREADY_EXISTS":  # Another command was faster.
                    raise
            experiment = client.get_experiment_by_name(name)
        if experiment.lifecycle_stage == "deleted":  # It keeps its name, so no new one can be made.
            if not store.is_own and name != DEFAULT_EXPERIMENT:  # It may be a colleague's, whose runs would come back.
                restore = f"mlflow experiments restore --experiment-id {experiment.experiment_id}"
                raise LookupError(f"the experiment {name} was deleted: `{restore}` brings it back")
            client.restore_experiment(experiment.experiment_id)
        return cls(store, client, experiment.experiment_id, experiment.artifact_location)

    def create_run(self, name: str, tags: dict[str, str], start_time: int | None = None) -> "Run":
        """In a database that several people share, each one's artifacts go to their own outputs folder."""
        run = self.client.create_run(self.experiment_id, start_time, tags=tags | {NAME_TAG: name}, run_name=name)
        root = self.store.artifacts_uri
        is_elsewhere = self.store.is_database and self.artifact_location != root
        if is_elsewhere and NOT_FOR_EVERYBODY.fullmatch(self.artifact_location):
            run_id = run.info.run_id
            place_run(self.store.uri(), run_id, f"{root}/{run_id}/artifacts")
            return self.client.get_run(run_id)
        return run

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
