"""Judging whether a column holds numbers, dates, categories, tags or text, or nothing that a model could learn from."""

import enum
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from gnnrun.errors import InputError, listing
from gnnrun.tables import cells
from gnnrun.tables.columns.reader import ColumnReader
from gnnrun.tables.columns.terms import TermKind
from gnnrun.tables.spelling import Column, is_position
from gnnrun.tables.table import Table, fold

ColumnKind = Literal["number", "date", "category", "tags", "text"]
Preprocessing = Literal["auto", "plain"]

MOST_CATEGORIES = 100
ID_NAME = re.compile(r"(^|[ .-])(id|idx|index|key|uid|uuid|guid)$|^column \d+$|^unnamed: \d+$")


class LeftOut(enum.Enum):
    """Why a column is not used, in the words of the note that says so."""

    EMPTY = "no values"
    SECOND_ID = "a second id (name it in dataset.features to use it)"
    NAME = "a name or an id, with a different text in most rows (dataset.text would use its words)"
    LABEL_COPY = "a copy of the label"


@dataclass(frozen=True)
class ColumnHints:
    """`dataset.text`, `dataset.tags` and `dataset.preprocessing`. They may name another table's columns."""

    text: Sequence[Column] = ()
    tags: Sequence[Column] = ()
    is_plain: bool = False
    """If so, no column is taken for tags or text unless it is named, and there are no quantiles, cycles or flags."""

    def by_name(self) -> "ColumnHints":
        """For the edges, since a position counts among the columns of the nodes."""
        text, tags = ([name for name in names if not is_position(name)] for names in (self.text, self.tags))
        return replace(self, text=text, tags=tags)


PLAIN = ColumnHints(is_plain=True)


@dataclass(frozen=True, eq=False)
class ColumnKinds:
    verdicts: dict[str, ColumnKind | LeftOut]
    """For each column, in the order in which they were given."""
    separators: dict[str, str]
    """For each column of tags."""
    is_plain: bool
    reader: ColumnReader
    """It has the columns of numbers already, which had to be read to judge them."""

    @property
    def used(self) -> dict[str, ColumnKind]:
        """In the order of their names, so that the order of the columns in the file changes nothing."""
        by_name = sorted(self.verdicts.items(), key=lambda item: cells.natural(item[0]))
        return {column: verdict for column, verdict in by_name if not isinstance(verdict, LeftOut)}

    @property
    def with_terms(self) -> dict[str, TermKind]:
        """The columns of tags and of text among the `used` ones."""
        return {column: kind for column, kind in self.used.items() if kind in ("tags", "text")}

    def without(self, columns: list[str], reason: LeftOut) -> "ColumnKinds":
        return replace(self, verdicts=self.verdicts | dict.fromkeys(columns, reason))

    def notes(self, unsaid: Collection[LeftOut] = ()) -> list[str]:
        """A note for each reason to leave columns out, except for the `unsaid` ones."""
        columns_by_reason: dict[LeftOut, list[str]] = {}
        for column, verdict in self.verdicts.items():
            if isinstance(verdict, LeftOut) and verdict not in unsaid:
                columns_by_reason.setdefault(verdict, []).append(column)
        return [f"Left out {listing(columns, 8)}: {reason.value}." for reason, columns in columns_by_reason.items()]


def judge_columns(
    table: Table,
    columns: list[str],
    are_named: bool,
    categorical: Collection[str] | None = None,
    hints: ColumnHints = PLAIN,
) -> ColumnKinds:
    """`are_named` says that the user chose these columns, so none is left out in silence for looking like an id.

    `categorical` are the columns that `dataset.categorical` names, or None where that option does not apply.
    """
    judge = _Judge(table, are_named, categorical, hints)
    verdicts = {column: judge.verdict(column) for column in columns}
    reader = ColumnReader(table.select(columns), judge.numbers)
    return ColumnKinds(verdicts, judge.separators, hints.is_plain, reader)


