"""All the config files that one command can use, and what each combination of them says."""

import functools
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gnnrun.cli.arguments import absolute
from gnnrun.cli.config.files.catalogue import BUILT_IN, Catalogue, base_file, default_choices, root_keys
from gnnrun.cli.config.files.defaults import Prepared, prepare
from gnnrun.cli.config.files.file import ALL_GROUPS, GLOBAL, ConfigFile
from gnnrun.cli.config.files.merging import Composition, Layer, Role, is_for_session, placed
from gnnrun.cli.config.files.order import Included, Order, follow_defaults
from gnnrun.cli.config.files.primary import Primary, is_a_search
from gnnrun.cli.config.files.saved import Saved, is_in_a_run
from gnnrun.cli.config.files.sweeping import PARAMS
from gnnrun.cli.config.resolving import Resolver
from gnnrun.cli.config.setting import Setting
from gnnrun.cli.console import short
from gnnrun.errors import InputError
from gnnrun.store.spelling import GROUPS, as_override

if TYPE_CHECKING:
    from gnnrun.store.user_code.code import UserCode

NO_CHOICE = "null"


class Configs:
    """The built-in files, those in `--config-dir` folders, and the user's primary config. Make one for each command.

    `trust` lets a saved primary config name code. `typed` is what the command line sets under `hydra`, and the like.
    """

    def __init__(
        self, folders: list[str], config_file: str | None = None, trust: bool = False, typed: Sequence[Setting] = ()
    ) -> None:
        self._config_dirs = [Path(absolute(folder)) for folder in folders]
        for folder in self._config_dirs:
            if not folder.is_dir():
                raise InputError(f"--config-dir {folder} is not a folder.")
        self.primary = None if config_file is None else _read_primary(config_file, trust)
        own_folders = [] if self.primary is None else self.primary.folders
        self.folders = list(dict.fromkeys([*own_folders, *self._config_dirs]))
        self.resolver = Resolver()
        self.may_ask_mlflow = False
        """Whether `init_from=runs:/ID` is looked up. That waits until the command's tracking URI is known."""
        self._catalogue = Catalogue(self.folders)
        self._typed = list(typed)
        self._prepared: dict[str, Prepared | None] = {}
        self._compositions: dict[tuple[tuple[str, str], ...], Composition] = {}

    @functools.cached_property
    def code(self) -> "UserCode":
        """The user's classes that these files name. Planning and running share it, so a module is imported once."""
        from gnnrun.store.user_code.code import UserCode  # Brings in pandas.

        return UserCode() if self.primary is None else self.primary.make_code()

    def choices(self, group: str) -> dict[str, Path]:
        return self._catalogue.choices(group)

    def is_group(self, key: str) -> bool:
        """Whether `key=NAME` picks a file: of one of gnnrun's groups, or of a group of the user's own."""
        if key in ALL_GROUPS:
            return True
        could_be = "." not in key and (key == "mlflow" or key not in root_keys())
        return could_be and any(any((folder / key).glob("*.yaml")) for folder in self.folders)

    def compose(self, chosen: dict[str, str]) -> Composition:
        """The composition with these files, by group. Jobs that differ only in values share it."""
        key = tuple(sorted(chosen.items()))
        if key not in self._compositions:
            self._compositions[key] = self._with_default_model(chosen)
        composition = self._compositions[key]
        # A model's file is read before the task's, so it cannot pick the task in Hydra's own way.
        own_task = composition.values["model_task"]
        is_task_chosen = "task" in chosen or composition.is_set_by_primary("task")
        if own_task and not is_task_chosen and composition.choices["task"] != own_task:
            return self.compose(chosen | {"task": str(own_task)})
        return composition

    def _with_default_model(self, chosen: dict[str, str]) -> Composition:
        """The data set and the task decide it. As it only replaces the default, any file may still choose another."""
        composition = self._merge(self._order(chosen, default_choices()))
        model = composition.values["model_for_task"].get(composition.choices["task"])
        if model is None or "model" in chosen:
            return composition
        return self._merge(self._order(chosen, default_choices() | {"model": model}))

    def _order(self, chosen: dict[str, str], choices: dict[str, str | None]) -> Order:
        """The primary config comes after the groups' files, and an experiment that is typed comes after that."""
        defaults: list[Any] = [{group: name} for group, name in choices.items()]
        if self.primary is not None:
            position = -1 if chosen.get("experiment", NO_CHOICE) != NO_CHOICE else len(defaults)
            defaults.insert(position, f"{self.primary.name}@{GLOBAL}")
        own_files = {setting.key: str(setting.value) for setting in self._typed if self._names_a_file(setting)}
        overrides = [self._override(group, name, chosen) for group, name in (chosen | own_files).items()]
        try:
            return follow_defaults([*defaults, "_self_"], overrides, self._prepare, self._catalogue)
        except InputError as error:
            if self.primary is None:
                raise
            raise InputError(str(error).replace(self.primary.name, short(self.primary.file.path))) from error

    def _override(self, group: str, name: str, chosen: dict[str, str]) -> str:
        if name == NO_CHOICE and group not in GROUPS:
            return f"~{group}"
        self._catalogue.require_choice(group, name)
        is_listed = group in ALL_GROUPS or group.startswith("hydra/")
        if not is_listed:  # A group of the user's own, which some defaults list may have or not.
            is_listed = group in self.compose({key: chosen[key] for key in chosen if key in ALL_GROUPS}).choices
        return f"{'' if is_listed else '+'}{group}={as_override(name)}"

    def _names_a_file(self, setting: Setting) -> bool:
        """As `hydra/launcher=cluster` does, if the user has written hydra/launcher/cluster.yaml."""
        return "/" in setting.key and self._catalogue.find(f"{setting.key}/{setting.value}") is not None

    def _prepare(self, name: str) -> Prepared | None:
        if name not in self._prepared:
            if self.primary is not None and name == self.primary.name:
                self._prepared[name] = self.primary.prepare(self._catalogue)
            else:
                file = self._catalogue.read(name)
                self._prepared[name] = None if file is None else prepare(file, name, self._catalogue)
        return self._prepared[name]

    def _merge(self, order: Order) -> Composition:
        composition = Composition({"experiment": None} | order.choices)
        composition.add(Layer(Role.GROUP, base_file().settings, {}))
        experiments_keys: set[str] = set()
        for included in order.files:
            prepared = self._prepare(included.name)
            if prepared is None:  # One of Hydra's own.
                continue
            layer = self._layer(included, prepared)
            if layer.role is Role.EXPERIMENT:
                experiments_keys.update(setting.key for setting in layer.settings)
            if self.primary is not None and included.name == self.primary.name:
                layer = self.primary.layer(layer, composition, experiments_keys)
            composition.add(layer)
        typed = [setting for setting in self._typed if not self._names_a_file(setting)]
        composition.add(Layer(Role.PRIMARY, sorted(typed, key=lambda setting: "/" not in setting.key), {}))
        return composition

    def _layer(self, included: Included, prepared: Prepared) -> Layer:
        group = included.top.partition("/")[0]
        is_primary = self.primary is not None and included.top == self.primary.name
        role = Role.PRIMARY
        if group in ALL_GROUPS and not is_primary:
            role = Role.EXPERIMENT if group == "experiment" else Role.GROUP
        replaced = {setting.key for setting in self._typed if self._names_a_file(setting)}
        is_hydras = included.name.startswith("hydra/")
        plugins = [setting for setting in prepared.plugins if is_hydras or setting.key not in replaced]
        settings = [*plugins, *(placed(setting, included.package) for setting in prepared.settings)]
        choices = {key: self._with_role(setting, role) for key, setting in prepared.choices.items()}
        return Layer(role, [self._with_role(setting, role) for setting in settings], choices)

    def _with_role(self, setting: Setting, role: Role) -> Setting:
        assert setting.file is not None
        beside = setting.file.parent
        if role is not Role.PRIMARY and beside.is_relative_to(BUILT_IN):
            return setting
        holding = [folder for folder in self.folders if beside.is_relative_to(folder)]
        if any(map(is_a_search, holding)) and is_for_session(setting.key) and setting.keys[: len(PARAMS)] != PARAMS:
            raise setting.refusal(f"a file in a search's folder cannot set {setting.key}. Type it instead.")
        return replace(setting, bases=self._bases(beside, holding, role), counts_as_typed=role is Role.PRIMARY)

    def _bases(self, beside: Path, holding: list[Path], role: Role) -> tuple[Path, ...]:
        """Where a relative path starts, for a file in the folder `beside`, which is in the config folders `holding`."""
        if role is Role.PRIMARY:
            return (beside,) if beside in holding else (beside, *holding)
        if set(holding).intersection(self._config_dirs):
            return (Path.cwd(), beside, *holding)
        return (beside, *holding, Path.cwd())


def _read_primary(config_file: str, trust: bool) -> Primary:
    given = Path(config_file).expanduser()
    path = Path(absolute(given.parent), given.name)  # A link to a file stays beside its neighbours.
    if not path.exists():
        raise InputError(f"There is no config file {config_file}.")
    file = ConfigFile.read(path)
    if file.is_complete:
        return Saved(file, trust)
    if is_in_a_run(path):
        raise InputError(f"{short(path)} is damaged. `gnnrun report` still shows the run's options.")
    return Primary(file)
