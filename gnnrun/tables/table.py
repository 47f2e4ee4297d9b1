"""A table of the user's, which knows the line that each row came from, so that an error can name it."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import ArrayLike

from gnnrun.errors import InputError, listing, suggest
from gnnrun.options import FilePath
from gnnrun.tables.spelling import Blanks, Column, Spelling, TrainedFormats
from gnnrun.tables.storage import ArrowColumn, Cells, Rows, to_arrow

TableSource: TypeAlias = str | Path | pd.DataFrame
TableOption: TypeAlias = FilePath | pd.DataFrame
"""A data set's option that names a table. From Python it may be a DataFrame."""
StoredType = Literal["text", "number", "date"]


class Part(NamedTuple):
    """One of the several files that a table was read from."""

    name: str
    unit: str
    lines_before: int
    """How many lines the files before it have."""


@dataclass(frozen=True, eq=False)
class Table:
    """Named columns of cells. `table[column]` is a column's text, and `gnnrun.tables.cells` reads it as values."""

    cells: Cells
    """A column is either stripped text, with "" for an empty cell, or has one of Arrow's types of number or date."""
    name: str
    """What messages call the table, such as `nodes.csv`."""
    spelling: Spelling = field(default_factory=Spelling)
    has_header: bool = True
    notes: tuple[str, ...] = ()
    """What reading did that the user should know."""
    unit: str = "line"
    """What messages call a row."""
    comments: str = ""
    """The comment lines at the top of a text file."""
    aliases: dict[str, str] = field(default_factory=dict)
    """Further names of columns, in folded spelling: `age` for `age:int`."""
    parts: tuple[Part, ...] = ()
    """Its files, if a pattern named them. `lines` then count on from one file into the next."""
    typed_numbers: frozenset[str] = frozenset()
    """Texts such as `8.125` that were numbers, in a sheet or among Python objects. Their point is a decimal point."""

    def __len__(self) -> int:
        return len(self.cells)

    def __getitem__(self, column: str) -> pd.Series:
        return _as_text(self.cells, column)

    def sample(self, column: str, rows: Rows) -> pd.Series:
        """As `table[column].iloc[rows]`, without spelling out the other rows of a typed column."""
        return _as_text(self.cells.select([column]).take(rows), column)

    def stored(self, column: str) -> ArrowColumn:
        """The cells as Arrow holds them."""
        return self.cells.arrays[column]

    def text(self, column: str) -> ArrowColumn:
        """As `table[column]`, for Arrow's functions."""
        return _spelled_out(self.stored(column))

    @property
    def columns(self) -> list[str]:
        return list(self.cells.arrays)

    @property
    def lines(self) -> np.ndarray:
        """Each row's line in a text file, or its row from 1 in any other source."""
        return self.cells.index.to_numpy()

    @cached_property
    def trained_formats(self) -> TrainedFormats:
        """By the names that the columns have in this table."""
        found = {self.find(name): cell_format for name, cell_format in self.spelling.trained_formats.items()}
        return {column: cell_format for column, cell_format in found.items() if column is not None}

    def stored_type(self, column: str) -> StoredType:
        """Only Parquet files and DataFrames have columns that are not text."""
        arrow_type = self.stored(column).type
        if pa.types.is_integer(arrow_type) or pa.types.is_floating(arrow_type):
            return "number"
        return "date" if pa.types.is_temporal(arrow_type) else "text"

    def is_empty(self, column: str) -> bool:
        """Whether no cell of the column has anything in it."""
        if self.stored_type(column) == "text":
            return bool((self[column] == "").all())
        return bool(self.cells.series(column).isna().all())

    def fingerprint_parts(self) -> Iterator[object]:
        """A table is known by the text of its cells, whichever types the file stored them in."""
        yield "cells"
        for column in sorted(self.columns):
            yield column, self[column]

    def find(self, *names: Column | None) -> str | None:
        """The column that the first of `names` to match stands for, or None."""
        for name in names:
            column = None if name is None else self._find(str(name))
            if column is not None:
                return column
        return None

    def find_or_first(self, *names: Column | None) -> str:
        """As `find`, for a column of ids, which is the first unless a name says otherwise."""
        found = self.find(*names)
        return self.columns[0] if found is None else found

    def find_each(self, names: Iterable[Column | None]) -> list[str]:
        """The columns that `names` stand for. Names that match none are skipped."""
        found = (self.find(name) for name in names)
        return [column for column in found if column is not None]

    def _find(self, name: str) -> str | None:
        """Matches as typed, then in any letter case, then by an alias, and then by position."""
        if name in self.cells.arrays:
            return name
        folded = fold(name)
        columns = self.columns
        for column in columns:
            if fold(column) == folded:
                return column
        if self.aliases.get(folded) in columns:
            return self.aliases[folded]
        if re.fullmatch(r"-?[1-9]\d*", name) and abs(int(name)) <= len(columns):
            position = int(name)
            return columns[position - 1] if position > 0 else columns[position]
        return None

    def column(self, name: Column, option: str) -> str:
        """The column that the user named with `option`, which must be there."""
        # A position means the column that it did in training, if that has its name still.
        found = self.as_in_training(option.removeprefix("dataset."))
        if found is None:
            found = self.find(name)
        if found is None:
            raise InputError(f"{self.name} has no column {str(name)!r} ({option}). {self._hint(str(name))}")
        return found

    def _hint(self, name: str) -> str:
        if not self.has_header:
            return f"It has no header row, so give a position from 1 to {len(self.columns)}, or -1 for the last."
        suggestion = suggest(name, self.columns)
        if suggestion.startswith("Choose"):
            return f"Its columns are: {listing(self.columns)}."
        return suggestion

    def chosen(self, name: Column | None, option: str, *usual: str) -> str | None:
        """The column that the user named, or else the one of training, or else one with a usual name."""
        if name is not None:
            return self.column(name, option)
        trained = self.as_in_training(option.removeprefix("dataset."))
        return self.find(*usual) if trained is None else trained

    def as_in_training(self, option: str) -> str | None:
        """The column that training found for an option such as `source`, if this table has one of that name."""
        column = self.spelling.trained_columns.get(option)
        return column if column in self.cells.arrays else None

    def take(self, rows: Rows) -> "Table":
        return replace(self, cells=self.cells.take(rows))

    def select(self, columns: list[str]) -> "Table":
        return replace(self, cells=self.cells.select(columns))

    def with_column(self, name: str, text: pd.Series | pd.Index) -> "Table":
        """`text` has a cell for each row, in their order."""
        return replace(self, cells=Cells(self.cells.arrays | {name: to_arrow(text)}, self.cells.index))

    def with_text(self, columns: Iterable[str]) -> "Table":
        """With these columns stored as text. That suits ids, which are compared as text again and again."""
        table = self
        for column in columns:
            table = table.with_column(column, table[column])
        return table

    def with_note(self, note: str) -> "Table":
        return replace(self, notes=(*self.notes, note))

    def with_blanks(self, missing: Blanks | None) -> "Table":
        return replace(self, spelling=replace(self.spelling, missing=missing))

    def with_formats(self, formats: TrainedFormats) -> "Table":
        return replace(self, spelling=replace(self.spelling, trained_formats=formats))

    def with_numbers_kept(self) -> "Table":
        """For columns such as a time or a subject, in which 0 is a value even if it is a blank among the readings."""
        return replace(self, spelling=self.spelling.without_blank_numbers())

    def unused(self, used: Iterable[str | None], hint: str = "") -> list[str]:
        """A note that names the columns that are not among `used`, if there are any."""
        taken = set(used)
        others = [column for column in self.columns if column not in taken]
        if not others:
            return []
        return [f"Not used from {self.name}: {listing(others, 8)}{hint}."]

    def where(self, row: int | np.integer) -> str:
        line = self.cells.index[int(row)]
        if not self.parts:
            return f"{self.name}, {self.unit} {line}"
        part = self.parts[self._parts_of(line)]
        return f"{part.name}, {part.unit} {line - part.lines_before}"

    def file_names(self) -> pd.Series:
        """The name of the file that each row is from."""
        names = np.array([part.name for part in self.parts] or [self.name], dtype=object)
        return pd.Series(names[self._parts_of(self.lines)], dtype="str")

    def _parts_of(self, lines: np.ndarray) -> np.ndarray:
        return np.searchsorted([part.lines_before for part in self.parts[1:]], lines)

    def refuse(self, bad: ArrayLike, column: str, problem: str) -> None:
        """If any row is `bad`, raises an error with the file, line and value of the first, followed by `problem`."""
        if not np.asarray(bad).any():
            return
        rows = np.flatnonzero(np.asarray(bad))
        first = rows[self.lines[rows].argmin()]
        value = self[column].iloc[first][:60]
        message = f"{self.where(first)}: {value!r} in column {column!r} {problem}"
        if len(rows) > 1:
            message += f" ({len(rows):,} rows are like this.)"
        raise InputError(message)


def typed_numbers_among(values: Iterable[object]) -> frozenset[str]:
    """For `Table.typed_numbers`: only those whose point could pass for a thousands separator."""
    texts = (str(value) for value in values if isinstance(value, float | np.floating))
    return frozenset(text for text in texts if text[-4:-3] == ".")


def _as_text(cells: Cells, column: str) -> pd.Series:
    values = cells.arrays[column]
    if values.type != pa.large_string():
        cells = Cells({column: _spelled_out(values)}, cells.index)
    return cells.series(column)


def _spelled_out(values: ArrowColumn) -> ArrowColumn:
    text = values if values.type == pa.large_string() else values.cast(pa.large_string())
    return text.fill_null("") if text.null_count else text


def fold(text: str) -> str:
    """Equal for spellings that differ only in letter case, width, or spaces against underscores."""
    caseless = unicodedata.normalize("NFKC", text).casefold()
    return " ".join(caseless.replace("_", " ").split())


def words(header: str) -> list[str]:
    """The words of a column's name: `fromNodeId`, `from_node_id` and `From Node ID` all give from, node and id."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", header)
    return re.findall(r"[^\W\d_]+", fold(spaced))
