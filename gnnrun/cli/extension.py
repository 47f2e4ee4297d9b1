"""The options with which `gnnrun resume` extends a sweep, and the config files that its new jobs are composed from."""

import contextlib
from pathlib import Path
from typing import Any

from gnnrun.cli.arguments import absolute
from gnnrun.cli.config.configs import Configs
from gnnrun.cli.config.files.references import is_own
from gnnrun.cli.config.grids import compose_files, make_grids
from gnnrun.cli.config.marks import Marks
from gnnrun.cli.config.overrides import Argument, by_key, read_axis
from gnnrun.cli.config.planning import check_keys, plan_jobs
from gnnrun.cli.config.resolving import Place
from gnnrun.cli.config.setting import has
from gnnrun.cli.config.values.composing import Values
from gnnrun.errors import InputError, suggest
from gnnrun.store.config import Config
from gnnrun.store.folders import RunFolder, SweepFolder
from gnnrun.store.job import Job
from gnnrun.store.settings import CONFIG_SOURCES
from gnnrun.store.spelling import as_override
from gnnrun.store.user_code.code import UserCode
from gnnrun.sweeps.extending.request import PICKS_FILES, Axes, Change


class TypedFiles:
    """Reads the files that a stored config names, with those that were typed in front.

    They give options alone. Launchers, callbacks, variables and MLflow's address in them are never looked at.
    """

    def __init__(self, lines: list[str], config_dirs: list[str], config_file: str | None, trust: bool) -> None:
        self._typed = by_key(lines)
        self._config_dirs = [str(folder) for folder in Configs(config_dirs).folders]
        self._config_file = None if config_file is None else absolute(config_file)
        self._trust = trust
        self._configs: dict[tuple[str | None, ...], Configs] = {}

    def require_known_keys(self, folder: RunFolder | SweepFolder) -> None:
        """Answers a typo without loading torch. Options that another config file may bring are checked with that."""
        jobs = [folder.job()] if isinstance(folder, RunFolder) else [planned.job for planned in folder.plan()]
        options = list(dict.fromkeys(key for job in jobs for key in (*job.config.flatten(), *job.swept)))
        has_own_files = any(job.config.config_dirs or job.config.config_file for job in jobs)
        picks_files = has_own_files or any(key in PICKS_FILES for key in self._typed)
        for key, typed in self._typed.items():
            if key in ("trials", "reruns", "each"):
                raise InputError(f"{key} is an option of `gnnrun tune`. A search keeps its own, so start a new one.")
            if key.startswith(("hydra.", "hydra/")) or key in CONFIG_SOURCES:
                raise InputError(f"{key} has no effect in `gnnrun resume`. Leave it out.")
            may_be_new = typed.adds or key.startswith("mlflow.tags") or (picks_files and ("." in key or has_own_files))
            if key not in options and not may_be_new:
                raise InputError(f"{key} is not an option of these runs. {suggest(key, options)}")

    def names_any_of_its_own(self, config: Config) -> bool:
        has_own_file = self._config_file is None and config.config_file is not None
        return has_own_file or self._folders(config) != self._config_dirs

    def axes(self, stored: list[Config], code: UserCode) -> Axes:
        self._require_no_secret(stored, code)
        marks = Marks(lambda: code)
        folders = dict.fromkeys(folder for config in stored for folder in self._folders(config))
        choices = Configs(list(folders)).choices
        axes = {}
        for key, typed in self._typed.items():
            if typed.deletes:
                raise InputError(f"{typed.line} cannot extend a sweep. Give {key} a value, or start a new sweep.")
            assignments = read_axis(marks.quote(typed, stored), choices)
            changes = []
            for assignment in assignments:
                line = typed.line if len(assignments) == 1 else _with_value(typed, assignment.value)
                changes.append(Change(key, _final(marks, key, assignment.value, stored), line))
            axes[key] = changes
        return axes

    def compose(self, stored: Config, lines: list[str], code: UserCode) -> list[Job]:
        return check_keys(lines, self._configs_of(stored, code), may_be_unread=True).jobs()

    def value_of(self, key: str, stored: Config, lines: list[str], code: UserCode) -> Any:
        configs = self._configs_of(stored, code)
        grid = make_grids(by_key(lines), configs)[0]
        assignments = [read_axis(argument, configs.choices)[0] for argument in grid.values()]
        composition = compose_files(assignments, configs)
        if configs.is_group(key):
            return composition.choices.get(key)
        if not has(composition.values, tuple(key.split("."))):
            return None
        return Values(composition, assignments, Place(), configs).value_of(key)

    def data_dir(self) -> str:
        return plan_jobs([], Configs([]))[0].config.data_dir

    def _require_no_secret(self, stored: list[Config], code: UserCode) -> None:
        """What the files' tracking URI or variables read would do nothing here but be saved with the command."""
        own = [key for key in self._typed if is_own(key)]
        hidden = []
        for config in stored if own else []:
            naming = [] if config.experiment is None else [f"experiment={as_override(config.experiment)}"]
            with contextlib.suppress(InputError):  # Files that cannot be read are reported when jobs are made.
                for grid in make_grids(by_key(naming) | self._typed, self._configs_of(config, code)):
                    hidden += [key for key in own if grid[key].is_hidden]
        if hidden:
            raise InputError(
                f"{hidden[0]} has no effect in `gnnrun resume`, which takes no tracking URI or variable from a config "
                "file. Leave it out, and give mlflow.tracking_uri=URI or set the variable."
            )

    def _configs_of(self, stored: Config, code: UserCode) -> Configs:
        folders = self._folders(stored)
        config_file = self._config_file or stored.config_file
        if (config_file, *folders) not in self._configs:
            self._configs[config_file, *folders] = Configs(folders, config_file, self._trust)
        configs = self._configs[config_file, *folders]
        configs.code = code
        return configs

    def _folders(self, stored: Config) -> list[str]:
        still_there = [folder for folder in stored.config_dirs if Path(folder).is_dir()]
        return list(dict.fromkeys([*self._config_dirs, *still_there]))


def _with_value(argument: Argument, value: object) -> str:
    return f"{argument.prefix}{argument.key}={as_override(value)}"


def _final(marks: Marks, key: str, value: object, stored: list[Config]) -> object:
    """As a config would hold it: a path is absolute."""
    for config in stored:
        if marks.is_path(key, [config]):
            return marks.absolute_paths({key: value}, config)[key]
    return value
