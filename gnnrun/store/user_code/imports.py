"""Importing a user's modules from sources held in memory, so that what runs is what is saved.

Python keeps one module for each name. So one `Importer` is active at a time: it puts its modules into `sys.modules`,
and sets aside any of the same names until it is released. Config folders never get onto `sys.path`.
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

PYG_GENERATED = ("_propagate", "_edge_updater")
"""PyG generates modules for each MessagePassing class, named after the class's module, and reuses them by name."""


class Importer(MetaPathFinder):
    """Serves `sources`, and adds to them any other module that is imported from `folders`."""

    def __init__(self, sources: dict[str, Source], folders: list[Path]) -> None:
        self.sources, self.folders = sources, folders
        self._own: dict[str, ModuleType] = {}
        self._set_aside: dict[str, ModuleType] = {}

    def activate(self) -> None:
        if self in sys.meta_path:
            return
        release_user_modules()
        importlib.invalidate_caches()
        self._set_aside = self._take_modules()
        sys.modules.update(self._own)
        sys.meta_path.insert(sys.meta_path.index(PathFinder), self)

    def release(self) -> None:
        sys.meta_path.remove(self)
        self._own = self._take_modules()
        sys.modules.update(self._set_aside)
        for source in self.sources.values():
            linecache.cache.pop(str(source.path), None)

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in self.sources:
            spec = PathFinder.find_spec(name, path)
            if path is None and not (spec and spec.origin):
                spec = PathFinder.find_spec(name, list(map(str, self.folders))) or spec
            if spec is None:
                return ModuleSpec(name, None, is_package=True) if self._has_inside(name) else None
            if spec.origin is None or not is_users_file(Path(spec.origin), self.folders):
                return spec
            self.sources[name] = Source(Path(spec.origin), Path(spec.origin).read_bytes())
        # The module keeps its original `__file__`, so that it finds the data beside it.
        loader = _Loader(name, self.sources[name], self)
        return spec_from_file_location(name, loader.path, loader=loader)

    def import_as_own(self, *arguments: Any, **keywords: Any) -> ModuleType:
        """The `import` statement of its modules. One in a function may run after another importer took over."""
        self.activate()
        return builtins.__import__(*arguments, **keywords)

    def _take_modules(self) -> dict[str, ModuleType]:
        names = [name for name in list(sys.modules) if self._owns(name)]
        return {name: sys.modules.pop(name) for name in names}

    def _owns(self, name: str) -> bool:
        if name in self.sources or name.rpartition(".")[0] in self.sources:
            return True
        if name.endswith(PYG_GENERATED):
            return any(name.startswith(f"{module}_") for module in self.sources)
        return self._has_inside(name) and getattr(sys.modules[name], "__file__", None) is None

    def _has_inside(self, package: str) -> bool:
        return any(name.startswith(f"{package}.") for name in self.sources)


def release_user_modules() -> None:
    for finder in list(sys.meta_path):
        if isinstance(finder, Importer):
            finder.release()


class _Loader(SourceFileLoader):
    """Neither reads nor writes bytecode, which knows a file only by its size and time."""

    def __init__(self, name: str, source: Source, importer: Importer) -> None:
        super().__init__(name, str(source.path))
        self._source, self._importer = source, importer

    def get_source(self, fullname: str) -> str:
        return decode_source(self._source.text)

    def get_code(self, fullname: str) -> CodeType:
        return compile(self._source.text, self.path, "exec", dont_inherit=True)

    def exec_module(self, module: ModuleType) -> None:
        # Tracebacks and PyG read the source through linecache, which leaves an entry without a time as it is.
        lines = self.get_source(self.name).splitlines(keepends=True)
        linecache.cache[self.path] = (len(self._source.text), None, lines, self.path)
        vars(module)["__builtins__"] = vars(builtins) | {"__import__": self._importer.import_as_own}
        super().exec_module(module)
