"""Reading the settings of the session, from the files and the command line."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from gnnrun.cli.config.configs import Configs
from gnnrun.cli.config.files.merging import TRACKING_URI, VARIABLES, Composition
from gnnrun.cli.config.grids import Grid, make_grids, selections
from gnnrun.cli.config.launch import LaunchOptions, launch_options
from gnnrun.cli.config.overrides import Assignment, by_key
from gnnrun.cli.config.resolving import Place
from gnnrun.cli.config.session.keys import session_problems
from gnnrun.cli.config.session.typed import FOLDERS
from gnnrun.cli.config.setting import Setting, put
from gnnrun.cli.config.values.composing import Values
from gnnrun.errors import InputError
from gnnrun.store.spelling import as_typed
from gnnrun.tracking.destination import logging_to
from gnnrun.tracking.stores.settings import setting_variables
from gnnrun.tracking.stores.uri import RELATIVE_SQLITE, SCHEME

SQLITE = "sqlite:///"
VARYING = "???"
"""OmegaConf's sign for a missing value, which no interpolation may read."""


@dataclass(frozen=True)
class Session:
    """Its `settings` are by key, and their values are final."""

    settings: dict[str, Setting]
    launch: LaunchOptions

    @property
    def tracking_uri(self) -> str | None:
        """A store on this machine that a file names is beside that file."""
        setting = self.settings.get(TRACKING_URI)
        if setting is None:
            return None
        uri = str(setting.value)
        if setting.file is not None and RELATIVE_SQLITE.match(uri):
            return f"{SQLITE}{setting.place('.')}/{uri.removeprefix(SQLITE)}"
        if setting.file is not None and not SCHEME.match(uri) and Path(setting.place(uri)).is_dir():
            return setting.place(uri)
        return uri

    @property
    def hydra(self) -> dict[str, Any]:
        """All that is set under `hydra`, as nested mappings."""
        nested: dict[str, Any] = {}
        for setting in self.settings.values():
            if setting.keys[0] == "hydra":
                put(nested, setting.keys[1:], setting.value)
        return nested

    @property
    def variables(self) -> dict[str, str]:
        settings = [setting for key, setting in self.settings.items() if key.startswith(f"{VARIABLES}.")]
        return {setting.key.removeprefix(f"{VARIABLES}."): as_typed(setting.value) for setting in settings}

    @contextlib.contextmanager
    def applied(self) -> Iterator[None]:
        """Sets its variables meanwhile. Workers and Slurm jobs inherit them, and libraries not yet loaded read them."""
        with setting_variables(self.variables), logging_to(self.tracking_uri):
            yield


def read_session(arguments: list[str], configs: Configs) -> Session:
    """It imports no class, so that variables such as CUDA_VISIBLE_DEVICES can be set before torch is loaded."""
    grids = make_grids(by_key(arguments), configs)
    first, *others = [
        _final(selection.composition, grid, configs) for grid in grids for selection in selections(grid, configs)
    ]
    for other in others:
        for key in first.keys() | other.keys():
            if key not in first or key not in other or first[key].value != other[key].value:
                setting = first.get(key) or other[key]
                raise setting.refusal(f"{key} holds for the whole command, and differs between its jobs. Type it.")
    _require_variables(first)
    return Session(first, launch_options(first))


def _final(composition: Composition, grid: Grid, configs: Configs) -> dict[str, Setting]:
    """The folders are left out, since they become each job's `output_dir`. So is what has been set to null."""
    problems = session_problems(composition.session.values())
    if problems:
        raise InputError(*problems)
    settings = {}
    for key, setting in composition.session.items():
        if key in FOLDERS:
            continue
        value = setting.text if key.startswith(VARIABLES) else setting.value
        if "${" in str(value):
            value = _resolved(setting, composition, grid, configs)
        if value is not None:
            settings[key] = replace(setting, value=value)
    return settings


def _resolved(setting: Setting, composition: Composition, grid: Grid, configs: Configs) -> Any:
    from gnnrun.cli.config.marks import KnownMarks  # Brings in pydantic.

    marks = KnownMarks()
    assignments = marks.texts_in_files(composition, [])
    for key, argument in grid.items():
        override = marks.quote(argument, []).parse()
        value = VARYING if override.is_sweep_override() else override.value()
        assignments.append(Assignment(key, value, argument.deletes, origin=argument.origin))
    if setting.keys[0] != "hydra":  # No job may read these, so they are not among the values.
        assignments.append(Assignment(setting.key, setting.value, origin=setting))
    values = Values(composition, assignments, Place(), configs)
    if "dir" in str(setting.value):
        values.settle_folders()
    try:
        return values.value_of(setting.key)
    except InputError as error:
        if setting.key == TRACKING_URI and "Environment variable" not in str(error):  # It may quote the password.
            raise setting.refusal(f"{TRACKING_URI} has an interpolation that cannot be resolved.") from None
        if any(sign in str(error) for sign in ("Missing mandatory value", "hydra.job.num", "hydra.job.id")):
            raise setting.refusal(
                f"{setting.key} has one value for the whole command, so it cannot read what differs between jobs."
            ) from None
        raise


def _require_variables(settings: dict[str, Setting]) -> None:
    for key, setting in settings.items():
        if key.startswith(VARIABLES) and ("=" in key or "\0" in f"{key}{setting.value}"):
            raise setting.refusal(f"{key} cannot be set as a variable.")
    copied = settings.get("hydra.job.env_copy")
    if copied is None:
        return
    for name in copied.value if isinstance(copied.value, list) else [copied.value]:
        if str(name) not in os.environ:  # Every job inherits those that are set.
            raise copied.refusal(f"hydra.job.env_copy names {name}, which is not set.")
