"""Finding and reading the modules that a user's class may import, without running any of them.

A run's copy must also hold what is imported only later, say while predicting. So this errs on the side of reading more.
"""

import ast
import importlib.util
import pkgutil
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from importlib.machinery import PathFinder
from pathlib import Path

IMPORTS_BY_NAME = re.compile(rb"import_module|__import__|resolve_name")
"""The functions that import a module whose name is worked out at run time."""
DOTTED_NAME = re.compile(r"\w{1,80}(\.\w{1,80}){0,9}\.?")
"""A module's name, or the start of one, as in `f"plugins.{name}"`."""
LIBRARY_FOLDERS = frozenset({"site-packages", "dist-packages"})


@dataclass(frozen=True)
class Source:
    """A module's text, as the file at `path` held it when it was read."""

    path: Path
    text: bytes

    @classmethod
    def read(cls, path: Path) -> "Source":
        return cls(path, path.read_bytes())

    @property
    def is_package(self) -> bool:
        return self.path.name == "__init__.py"


def read_sources(module: str, folders: list[Path]) -> dict[str, Source]:
    """`module` and all that it leads to in `folders`, by name: whole packages, and imports inside functions too."""
    sources: dict[str, Source] = {}
    seen = set()
    waiting = [module]
    while waiting:
        name = waiting.pop()
        if not name or name in seen:
            continue
        seen.add(name)
        waiting.append(_parent_of(name))
        path = _file_of(name, folders)
        if path is not None:
            sources[name] = Source.read(path)
            waiting += _possible_imports(name, sources[name], folders)
    return sources


def is_users_file(path: Path, folders: list[Path]) -> bool:
    """Whether it is a Python file of the user's own in one of the config `folders`.

    Such a folder may also hold a virtual environment, a Python installation or gnnrun's own source.
    """
    if path.suffix != ".py":
        return False
    standard_library = Path(sys.base_prefix, "lib")
    gnnrun_package = Path(__file__).parents[2]
    if path.is_relative_to(standard_library) or path.is_relative_to(gnnrun_package):
        return False
    relative_paths = [path.relative_to(folder) for folder in folders if path.is_relative_to(folder)]
    return any(LIBRARY_FOLDERS.isdisjoint(relative.parts) for relative in relative_paths)


def _file_of(name: str, folders: list[Path]) -> Path | None:
    """The user's file that importing `name` would run, if there is one."""
    path = _first_file_named(name, folders)
    if path is None or not is_users_file(path, folders):
        return None
    top_package = name.partition(".")[0]
    if _is_installed(top_package, folders):  # An installed module wins over a user's of the same name.
        return None
    return path


def _first_file_named(name: str, folders: list[Path]) -> Path | None:
    for folder in folders:
        stem = folder.joinpath(*_parts_of(name))
        for path in (stem / "__init__.py", stem.with_name(f"{stem.name}.py")):
            if path.is_file():
                return path
    return None


def _is_installed(name: str, folders: list[Path]) -> bool:
    if name in sys.stdlib_module_names:
        return True
    spec = PathFinder.find_spec(name)
    if spec is None or spec.origin is None:
        return False
    return not is_users_file(Path(spec.origin).resolve(), folders)  # The caller may have put their folder on the path.


def _possible_imports(name: str, source: Source, folders: list[Path]) -> Iterator[str]:
    """Names that may be those of modules which this one imports. Most of the wrong ones match no file."""
    package = name if source.is_package else _parent_of(name)
    imports_by_name = IMPORTS_BY_NAME.search(source.text) is not None
    if source.is_package or imports_by_name:
        yield from _modules_in(package, folders, packages_too=source.is_package)
    try:
        tree = ast.parse(source.text)
    except (SyntaxError, ValueError):  # Importing it says what is wrong.
        return
    yield from _names_in_import_statements(tree, package)
    if imports_by_name:
        yield from _names_in_strings(tree, folders)


def _names_in_import_statements(tree: ast.Module, package: str) -> Iterator[str]:
    """`from a import b` gives `a.b`, since `b` may be a module. Relative imports start from `package`."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield alias.name
        elif isinstance(node, ast.ImportFrom) and node.level <= len(_parts_of(package)):
            as_written = "." * node.level
            if node.module is not None:
                as_written += node.module
            base = importlib.util.resolve_name(as_written, package)
            for alias in node.names:
                yield f"{base}.{alias.name}"


def _names_in_strings(tree: ast.Module, folders: list[Path]) -> Iterator[str]:
    """Each string that looks like a module's name, and the modules inside it if it names a package."""
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and DOTTED_NAME.fullmatch(node.value):
            name = node.value.rstrip(".")
            yield name
            yield from _modules_in(name, folders, packages_too=False)


def _modules_in(package: str, folders: list[Path], packages_too: bool) -> Iterator[str]:
    """The full names of the modules directly in `package`, or at the top of the folders if it is empty."""
    parts = _parts_of(package)
    places = [str(folder.joinpath(*parts)) for folder in folders]
    for module in pkgutil.iter_modules(places):
        if packages_too or not module.ispkg:
            yield ".".join([*parts, module.name])


def _parent_of(name: str) -> str:
    """Empty for a module outside any package."""
    return name.rpartition(".")[0]


def _parts_of(name: str) -> list[str]:
    return name.split(".") if name else []
