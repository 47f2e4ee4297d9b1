"""Reading the modules that a user's class may import, without running any of them."""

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
DOTTED_NAME = re.compile(r"\w{1,80}(\.\w{1,80}){0,9}\.?")
"""A module's name, or the start of one, as in `f"plugins.{name}"`."""


@dataclass(frozen=True)
class Source:
    """`text` is what the file at `path` held when it was read."""

    path: Path
    text: bytes

    @property
    def is_package(self) -> bool:
        return self.path.name == "__init__.py"


def read_sources(module: str, folders: list[Path]) -> dict[str, Source]:
    """`module`, and all that it leads to in `folders`: whole packages, and imports inside functions too."""
    sources: dict[str, Source] = {}
    waiting, seen = [module], {""}
    while waiting:
        name = waiting.pop()
        if name in seen:
            continue
        seen.add(name)
        waiting.append(name.rpartition(".")[0])
        path = _file_of(name, folders)
        if path is not None:
            sources[name] = Source(path, path.read_bytes())
            waiting += _leads(name, sources[name], folders)
    return sources


def is_users_file(path: Path, folders: list[Path]) -> bool:
    """A config folder may also hold a virtual environment, a Python installation or gnnrun's own source."""
    libraries = (Path(sys.base_prefix, "lib"), Path(__file__).parents[2])
    if path.suffix != ".py" or any(map(path.is_relative_to, libraries)):
        return False
    inside = (path.relative_to(folder).parts for folder in folders if path.is_relative_to(folder))
    return any({"site-packages", "dist-packages"}.isdisjoint(parts) for parts in inside)


def _file_of(name: str, folders: list[Path]) -> Path | None:
    places = [folder.joinpath(*name.split(".")) for folder in folders]
    files = (file for place in places for file in (place / "__init__.py", place.with_name(f"{place.name}.py")))
    path = next(filter(Path.is_file, files), None)
    if path is None or not is_users_file(path, folders) or _is_installed(name.partition(".")[0], folders):
        return None
    return path


def _is_installed(name: str, folders: list[Path]) -> bool:
    """An installed module wins over a user's of the same name."""
    spec = PathFinder.find_spec(name)
    found_elsewhere = spec and spec.origin and not is_users_file(Path(spec.origin).resolve(), folders)
    return name in sys.stdlib_module_names or bool(found_elsewhere)


def _leads(name: str, source: Source, folders: list[Path]) -> Iterator[str]:
    """Names that may be modules which this one imports."""
    package = name if source.is_package else name.rpartition(".")[0]
    imports_by_name = IMPORTS_BY_NAME.search(source.text)
    if source.is_package:
        yield from _modules_in(package, folders, packages_too=True)
    elif imports_by_name:
        yield from _modules_in(package, folders)
    try:
        tree = ast.parse(source.text)
    except (SyntaxError, ValueError):  # Importing it says what is wrong.
        return
    for node in ast.walk(tree):
        match node:
            case ast.Import(names=aliases):
                yield from (alias.name for alias in aliases)
            case ast.ImportFrom(module=module, names=aliases, level=level) if level <= len(_parts(package)):
                base = importlib.util.resolve_name("." * level + (module or ""), package)
                yield from (f"{base}.{alias.name}" for alias in aliases)
            case ast.Constant(value=str(text)) if imports_by_name and DOTTED_NAME.fullmatch(text):
                yield text.rstrip(".")
                yield from _modules_in(text.rstrip("."), folders)


def _modules_in(package: str, folders: list[Path], packages_too: bool = False) -> list[str]:
    found = pkgutil.iter_modules([str(folder.joinpath(*_parts(package))) for folder in folders])
    return [".".join([*_parts(package), module.name]) for module in found if packages_too or not module.ispkg]


def _parts(package: str) -> list[str]:
    return package.split(".") if package else []
