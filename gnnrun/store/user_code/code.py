"""The code from outside gnnrun that one command uses."""

import pkgutil
from pathlib import Path
from typing import Any

from gnnrun.store.config import Config
from gnnrun.store.records import Code, InstalledModule
from gnnrun.store.user_code.copies import read_copy, write_copy
from gnnrun.store.user_code.imports import Importer, release_user_modules
from gnnrun.store.user_code.installed import describe_change, describe_installed
from gnnrun.store.user_code.sources import Source, read_sources
from gnnrun.store.user_code.trust import foreign_targets, require_trust
from gnnrun.system.lifetime import end_in_full


class UserCode:
    """Loads the classes that configs name from outside gnnrun, and saves their modules with the results.

    Each module is read once, and runs from memory. So an edit made later reaches neither the command's runs nor
    their copies.
    """

    def __init__(self, saved_sources: dict[str, Source] | None = None, manifest: Code | None = None) -> None:
        """Without arguments it reads the user's config folders. `stored` gives it those of a saved folder."""
        self._manifest = manifest
        # The importer shares these two. It adds the modules that are found only as they are imported.
        self._sources = {} if saved_sources is None else saved_sources
        self._folders: list[Path] = []
        self._importer = Importer(self._sources, self._folders)
        self._requested: set[str] = set()
        self._installed: dict[str, InstalledModule] = {}

    @classmethod
    def stored(cls, folder: Path, manifest: Code | None, configs: list[Config], trust: bool) -> "UserCode":
        """The code for these stored configs: the copy in `folder` or, where none was kept, their config folders.

        `manifest` is what `save` returned. Configs that name foreign code are refused without `trust`.
        """
        for config in configs:
            require_trust(config, trust)
        if manifest is None or not _name_foreign_code(configs):
            return cls()
        sources = {name: read_copy(folder, name, entry) for name, entry in manifest.modules.items()}
        return cls(sources, manifest)

    def load(self, module: str, attribute: str, config_dirs: list[str]) -> Any:
        """Imports `module`, which is installed or lies in one of `config_dirs`, and returns its `attribute`."""
        end_in_full()
        if module not in self._requested:
            self._read(module, config_dirs)
            self._requested.add(module)
        self.activate()
        component = pkgutil.resolve_name(f"{module}:{attribute}")
        if module not in self._sources and module not in self._installed:
            self._installed[module] = describe_installed(module, component)
        return component

    def activate(self) -> None:
        """Makes its modules importable in place of those of any other `UserCode`, if any were asked for."""
        if self._requested:
            self._importer.activate()

    def differences(self) -> list[str]:
        """A warning for each installed module that is not what the stored run began with."""
        if self._manifest is None:
            return []
        warnings = []
        for module, now in self._installed.items():
            before = self._manifest.installed.get(module)
            if before is not None and before != now:
                warnings.append(describe_change(module, before, now))
        return warnings

    def save(self, folder: Path, configs: list[Config]) -> Code | None:
        """Writes the copy into `folder`, if these configs need one, and returns the entry for its JSON file."""
        if not _name_foreign_code(configs):
            return None
        modules = {name: write_copy(folder, name, self._sources[name]) for name in sorted(self._sources)}
        return Code(modules=modules, installed=dict(self._installed))

    def __getstate__(self) -> dict[str, Any]:
        """Modules cannot be pickled. A worker gets the sources, and imports them anew."""
        return vars(self) | {"_importer": Importer(self._sources, self._folders)}

    def _read(self, module: str, config_dirs: list[str]) -> None:
        for folder in map(Path, config_dirs):
            is_a_search = (folder / "search.json").exists()  # It is named for its recipe, and may be a stranger's.
            if folder not in self._folders and not is_a_search:
                self._folders.append(folder)
        release_user_modules()  # The importer takes over each name that it has a source for when it is next activated.
        if self._manifest is None:
            for name, source in read_sources(module, self._folders).items():
                self._sources.setdefault(name, source)


def _name_foreign_code(configs: list[Config]) -> bool:
    return any(foreign_targets(config) for config in configs)
