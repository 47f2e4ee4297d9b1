"""Importing a user's modules from sources held in memory, so that what runs is what is saved.

Python keeps one module for each name, yet one process may open two runs with two versions of a module. So one
`Importer` is active at a time: it puts its modules into `sys.modules`, and sets aside any of the same names until it
is released. Config folders never get onto `sys.path`, where their files could stand in for libraries.
"""

import builtins
import importlib
import linecache
import sys
from collections.abc import Sequence
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import decode_source, spec_from_file_location
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from gnnrun.store.user_code.sources import Source, is_users_file
from gnnrun.system.pyg_files import PYG_GENERATED_ENDINGS


class Importer(MetaPathFinder):
    """Serves the modules in `sources`, and adds to them any other one that is imported from `folders`."""

    def __init__(self, sources: dict[str, Source], folders: list[Path]) -> None:
        self.sources = sources
        self.folders = folders
        self._own_modules: dict[str, ModuleType] = {}
        self._modules_set_aside: dict[str, ModuleType] = {}

    def activate(self) -> None:
        """Takes over from whichever importer is active."""
        if self in sys.meta_path:
            return
        release_user_modules()
        importlib.invalidate_caches()  # The user may have added a file since Python last listed their folder.
        self._modules_set_aside = self._remove_modules_with_own_names()
        sys.modules.update(self._own_modules)
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)

    def release(self) -> None:
        """Puts back what `activate` set aside. Its own modules are kept for when it is next activated."""
        sys.meta_path.remove(self)
        self._own_modules = self._remove_modules_with_own_names()
        sys.modules.update(self._modules_set_aside)
        for source in self.sources.values():
            linecache.cache.pop(str(source.path), None)

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        """Python asks this for each module that it has not imported yet. `path` is None outside a package."""
        if name not in self.sources:
            spec = self._find_on_disk(name, path)
            if spec is None and self._has_modules_inside(name):
                return ModuleSpec(name, loader=None, is_package=True)  # A folder without __init__.py, since removed.
            if spec is None or spec.origin is None or not is_users_file(Path(spec.origin), self.folders):
                return spec
            self.sources[name] = Source.read(Path(spec.origin))
        # The module keeps its original `__file__`, so that it finds the data beside it.
        loader = _Loader(name, self.sources[name], self)
        return spec_from_file_location(name, loader.path, loader=loader)

    def import_as_own(self, *arguments: Any, **keywords: Any) -> ModuleType:
        """The `import` statement of its modules. One inside a function may run after another importer took over."""
        self.activate()
        return builtins.__import__(*arguments, **keywords)

    def _find_on_disk(self, name: str, path: Sequence[str] | None) -> ModuleSpec | None:
        """An installed module wins over the user's. A mere folder of that name on `sys.path` does not."""
        spec = PathFinder.find_spec(name, path)
        has_a_file = spec is not None and spec.origin is not None
        if has_a_file or path is not None:
            return spec
        in_folders = PathFinder.find_spec(name, [str(folder) for folder in self.folders])
        return spec if in_folders is None else in_folders

    def _remove_modules_with_own_names(self) -> dict[str, ModuleType]:
        names = [name for name in list(sys.modules) if self._is_own_name(name)]
        return {name: sys.modules.pop(name) for name in names}

    def _is_own_name(self, name: str) -> bool:
        package = name.rpartition(".")[0]
        if name in self.sources or package in self.sources:
            return True
        if name.endswith(PYG_GENERATED_ENDINGS):
            return any(name.startswith(f"{module}_") for module in self.sources)
        # What is left is a folder without __init__.py that holds some of its modules.
        return self._has_modules_inside(name) and getattr(sys.modules[name], "__file__", None) is None

    def _has_modules_inside(self, package: str) -> bool:
        return any(name.startswith(f"{package}.") for name in self.sources)


def release_user_modules() -> None:
    """Leaves Python's imports as they were before any `Importer` was activated."""
    for finder in list(sys.meta_path):
        if isinstance(finder, Importer):
            finder.release()


class _Loader(SourceFileLoader):
    """Runs a module from its `Source`. It uses no cached bytecode, which knows a file only by its size and time."""

    def __init__(self, name: str, source: Source, importer: Importer) -> None:
        super().__init__(name, str(source.path))
        self._source = source
        self._importer = importer

    def get_source(self, fullname: str) -> str:
        return decode_source(self._source.text)

    def get_code(self, fullname: str) -> CodeType:
        return compile(self._source.text, self.path, "exec", dont_inherit=True)

    def exec_module(self, module: ModuleType) -> None:
        # Tracebacks and PyG read the source through linecache, which never refreshes an entry that has no time.
        lines = self.get_source(self.name).splitlines(keepends=True)
        modification_time = None
        linecache.cache[self.path] = (len(self._source.text), modification_time, lines, self.path)

        own_builtins = vars(builtins) | {"__import__": self._importer.import_as_own}
        vars(module)["__builtins__"] = own_builtins
        super().exec_module(module)
