"""The user's primary config: the file that a command starts from."""

import importlib.util
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from gnnrun.cli.arguments import absolute
from gnnrun.cli.config.files.catalogue import PRIMARY, Catalogue, base_file, default_choices
from gnnrun.cli.config.files.defaults import SELF, Prepared, prepare
from gnnrun.cli.config.files.file import ConfigFile
from gnnrun.cli.config.files.merging import Composition, Layer
from gnnrun.cli.config.setting import Setting
from gnnrun.cli.console import short
from gnnrun.errors import InputError, listing

if TYPE_CHECKING:
    from gnnrun.store.config import Config
    from gnnrun.store.records import JobRecord
    from gnnrun.store.user_code.code import UserCode

SUFFIXES = (".yaml", ".yml")
SEARCH_PATH = "hydra.searchpath"


@dataclass
class Primary:
    """One that the user wrote. `saved.Saved` is one that gnnrun wrote."""

    file: ConfigFile

    @property
    def name(self) -> str:
        """What Hydra knows it by. A name of its own keeps it apart from a file that it includes, such as `config`."""
        return "experiment/_primary_" if self._is_an_experiment else "_primary_"

    @property
    def folders(self) -> list[Path]:
        """Where the groups and modules that it names are looked for."""
        folders = [self.file.path.parent]
        if self._is_an_experiment:
            root = self.file.path.parent.parent
            folders = [root] if is_a_search(root) else [root, *folders]
        for setting in self.file.settings:
            if setting.key == SEARCH_PATH:
                folders += search_path(replace(setting, bases=(self.file.path.parent,)))
        return folders

    @property
    def repeated(self) -> "JobRecord | None":
        """The run that it repeats, if any."""
        return None

    def without_stale_name(self, config: "Config") -> "Config":
        return config

    def make_code(self) -> "UserCode":
        from gnnrun.store.user_code.code import UserCode  # Brings in pandas.

        return UserCode()

    def prepare(self, catalogue: Catalogue) -> Prepared:
        prepared = prepare(self.file, self.name, catalogue, is_primary=True)
        prepared.settings = [setting for setting in prepared.settings if setting.key != SEARCH_PATH]
        chosen = {*prepared.choices, "transform"}  # A copy of an older conf/config.yaml has no such group.
        if self._comes_first() and chosen >= set(default_choices()):
            _keep_only_changes(prepared)
        return prepared

    def layer(self, layer: Layer, so_far: Composition, experiments_keys: set[str]) -> Layer:
        """What it adds to the files before it.

        With `_self_` first in its defaults it gives way to the user's other files and to the experiment, as in Hydra.
        It still wins over gnnrun's own groups, since each model's file would otherwise undo its `layers`.
        """
        if not self._comes_first():
            return layer
        overruled = set(so_far.origins) | experiments_keys
        return layer._replace(settings=[setting for setting in layer.settings if setting.key not in overruled])

    @property
    def _is_an_experiment(self) -> bool:
        """An experiment file can be run directly. Its groups and modules are then a folder further up."""
        return self.file.path.parent.name == "experiment"

    def _comes_first(self) -> bool:
        entries = [] if self.file.defaults is None else self.file.defaults.value or []
        after_self = entries[entries.index(SELF) + 1 :] if SELF in entries else []
        return any(isinstance(entry, dict) and not str(*entry).startswith("override") for entry in after_self)


def _keep_only_changes(prepared: Prepared) -> None:
    """A copy of conf/config.yaml says much that the groups' files are meant to overrule, such as `layers: null`."""
    unchanged = [(setting.keys, setting.value) for setting in base_file().settings]
    prepared.settings = [setting for setting in prepared.settings if (setting.keys, setting.value) not in unchanged]
    for group, name in default_choices().items():
        if prepared.choices[group].text == name:
            del prepared.choices[group]


def find_primary(config_path: str | None, config_name: str | None, config_dirs: list[str]) -> Path | None:
    """The file that Hydra's flags name. Without them it is a config.yaml in a `--config-dir`, if there is one."""
    if config_path is None and config_name is None:
        if any(map(is_a_search, config_dirs)):  # Its recipe has all that the search's primary config had.
            return None
        found = [path for folder in config_dirs for path in _files_called(PRIMARY, folder)]
        if len(set(found)) > 1:
            raise InputError(f"There are several primary configs: {listing(map(short, found))}. Name the one to run.")
        return found[0] if found else None
    name = config_name or PRIMARY
    folders = [*config_dirs, "."] if config_path is None else [config_path, *config_dirs]
    for folder in folders:
        for path in _files_called(name, folder):
            return path
    if config_path is None and name in (PRIMARY, f"{PRIMARY}.yaml"):
        return None
    file_name = name if name.endswith(SUFFIXES) else f"{name}.yaml"
    raise InputError(f"There is no {file_name} in {listing(folders)}. Give its folder as --config-path FOLDER.")


def _files_called(name: str, folder: str) -> list[Path]:
    names = [name] if name.endswith(SUFFIXES) else [f"{name}{suffix}" for suffix in SUFFIXES]
    paths = [Path(absolute(folder), file_name) for file_name in names]
    return [path for path in paths if path.is_file()]


def search_path(setting: Setting) -> list[Path]:
    """The folders of `hydra.searchpath`."""
    if not isinstance(setting.value, list):
        raise setting.refusal(
            f"{SEARCH_PATH} must be a list, as in {SEARCH_PATH}=[FOLDER]. Or use --config-dir FOLDER."
        )
    folders = []
    for entry in map(str, setting.value):
        if "${" in entry:
            raise setting.refusal(f"{SEARCH_PATH} takes no interpolation. Use --config-dir FOLDER.")
        folder = _package_folder(entry) if entry.startswith("pkg://") else setting.find(entry.removeprefix("file://"))
        if folder is None or not Path(folder).is_dir():
            raise setting.refusal(f"{SEARCH_PATH} names {entry}, which is not a folder.")
        folders.append(Path(folder))
    return folders


def _package_folder(entry: str) -> Path | None:
    """It is found without being imported."""
    package, *inner = entry.removeprefix("pkg://").replace("/", ".").split(".")
    spec = importlib.util.find_spec(package) if package else None
    if spec is None or not spec.submodule_search_locations:
        return None
    return Path(next(iter(spec.submodule_search_locations)), *inner)


def is_a_search(folder: str | Path) -> bool:
    """A search's folder is given as `--config-dir` for the recipe in it, and may be a stranger's."""
    return Path(absolute(folder), "search.json").exists()
