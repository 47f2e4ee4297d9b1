"""Judging whether a column holds numbers, dates or categories, or nothing that a model could learn from."""

import enum
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from gnnrun.errors import InputError, listing
from gnnrun.tables import cells
from gnnrun.tables.table import Table, fold

ColumnKind = Literal["number", "date", "category"]

ID_NAME = re.compile(r"(^|[ .-])(id|idx|index|key|uid|uuid|guid)$|^column \d+$|^unnamed: \d+$")


class LeftOut(enum.Enum):
    """Why a column is not used, in the words of the note that says so."""

    EMPTY = "no values"
    SECOND_ID = "a second id (name it in dataset.features to use it)"
    NAME = "a name or an id, with a different text in most rows"
    LABEL_COPY = "a copy of the label"


@dataclass(frozen=True, eq=False)
class ColumnKinds:
    verdicts: dict[str, ColumnKind | LeftOut]
    """For each column, in the order in which they were given."""
    numbers: dict[str, np.ndarray]
    """The values of the columns of numbers, which had to be read to judge them."""

    @property
    def used(self) -> dict[str, ColumnKind]:
        """In the order of their names, so that the order of the columns in the file changes nothing."""
        by_name = sorted(self.verdicts.items(), key=lambda item: cells.natural(item[0]))
        return {column: verdict for column, verdict in by_name if not isinstance(verdict, LeftOut)}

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
    table: Table, columns: list[str], are_named: bool, categorical: Collection[str] | None = None
) -> ColumnKinds:
    """`are_named` says that the user chose these columns, so none is left out in silence for looking like an id.

    `categorical` are the columns that `dataset.categorical` names, or None where that option does not apply.
    """
    verdicts: dict[str, ColumnKind | LeftOut] = {}
    numbers = {}
    for column in columns:
        num_filled = int((~cells.blank(table, column)).sum())
        if not num_filled:
            verdicts[column] = LeftOut.EMPTY
            continue
        if categorical is not None and column in categorical:
            verdicts[column] = "category"
            continue
        values = _numbers_if_mostly(table, column, num_filled, may_be_codes=categorical is not None)
        if values is None:
            verdicts[column] = _judge_text(table, column, num_filled, are_named)
            continue
        verdicts[column] = _judge_numbers(column, values, are_named)
        if verdicts[column] == "number":
            numbers[column] = values
    return ColumnKinds(verdicts, numbers)


def _numbers_if_mostly(table: Table, column: str, num_filled: int, may_be_codes: bool) -> np.ndarray | None:
    """The column's numbers, or None if most of it is something else. A few such cells are faults."""
    values, bad = cells.try_numbers(table, column)
    if bad.any() and np.count_nonzero(~np.isnan(values)) <= num_filled / 2:
        return None
    fix = f"Correct it, or add dataset.categorical={column}." if may_be_codes else "Correct it."
    table.refuse(bad, column, f"is not a finite number, unlike the rest. {fix}")
    return values


def _judge_numbers(column: str, values: np.ndarray, is_named: bool) -> ColumnKind | LeftOut:
    known = values[~np.isnan(values)]
    if not len(known):
        return LeftOut.EMPTY
    if not is_named and _is_second_id(column, known):
        return LeftOut.SECOND_ID
    return "number"


def _judge_text(table: Table, column: str, num_filled: int, is_named: bool) -> ColumnKind | LeftOut:
    if cells.looks_like_dates(table, column):
        return "date"
    num_distinct = table[column].nunique()
    mostly_differs = num_distinct > max(num_filled / 2, 10)
    if mostly_differs and is_named:
        raise InputError(
            f"{table.name}: {column!r} is a name or an id, with {num_distinct:,} different texts. Take it out of "
            "dataset.features."
        )
    never_repeats = num_distinct == num_filled >= 4
    if not is_named and (mostly_differs or never_repeats):
        return LeftOut.NAME
    return "category"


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
