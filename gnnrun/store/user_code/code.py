"""The code from outside gnnrun that a command uses, and the copy of it that runs, sweeps and searches keep."""

import contextlib
import hashlib
import pkgutil
import sys
from importlib import metadata
from pathlib import Path
from typing import Any

from gnnrun.errors import InputError, listing
from gnnrun.store.config import Config
from gnnrun.store.files import sync, write_bytes
from gnnrun.store.records import Code, CopiedModule, InstalledModule
from gnnrun.store.spelling import GROUPS
from gnnrun.store.user_code.imports import Importer, release_user_modules
from gnnrun.store.user_code.sources import Source, read_sources


def foreign_targets(config: Config) -> list[str]:
    """The `_target_`s outside gnnrun. Those inside are safe to build, since each must keep its group's contract."""
    targets = (str(config.section(group).target) for group in GROUPS)
    return [target for target in targets if not target.startswith("gnnrun.") or "._" in target or ":" in target]


def require_trust(config: Config, trust: bool) -> None:
    if (targets := foreign_targets(config)) and not trust:
        raise InputError(f"This run names code from outside gnnrun ({listing(targets)}). If you trust it, add --trust.")


class UserCode:
    """Each module is read once, so an edit made later reaches neither the command's runs nor their copies."""

    def __init__(self) -> None:
        self._sources: dict[str, Source] = {}
        self._folders: list[Path] = []
        self._importer = Importer(self._sources, self._folders)
        self._installed: dict[str, InstalledModule] = {}
        self._installed_before: dict[str, InstalledModule] = {}
        self._read: set[str] = set()
        self._is_copy = False

    @classmethod
    def stored(cls, folder: Path, manifest: Code | None, configs: list[Config], trust: bool) -> "UserCode":
        """The code for these stored configs: the copy in `folder` or, where none was kept, their config folders."""
        for config in configs:
            require_trust(config, trust)
        code = cls()
        if manifest is not None and any(map(foreign_targets, configs)):
            for name, entry in manifest.modules.items():
                code._sources[name] = _read_copy(folder, name, Path(entry.path), entry.sha256)
            code._installed_before, code._is_copy = manifest.installed, True
        return code

    def load(self, module: str, attribute: str, config_dirs: list[str]) -> Any:
        if module not in self._read:
            self._add_folders(config_dirs)
            release_user_modules()
            if not self._is_copy:
                for name, source in read_sources(module, self._folders).items():
                    self._sources.setdefault(name, source)
            self._read.add(module)
        self.activate()
        found = pkgutil.resolve_name(f"{module}:{attribute}")
        if module not in self._sources and module not in self._installed:
            self._installed[module] = _describe_installed(module, found)
        return found

    def activate(self) -> None:
        """Makes its modules importable, if any were asked for."""
        if self._read:
            self._importer.activate()

    def differences(self) -> list[str]:
        """Installed code is not copied, so it may not be what a stored run began with."""
        sentences = []
        for module, now in self._installed.items():
            before = self._installed_before.get(module, now)
            if before.version != now.version:
                sentences.append(f"This run began with {module} {before.version}, and {now.version} is installed.")
            elif before != now:
                sentences.append(f"The installed module {module} has been edited since this run began.")
        return [f"{sentence} Results may differ." for sentence in sentences]

    def save(self, folder: Path, configs: list[Config]) -> Code | None:
        """Writes the copy, if these configs need one, and returns the entry for the folder's JSON file."""
        if not any(map(foreign_targets, configs)):
            return None
        modules = {}
        for name, source in sorted(self._sources.items()):
            copy = _place_of_copy(folder, name, source.path)
            if not copy.is_file() or copy.read_bytes() != source.text:
                copy.parent.mkdir(parents=True, exist_ok=True)
                write_bytes(copy, source.text, durable=True)
                sync(copy.parent.parent)
            modules[name] = CopiedModule(path=str(source.path), sha256=_digest(source.text))
        return Code(modules=modules, installed=dict(self._installed))

    def _add_folders(self, config_dirs: list[str]) -> None:
        for folder in map(Path, config_dirs):
            # A search is named for its recipe alone, and may be a stranger's.
            if folder not in self._folders and not (folder / "search.json").exists():
                self._folders.append(folder)

    def __getstate__(self) -> dict[str, Any]:
        """Workers get the sources, and import them anew."""
        return vars(self) | {"_importer": Importer(self._sources, self._folders)}


def _place_of_copy(folder: Path, name: str, original: Path) -> Path:
    place = folder.joinpath("code", *name.split("."))
    return place / original.name if original.name == "__init__.py" else place.with_name(f"{place.name}.py")


def _read_copy(folder: Path, name: str, original: Path, digest: str) -> Source:
    """If the copy is damaged, an original that has not changed serves as well."""
    copy = _place_of_copy(folder, name, original)
    for path in (copy, original):
        with contextlib.suppress(OSError):
            if path.is_file() and _digest(text := path.read_bytes()) == digest:
                return Source(original, text)
    raise InputError(f"{copy} is missing or is not the code that was trained with. Restore it, or start a new run.")


def _describe_installed(module: str, found: object) -> InstalledModule:
    """The package's version, and a hash of the file that defines the class."""
    package = module.partition(".")[0]
    try:
        version = metadata.version(package)
    except metadata.PackageNotFoundError:
        version = str(getattr(sys.modules.get(package), "__version__", "without a version"))
    defining_module = sys.modules.get(getattr(found, "__module__", module))
    file = Path(getattr(defining_module, "__file__", None) or "")
    return InstalledModule(version=version, sha256=_digest(file.read_bytes()) if file.is_file() else "")


def _digest(text: bytes) -> str:
    return hashlib.sha256(text).hexdigest()
