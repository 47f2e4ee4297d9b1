"""Finding config files, and having Hydra compose them."""

import contextlib
import functools
from collections.abc import Iterator
from dataclasses import dataclass
from importlib import resources
from pathlib import Path
from typing import TYPE_CHECKING, Any

import hydra
import yaml
from hydra.core.global_hydra import GlobalHydra
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException
from omegaconf import DictConfig, OmegaConf, open_dict
from omegaconf.errors import OmegaConfBaseException

from gnnrun.cli.arguments import absolute
from gnnrun.errors import InputError, suggest
from gnnrun.store.spelling import GROUPS

if TYPE_CHECKING:
    from gnnrun.store.user_code.code import UserCode

ALL_GROUPS = (*GROUPS, "experiment")
PACKAGE = "gnnrun.conf"
PRIMARY = "config"
"""The file that Hydra starts from."""
VERSION_BASE = "1.3"
BUILT_IN = Path(str(resources.files(PACKAGE) / f"{PRIMARY}.yaml")).parent


@dataclass(frozen=True)
class Composition:
    """What one combination of config files says, before the command line sets any value."""

    values: DictConfig
    choices: dict[str, Any]
    """The name of each group's file. That of `experiment` may be None."""
    sweep: list[str]
    """The axes under `hydra.sweeper.params`, each as `key=values`."""
    variants: dict[str, list[str]]
    config_dirs: list[str]


class Configs:
    """The built-in config files, and those in the user's `--config-dir` folders. Make one for each command."""

    def __init__(self, folders: list[str]) -> None:
        self.folders = [Path(absolute(folder)) for folder in folders]
        for folder in self.folders:
            if not folder.is_dir():
                raise InputError(f"--config-dir {folder} is not a folder.")
        self._compositions: dict[tuple[str, ...], Composition] = {}

    @functools.cached_property
    def code(self) -> "UserCode":
        """The user's classes that these files name. Planning and running share it, so a module is imported once."""
        from gnnrun.store.user_code.code import UserCode  # Brings in pandas.

        return UserCode()

    def choices(self, group: str) -> dict[str, Path]:
        """A group's files, by their names in order. As in Hydra, a built-in one hides a user's of the same name."""
        files = {}
        for folder in [*self.folders, BUILT_IN]:
            for path in folder.glob(f"{group}/**/*.yaml"):
                name = path.relative_to(folder / group).with_suffix("").as_posix()
                files[name] = path
        return dict(sorted(files.items()))

    def compose(self, chosen: dict[str, str]) -> Composition:
        """The composition with these files, by group, and the default ones otherwise.

        Composing takes Hydra a tenth of a second, so jobs that differ only in values share the result.
        """
        overrides = tuple(f"{group}={name}" for group, name in sorted(chosen.items()))
        if overrides not in self._compositions:
            for group, name in chosen.items():
                self._require_choice(group, name)
            self._compositions[overrides] = self._load(list(overrides))
        composition = self._compositions[overrides]
        # A model's file is read before the task's, so it cannot pick the task in Hydra's own way.
        own_task = composition.values.model_task
        if own_task and "task" not in chosen and composition.choices["task"] != own_task:
            return self.compose(chosen | {"task": own_task})
        return composition

    def _require_choice(self, group: str, name: str) -> None:
        for folder in self.folders:
            stem = folder / group / name
            if Path(f"{stem}.yaml").exists() and (BUILT_IN / group / f"{name}.yaml").exists():
                raise InputError(f"{stem}.yaml has the name of a built-in file, which would win. Rename it.")
            if Path(f"{stem}.yml").exists():
                raise InputError(f"{stem}.yml is not read. Rename it to end in .yaml.")
        names = list(self.choices(group))
        if name not in names:
            raise InputError(f"There is no {group} called {name}. {suggest(name, names)}")

    def _load(self, overrides: list[str]) -> Composition:
        try:
            with _own_hydra():
                values = hydra.compose(PRIMARY, [*overrides, self._search_path()], return_hydra_config=True)
        except (HydraException, OmegaConfBaseException, yaml.YAMLError, ValueError) as error:
            reason = str(error).partition("Config search path")[0]
            raise InputError(f"A config file is wrong: {' '.join(reason.split())}") from error
        with open_dict(values):
            settings = values.pop("hydra")
        sweeper: Any = OmegaConf.to_container(settings.sweeper)
        axes = sweeper.get("params") or {}
        variants: Any = OmegaConf.to_container(values.variants)
        return Composition(
            values=values,
            choices={group: settings.runtime.choices[group] for group in ALL_GROUPS},
            sweep=[f"{key}={text}" for key, text in axes.items()],
            variants=variants,
            config_dirs=[str(folder) for folder in self.folders],
        )

    def _search_path(self) -> str:
        entries = [QuotedString(f"file://{folder}", Quote.single).with_quotes() for folder in self.folders]
        return f"hydra.searchpath=[{','.join(entries)}]"


@contextlib.contextmanager
def _own_hydra() -> Iterator[None]:
    """A process has one Hydra, and the caller of `gnnrun.run` may be using it. Theirs is set aside meanwhile."""
    theirs = GlobalHydra.instance().hydra
    GlobalHydra.instance().clear()
    try:
        hydra.initialize_config_module(PACKAGE, version_base=VERSION_BASE)
        yield
    finally:
        GlobalHydra.instance().clear()
        if theirs is not None:
            GlobalHydra.instance().initialize(theirs)
