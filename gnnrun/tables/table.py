"""A table of the user's, as text, with the line that each row came from."""

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from gnnrun.errors import InputError, listing, suggest

MISSING = ("NA", "N/A", "NaN", "NULL", "#N/A", "<NA>", "?", "\\N")
Column = str | int
Blanks = list[str | int | float]
"""Text is compared as text, and numbers as numbers."""


@dataclass(kw_only=True)
class TableOptions:
    """How files are spelled, for the cases that a file cannot settle by itself."""

    header: bool | None = None
    encoding: str | None = None
    decimal: Literal["point", "comma"] | None = None
    day_first: bool | None = None
    missing: Blanks | None = None
    """What stands for a blank. Unset, it is the usual spellings, and a doubtful value is refused."""

    @property
    def has_usual_blanks(self) -> bool:
        """A list of nothing but numbers adds to the usual spellings, and any other list replaces them."""
        return self.missing is None or (bool(self.missing) and not any(isinstance(word, str) for word in self.missing))

    def spelling(self, **changes: Any) -> "TableOptions":
        """These options with some changes, and without those of a subclass."""
        own = {option.name: getattr(self, option.name) for option in fields(TableOptions)}
        return TableOptions(**own | changes)


@dataclass(frozen=True, eq=False)
class Table:
    """`cells` are stripped text, blank as "". The index is the line in a text file, or the row in a sheet."""

    cells: pd.DataFrame
    path: Path = field(metadata={"content": False})
    options: TableOptions = field(metadata={"content": False})
    has_header: bool = field(default=True, metadata={"content": False})
    notes: tuple[str, ...] = field(default=(), metadata={"content": False})
    unit: str = field(default="line", metadata={"content": False})
    comments: str = field(default="", metadata={"content": False})
    """The comment lines at the top of a text file."""
    aliases: dict[str, str] = field(default_factory=dict, metadata={"content": False})
    """Further names of columns, in folded spelling: `age` for `age:int`."""

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, column: str) -> pd.Series:
        return self.cells[column]

    @property
    def columns(self) -> list[str]:
        return list(self.cells.columns)

    def find(self, *names: Column | None) -> str | None:
        """The first of `names` that is a column: as typed, in any letter case, or by position from 1 (or from -1)."""
        for name in (str(name) for name in names if name is not None):
            if name in self.cells.columns:
                return name
            if similar := [column for column in self.columns if fold(column) == fold(name)]:
                return similar[0]
            if self.aliases.get(fold(name)) in self.cells.columns:
                return self.aliases[fold(name)]
            if re.fullmatch(r"-?[1-9]\d*", name) and abs(int(name)) <= len(self.columns):
                return self.columns[int(name) - (int(name) > 0)]
        return None

    def column(self, name: Column, option: str) -> str:
        if (found := self.find(name)) is not None:
            return found
        if not self.has_header:
            hint = f"It has no header row, so give a position from 1 to {len(self.columns)}, or -1 for the last."
        elif (hint := suggest(str(name), self.columns)).startswith("Choose"):
            hint = f"Its columns are: {listing(self.columns)}."
        raise InputError(f"{self.path.name} has no column {str(name)!r} ({option}). {hint}")

    def chosen(self, name: Column | None, option: str, *usual: str) -> str | None:
        """The column that the user named, or else one with a usual name."""
        return self.find(*usual) if name is None else self.column(name, option)

    def take(self, rows: Any) -> "Table":
        return replace(self, cells=self.cells.iloc[rows])

    def with_column(self, name: str, values: Any) -> "Table":
        return replace(self, cells=self.cells.assign(**{name: values}))

    def with_blanks(self, missing: Blanks | None) -> "Table":
        return replace(self, options=self.options.spelling(missing=missing))

    def with_numbers_kept(self) -> "Table":
        """For columns such as a time or a subject, in which 0 is a value even if it is a blank among the readings."""
        if self.options.has_usual_blanks:
            return self.with_blanks(None)
        return self.with_blanks([blank for blank in self.options.missing or [] if isinstance(blank, str)])

    def unused(self, used: Iterable[str | None], hint: str = "") -> list[str]:
        """A note that names the columns that are not among `used`, if there are any."""
        others = set(self.columns) - set(used)
        if not others:
            return []
        names = listing((column for column in self.columns if column in others), 8)
        return [f"Not used from {self.path.name}: {names}{hint}."]

    def where(self, row: Any) -> str:
        return f"{self.path.name}, {self.unit} {self.cells.index[int(row)]}"

    def refuse(self, bad: Any, column: str, problem: str) -> None:
        """If any row is `bad`, raise with the first one's file, line and value."""
        rows = np.flatnonzero(np.asarray(bad))
        if len(rows):
            first = rows[self.cells.index[rows].argmin()]
            more = f" ({len(rows):,} rows are like this.)" if len(rows) > 1 else ""
            raise InputError(
                f"{self.where(first)}: {self[column].iloc[first][:60]!r} in column {column!r} {problem}{more}"
            )


def fold(text: str) -> str:
    """Equal for spellings that differ only in letter case, width, or spaces against underscores."""
    return re.sub(r"[\s_]+", " ", unicodedata.normalize("NFKC", text).casefold()).strip()


def words(header: str) -> list[str]:
    """The words of a column's name: `fromNodeId`, `from_node_id` and `From Node ID` all give from, node and id."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header)
    return re.findall(r"[^\W\d_]+", fold(spaced))
