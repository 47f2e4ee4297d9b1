"""One job's config: what its files say, with the values of the command line set."""

import copy
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from omegaconf import DictConfig, OmegaConf, open_dict
from omegaconf.errors import OmegaConfBaseException

from gnnrun.cli.config.configs import ALL_GROUPS, Composition
from gnnrun.cli.config.keys import ONLY_IN_FILES
from gnnrun.cli.config.labels import checked_labels
from gnnrun.cli.config.overrides import Assignment
from gnnrun.errors import InputError
from gnnrun.store.config import Config
from gnnrun.store.spelling import GROUPS, as_typed


def compose_config(composition: Composition, assignments: Iterable[Assignment]) -> Config:
    """The config with every interpolation resolved. Its values are checked later, against the components."""
    values = _with_assignments(composition, assignments)
    try:
        plain: Any = OmegaConf.to_container(values, resolve=True, throw_on_missing=True)
    except OmegaConfBaseException as error:
        raise InputError(f"{error.full_key}: {_first_line(error)}") from error
    if not plain["output_dir"]:
        raise InputError("output_dir needs a folder.")
    if plain["jobs"] != 1:
        raise InputError("jobs belongs on the command line, not in a config file.")
    if not plain["data_dir"]:
        plain["data_dir"] = _default_data_dir()
    plain["mlflow"] = checked_labels(plain["mlflow"])
    return _as_config(plain, composition)


def draft_config(composition: Composition, assignments: Iterable[Assignment]) -> Config:
    """A config that tells which classes a job has, while its other values may still be missing."""
    values = _with_assignments(composition, assignments)
    plain: Any = OmegaConf.to_container(values)
    for group in GROUPS:
        plain[group]["_target_"] = OmegaConf.select(values, f"{group}._target_", throw_on_resolution_failure=False)
    return _as_config(plain, composition)


def _with_assignments(composition: Composition, assignments: Iterable[Assignment]) -> DictConfig:
    values = copy.deepcopy(composition.values)
    with open_dict(values):
        for assignment in assignments:
            if assignment.key not in ALL_GROUPS:  # Those picked the files.
                _assign(values, assignment)
    return values


def _assign(values: DictConfig, assignment: Assignment) -> None:
    """Deleting an option of a group leaves it to the class's default. One at the root becomes null."""
    group, _, name = assignment.key.partition(".")
    try:
        if not assignment.deletes:
            OmegaConf.update(values, assignment.key, assignment.value, merge=assignment.key == "mlflow.tags")
        elif name:
            del values[group][name]
        else:
            values[assignment.key] = None
    except OmegaConfBaseException as error:
        raise InputError(f"{assignment.key}={as_typed(assignment.value)}: {_first_line(error)}") from error


def _as_config(plain: dict[str, Any], composition: Composition) -> Config:
    kept = {key: value for key, value in plain.items() if key not in ("jobs", *ONLY_IN_FILES)}
    for group in GROUPS:
        kept[group] = {"_choice_": composition.choices[group], **kept[group]}
    kept["experiment"] = composition.choices["experiment"]
    kept["config_dirs"] = list(composition.config_dirs)
    return Config.from_plain(kept)


def _default_data_dir() -> str:
    named = os.environ.get("GNNRUN_DATA")
    if named:
        return named
    cache = os.environ.get("XDG_CACHE_HOME")
    return str(Path(cache, "gnnrun") if cache else Path.home() / ".cache" / "gnnrun")


def _first_line(error: Exception) -> str:
    return str(error).partition("\n")[0]
