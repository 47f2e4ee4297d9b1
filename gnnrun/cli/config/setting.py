"""One value for one key, and where it was set."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gnnrun.cli.arguments import absolute
from gnnrun.cli.console import short
from gnnrun.errors import InputError
from gnnrun.system.patterns import is_there

Keys = tuple[Any, ...]


@dataclass(frozen=True)
class Setting:
    """A mapping is a setting for each of its keys, so a value is a mapping only if that is empty."""

    keys: Keys
    value: Any
    text: Any
    """The value as it was written, for an option that wants text: `1.10` and `no`, and not 1.1 and false."""
    file: Path | None = None
    """None on the command line."""
    line: int | None = None
    bases: tuple[Path, ...] = ()
    """The folders that a relative path may start from, the likeliest first."""
    counts_as_typed: bool = False
    """Whether it is refused if it has no effect. A group's file sets options that only some jobs use."""

    @property
    def key(self) -> str:
        return ".".join(str(key) for key in self.keys)

    def located(self, problem: str) -> str:
        return problem if self.file is None else located(self.file, self.line, problem)

    def refusal(self, problem: str) -> InputError:
        return InputError(self.located(problem))

    def find(self, path: object) -> str:
        """The absolute path of a file to read."""
        for base in self.bases:
            candidate = base / Path(str(path)).expanduser()
            if is_there(candidate):
                return absolute(candidate)
        return self.place(path)

    def place(self, path: object) -> str:
        """The absolute path of a folder to write to."""
        base = self.bases[0] if self.bases else Path()
        return absolute(base / Path(str(path)).expanduser())


def located(file: Path, line: int | None, problem: str) -> str:
    place = short(file) if line is None else f"{short(file)}, line {line}"
    return f"{place}: {problem}"


def settings_of(keys: Keys, value: Any, file: Path | None = None) -> Iterator[Setting]:
    """Those of a value that is not read from YAML."""
    if isinstance(value, dict) and value:
        for name, inner in value.items():
            yield from settings_of(keys if name == "_choice_" else (*keys, name), inner, file)
    else:
        yield Setting(keys, value, value, file)


def put(nested: dict[Any, Any], keys: Keys, value: Any) -> None:
    """Sets a value in nested mappings. As in Hydra, an empty mapping leaves one that is there as it is."""
    *parents, name = keys
    for parent in parents:
        if not isinstance(nested.get(parent), dict):
            nested[parent] = {}
        nested = nested[parent]
    if value != {}:
        nested[name] = value
    elif not isinstance(nested.get(name), dict):
        nested[name] = {}


def has(nested: Any, keys: Keys) -> bool:
    for key in keys:
        if not isinstance(nested, Mapping) or key not in nested:
            return False
        nested = nested[key]
    return True
