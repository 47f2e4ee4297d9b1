"""Finding config files by the names that Hydra knows them by, such as `model/gcn`."""

import functools
from importlib import resources
from pathlib import Path

from gnnrun.cli.config.files.file import ConfigFile
from gnnrun.errors import InputError, suggest

PACKAGE = "gnnrun.conf"
PRIMARY = "config"
"""The built-in file that every run starts from, and the usual name of a user's own."""
BUILT_IN = Path(str(resources.files(PACKAGE) / f"{PRIMARY}.yaml")).parent


class Catalogue:
    """The built-in files, and then those in the user's folders. Each is read once."""

    def __init__(self, folders: list[Path]) -> None:
        self.folders = folders
        self._files: dict[Path, ConfigFile] = {}

    def find(self, name: str) -> Path | None:
        """A user's `config` is found before the built-in one, which needs no finding."""
        folders = self.folders if name == PRIMARY else [BUILT_IN, *self.folders]
        file_name = f"{name.removesuffix('.yaml')}.yaml"
        return next((folder / file_name for folder in folders if (folder / file_name).is_file()), None)

    def read(self, name: str) -> ConfigFile | None:
        path = self.find(name)
        if path is None:
            return None
        if path not in self._files:
            self._files[path] = ConfigFile.read(path)
        return self._files[path]

    def has_group(self, group: str) -> bool:
        return any((folder / group).is_dir() for folder in [BUILT_IN, *self.folders])

    def choices(self, group: str) -> dict[str, Path]:
        """A group's files, by their names in order. As in Hydra, a built-in one hides a user's of the same name."""
        files = {}
        for folder in [*reversed(self.folders), BUILT_IN]:
            for path in (folder / group).glob("**/*.yaml"):
                name = path.relative_to(folder / group).with_suffix("").as_posix()
                files[name] = path
        return dict(sorted(files.items()))

    def require_choice(self, group: str, name: str) -> None:
        built_in = BUILT_IN / group / f"{name}.yaml"
        for folder in self.folders:
            own = folder / group / f"{name}.yaml"
            if own.exists() and built_in.exists() and own.read_bytes() != built_in.read_bytes():
                raise InputError(f"{own} has the name of a built-in file, which would win. Rename it.")
        self.require_suffix(f"{group}/{name}")
        if self.find(f"{group}/{name}") is None:
            raise InputError(f"There is no {group} called {name}. {suggest(name, list(self.choices(group)))}")

    def require_suffix(self, name: str) -> None:
        for folder in self.folders:
            path = folder / f"{name.removesuffix('.yml')}.yml"
            if path.exists():
                raise InputError(f"{path} is not read. Rename it to end in .yaml.")


@functools.cache
def base_file() -> ConfigFile:
    """conf/config.yaml"""
    return ConfigFile.read(BUILT_IN / f"{PRIMARY}.yaml")


@functools.cache
def root_keys() -> list[str]:
    return list(dict.fromkeys(setting.keys[0] for setting in base_file().settings))


@functools.cache
def default_choices() -> dict[str, str | None]:
    """Each group's choice, in the order in which their files are read."""
    defaults = base_file().defaults
    assert defaults is not None
    return {group: name for entry in defaults.value if isinstance(entry, dict) for group, name in entry.items()}
