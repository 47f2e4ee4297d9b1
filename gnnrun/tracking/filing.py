"""Settling the experiment and the tags of new jobs, from their options and MLflow's own variables.

It is done once, into the config, so that a later `resume` or `probe` finds the run whatever its variables say.
"""

import json
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from gnnrun.errors import InputError
from gnnrun.store.config import MlflowOptions
from gnnrun.store.job import Job
from gnnrun.store.spelling import as_typed
from gnnrun.tracking import system_metrics
from gnnrun.tracking.content import LONGEST_KEY, LONGEST_TAG, as_key
from gnnrun.tracking.stores.settings import using_mlflow
from gnnrun.tracking.stores.store import Store

NAME_VARIABLE = "MLFLOW_EXPERIMENT_NAME"
ID_VARIABLE = "MLFLOW_EXPERIMENT_ID"
TAGS_VARIABLE = "MLFLOW_RUN_CONTEXT"


def file_jobs(jobs: list[Job], warn: Callable[[str], None]) -> list[Job]:
    """The jobs, with MLflow's variables where their own options are silent. Refuses what MLflow would refuse later."""
    if system_metrics.is_switched_on():
        system_metrics.sampling()
    tags = _tags_of_variable()
    experiment = None
    if any(job.config.mlflow.experiment is None for job in jobs):
        experiment = _experiment_of_variables(Store(Path(jobs[0].config.output_dir)), warn)
    filed = []
    for job in jobs:
        own = job.config.mlflow
        options = MlflowOptions(experiment=own.experiment or experiment, run_name=own.run_name, tags=tags | own.tags)
        _check_tags(options.tags)
        filed.append(replace(job, config=job.config.model_copy(update={"mlflow": options})))
    return filed


def _experiment_of_variables(store: Store, warn: Callable[[str], None]) -> str | None:
    """The id comes first, since that is what `mlflow.set_experiment` sets."""
    name = os.environ.get(NAME_VARIABLE) or None
    experiment_id = os.environ.get(ID_VARIABLE)
    if not experiment_id:
        return name
    cause = "it has no runs yet"
    if not store.is_missing:
        with using_mlflow():
            try:
                return store.client().get_experiment(experiment_id).name
            except Exception as error:  # It may be the id in another store, or the server may be down. No run is lost.
                cause = store.cause(error)
    warn(
        f"{ID_VARIABLE}={experiment_id} was not found at {store.address} ({cause}), so it is left out. "
        "mlflow.experiment=NAME names an experiment."
    )
    return name


def _tags_of_variable() -> dict[str, str]:
    try:
        tags = json.loads(os.environ.get(TAGS_VARIABLE) or "{}")
    except ValueError:
        tags = None
    if not isinstance(tags, dict):
        raise InputError(f'{TAGS_VARIABLE} must be a JSON object of tags, such as {{"team": "fraud"}}.')
    return {key: as_typed(value) for key, value in tags.items()}


def _check_tags(tags: dict[str, str]) -> None:
    """One bad tag would keep the whole run out of MLflow."""
    for key, value in tags.items():
        if key.startswith("gnnrun."):
            raise InputError(f"gnnrun sets the tags that start with `gnnrun.`, so give {key} another name.")
        if as_key(key) != key:
            raise InputError(
                f"MLflow takes no tag called {key}. Use up to {LONGEST_KEY} letters, digits, spaces and _ - . : /"
            )
        if len(value) > LONGEST_TAG:
            raise InputError(f"The tag {key} is too long. Keep it to {LONGEST_TAG:,} characters.")
