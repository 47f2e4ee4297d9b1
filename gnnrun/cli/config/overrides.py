"""Reading one `key=value` in Hydra's grammar."""

import itertools
import os
import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Glob, Override, QuotedString
from hydra.errors import HydraException

from gnnrun.cli.config.setting import Setting
from gnnrun.errors import InputError
from gnnrun.store.job import MOST_JOBS
from gnnrun.store.spelling import as_typed

SYNTAX = re.compile(r"(?P<prefix>\+\+|\+|~|)(?P<key>[\w$./@-]+)(=(?P<text>.*))?", re.DOTALL)
HIDDEN = "***"
QUOTE_THE_PATTERN = "If your shell has expanded a pattern, put it in quotes, as in 'dataset.path=day_*.csv'."


@dataclass(frozen=True)
class Argument:
    """A `key=value` whose key is known, and whose value has not been read yet.

    The two are apart because how a value is read depends on the option, as `marks` explains.
    """

    line: str
    """As it was typed, for messages and records. A secret is hidden in it."""
    prefix: str
    """`+` or `++` adds an option, and `~` deletes one."""
    key: str
    text: str
    origin: Setting | None = None
    """Where a config file has it, as an axis or in a variant."""
    commas_sweep: bool = False
    """In an axis of a file, commas part the values even of a path or a name."""

    @classmethod
    def read(cls, line: str) -> "Argument":
        found = SYNTAX.fullmatch(line)
        if found is None or (found["text"] is None and found["prefix"] != "~"):
            raise InputError(_stray_file(line) if _is_a_file(line) else _unreadable(line))
        return cls(line, found["prefix"], found["key"], found["text"] or "")

    @property
    def adds(self) -> bool:
        return self.prefix.startswith("+")

    @property
    def deletes(self) -> bool:
        return self.prefix == "~"

    @property
    def is_hidden(self) -> bool:
        return self.line.endswith(f"={HIDDEN}")

    def hidden(self) -> "Argument":
        return self if self.deletes else replace(self, line=f"{self.prefix}{self.key}={HIDDEN}")

    def located(self, problem: str) -> str:
        return problem if self.origin is None else self.origin.located(problem)

    def refusal(self, problem: str) -> InputError:
        return InputError(self.located(problem))

    def for_hydra(self) -> str:
        if self.deletes and not self.text:
            return f"~{self.key}"
        return f"{self.prefix}{self.key}={self.text}"

    def parse(self) -> Override:
        try:
            (override,) = OverridesParser.create().parse_overrides([self.for_hydra()])
        except HydraException as error:
            raise self.refusal(_unreadable(self.line)) from error
        return override

    def only_value(self) -> Any:
        """For a key that cannot be swept."""
        override = self.parse()
        if override.is_sweep_override():
            raise InputError(f"{self.key} takes one value. Put text with commas in quotes, as in \"{self.key}='a,b'\".")
        return override.value()


@dataclass(frozen=True)
class Assignment:
    """One value for one key."""

    key: str
    value: Any
    deletes: bool = False
    adds: bool = False
    origin: Setting | None = None


Axis = list[Assignment]
"""The values that a sweep tries for one key. An option that is not swept has one."""
FileNames = Callable[[str], Iterable[str]]
"""Gives the names of a group's config files, which `model=glob(g*)` picks from."""


def by_key(lines: Iterable[str | Argument]) -> dict[str, Argument]:
    arguments: dict[str, Argument] = {}
    for line in lines:
        argument = Argument.read(line) if isinstance(line, str) else line
        if argument.key in arguments and _is_a_file(argument.text):
            raise argument.refusal(
                f"{argument.key} is given twice. {QUOTE_THE_PATTERN} To sweep it, write '{argument.key}=choice(a,b)'."
            )
        if argument.key in arguments:
            raise argument.refusal(f"{argument.key} is given twice. To sweep it, write {argument.key}=a,b.")
        arguments[argument.key] = argument
    return arguments


def read_axis(argument: Argument, choices: FileNames = lambda group: []) -> Axis:
    override = argument.parse()
    if override.is_interval_sweep():
        raise argument.refusal(
            f"{argument.line} is a range to search. Use `gnnrun tune`, or list the values, as in "
            f"{argument.key}=0.01,0.1."
        )
    values = _values(override, choices)
    if not values:
        raise argument.refusal(f"{argument.line} gives no values.")
    if len({as_typed(value) for value in values}) < len(values):
        raise argument.refusal(f"{argument.line} repeats a value.")
    return [Assignment(argument.key, value, argument.deletes, argument.adds, argument.origin) for value in values]


def _values(override: Override, choices: FileNames) -> list[Any]:
    value: Any = override.value()
    if isinstance(value, Glob):
        return value.filter(list(choices(override.key_or_group)))
    if not override.is_sweep_override():
        return [value]
    # A range can be endless. One value more than the limit is enough to have the sweep refused.
    elements = itertools.islice(override.sweep_iterator(), MOST_JOBS + 1)
    return [_unquoted(element) for element in elements]


def _unquoted(element: Any) -> Any:
    """Hydra leaves its own class for quoted text in the elements of a sweep."""
    if isinstance(element, QuotedString):
        return element.text
    if isinstance(element, list):
        return [_unquoted(item) for item in element]
    if isinstance(element, dict):
        return {_unquoted(key): _unquoted(item) for key, item in element.items()}
    return element


def _is_a_file(text: str) -> bool:
    return os.path.isfile(text)  # noqa: PTH113, since `Path.is_file` raises for a text that is too long to be a name.


def _stray_file(line: str) -> str:
    return f"{line} is a file, and no option names it. {QUOTE_THE_PATTERN}"


def _unreadable(line: str) -> str:
    return f"Cannot read {line!r}. Write key=value, or key=a,b for a sweep; quote other text as key='...'."