class _Judge:
    """Keeps what it has to read or to work out on the way to a verdict."""

    def __init__(self, table: Table, are_named: bool, categorical: Collection[str] | None, hints: ColumnHints) -> None:
        self.table = table
        self.are_named = are_named
        self.categorical = categorical
        self.is_plain = hints.is_plain
        self.text = table.find_each(hints.text)
        self.tags = table.find_each(hints.tags)
        self.numbers: dict[str, np.ndarray] = {}
        self.separators: dict[str, str] = {}

    def verdict(self, column: str) -> ColumnKind | LeftOut:
        filled_rows = np.flatnonzero(~cells.blank(self.table, column))
        if not len(filled_rows):
            return LeftOut.EMPTY
        if self.categorical is not None and column in self.categorical:
            return "category"
        if column in self.text:
            return "text"
        if column in self.tags:
            self.separators[column] = cells.likeliest_separator(self.table, column)
            return "tags"
        values = self._numbers_if_mostly(column, filled_rows)
        if values is None:
            return self._judge_text(column, len(filled_rows))
        self.numbers[column] = values
        return _judge_numbers(column, values, self.are_named)

    def _numbers_if_mostly(self, column: str, filled_rows: np.ndarray) -> np.ndarray | None:
        """The column's numbers, or None if most of it is something else. A few such cells are faults."""
        table = self.table
        if cells.is_mostly_words(table, column, filled_rows):
            return None
        values, bad = cells.try_numbers(table, column)
        if not bad.any():
            return values
        if np.count_nonzero(~np.isnan(values)) <= len(filled_rows) / 2:
            return None
        # Most rows may have a single tag that is a number. With commas, though, the others could be slips.
        if not self.is_plain and cells.tag_separator(table.take(bad), column) in ("|", ";"):
            return None
        fix = "Correct it." if self.categorical is None else f"Correct it, or add dataset.categorical={column}."
        if not self.is_plain and table.sample(column, bad).str.contains("[|;,]").any():
            fix += f" For lists of tags, add dataset.tags={column}."
        table.refuse(bad, column, f"is not a finite number, unlike the rest. {fix}")
        return values

    def _judge_text(self, column: str, num_filled: int) -> ColumnKind | LeftOut:
        table = self.table
        if cells.looks_like_dates(table, column):
            return "date"
        separator = None if self.is_plain else cells.tag_separator(table, column)
        if separator is not None:
            self.separators[column] = separator
            return "tags"

        num_distinct = table[column].nunique()
        mostly_differs = num_distinct > max(num_filled / 2, 10)
        never_repeats = num_distinct == num_filled >= 4
        are_too_many_categories = mostly_differs or never_repeats or num_distinct > MOST_CATEGORIES
        if are_too_many_categories and not self.is_plain and cells.looks_like_text(table, column):
            return "text"
        if mostly_differs and self.are_named:
            raise InputError(
                f"{table.name}: {column!r} is a name or an id, with {num_distinct:,} different texts. Take it out of "
                f"dataset.features, or add dataset.text={column} to use its words."
            )
        if not self.are_named and (mostly_differs or never_repeats):
            return LeftOut.NAME
        return "category"


def _judge_numbers(column: str, values: np.ndarray, is_named: bool) -> ColumnKind | LeftOut:
    known = values[~np.isnan(values)]
    if not len(known):
        return LeftOut.EMPTY
    if not is_named and _is_second_id(column, known):
        return LeftOut.SECOND_ID
    return "number"


def _is_second_id(column: str, values: np.ndarray) -> bool:
    """Whole numbers that hardly repeat, and are named like an id or count the rows."""
    span = values.max() - values.min()
    if len(values) < 3 or (values[:100] % 1).any() or span < 0.9 * len(values) - 1:
        return False
    num_distinct = len(np.unique(values))
    counts_rows = num_distinct == len(values) >= 20 and span == len(values) - 1
    spaced_name = re.sub(r"(?<=[a-z])(Id|ID)$", " id", column)
    is_named_like_an_id = ID_NAME.search(fold(spaced_name)) is not None
    return counts_rows or (is_named_like_an_id and num_distinct > 0.9 * len(values))
