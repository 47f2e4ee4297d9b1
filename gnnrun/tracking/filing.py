"""Settling the experiment and the tags of new jobs, from their options and MLflow's own variables.

It is done once, into the config, so that a later `resume` or `probe` finds the run whatever its variables say.
"""

import json
import os
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any

from gnnrun.errors import InputError
from gnnrun.store.config import MlflowOptions
from gnnrun.store.job import Job
from gnnrun.store.spelling import flatten
from gnnrun.tracking import system_metrics
from gnnrun.tracking.content import LONGEST_KEY, as_key
from gnnrun.tracking.stores.settings import using_mlflow
from gnnrun.tracking.stores.store import Store

NAME_VARIABLE = "MLFLOW_EXPERIMENT_NAME"
ID_VARIABLE = "MLFLOW_EXPERIMENT_ID"
TAGS_VARIABLE = "MLFLOW_RUN_CONTEXT"


def file_jobs(jobs: list[Job], warn: Callable[[str], None]) -> list[Job]:
    """The jobs, with MLflow's variables where their own options are silent. Refuses what MLflow would refuse later."""
    _check_system_metrics()
    tags = _tags_of_variable()
    experiment = None
    if any(job.config.mlflow.experiment is None for job in jobs):
        experiment = _experiment_of_variables(Store(Path(jobs[0].config.output_dir)), warn)
    filed = []
    for job in jobs:
        own = job.config.mlflow
        options = MlflowOptions(
            experiment=_name("mlflow.experiment", experiment if own.experiment is None else own.experiment),
            run_name=_name("mlflow.run_name", own.run_name),
            tags=_checked_tags(tags, own.tags),
        )
        filed.append(replace(job, config=job.config.model_copy(update={"mlflow": options})))
    return filed


def _experiment_of_variables(store: Store, warn: Callable[[str], None]) -> str | None:
    """The id comes first, since that is what `mlflow.set_experiment` sets."""
    name = os.environ.get(NAME_VARIABLE) or None
    experiment_id = os.environ.get(ID_VARIABLE)
    if not experiment_id:
        return name
    with using_mlflow():
        try:
            return store.client().get_experiment(experiment_id).name
        except Exception as error:  # It may be the id in another store, or the server may be down. No run is lost.
            warn(
                f"{ID_VARIABLE}={experiment_id} was not found at {store.address} ({store.cause(error)}), so it is "
                "left out. mlflow.experiment=NAME names an experiment."
            )
            return name


def _tags_of_variable() -> dict[str, Any]:
    try:
        tags = json.loads(os.environ.get(TAGS_VARIABLE) or "{}")
    except ValueError:
        tags = None
    if not isinstance(tags, dict):
        raise InputError(f'{TAGS_VARIABLE} must be a JSON object of tags, such as {{"team": "fraud"}}.')
    return tags


def _name(option: str, value: object) -> str | None:
    """A number, as in `mlflow.experiment=2024`, is a name too."""
    if value is None:
        return None
    if isinstance(value, list | dict) or not str(value).strip() or len(str(value)) > LONGEST_KEY:
        raise InputError(f"{option} must be a name of 1 to {LONGEST_KEY} characters.")
    return str(value)


def _checked_tags(from_variable: dict[str, Any], own: object) -> dict[str, Any]:
    if not isinstance(own, dict):
        raise InputError("mlflow.tags takes a value for each name, as in mlflow.tags.team=fraud.")
    tags = from_variable | {str(key): value for key, value in own.items()}
    for key in flatten(tags):
        if key.startswith("gnnrun."):
            raise InputError(f"The tag {key} is refused, since gnnrun sets those that start with `gnnrun.`.")
        if as_key(key) != key.replace(":", "_"):
            raise InputError(
                f"MLflow cannot take `{key}` as the name of a tag. Use up to {LONGEST_KEY} letters, digits, spaces "
                "and _ - . : /, with something on both sides of each /."
            )
    return tags


def _check_system_metrics() -> None:
    if system_metrics.is_switched_on():
        with using_mlflow():
            try:
                system_metrics.sampling()
            except ValueError as error:
                raise InputError(f"{error}.") from None
