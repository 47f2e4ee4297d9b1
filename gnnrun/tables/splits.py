"""Columns of a table as a split."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from gnnrun.data.records import PARTS, Parts
from gnnrun.errors import listing
from gnnrun.tables import cells
from gnnrun.tables.table import Column, Table, fold, words

NO_COLUMN = "none"
USUAL_SPLITS = ("split", "set", "subset")
PART_NAMES = {
    **dict.fromkeys(("train", "training"), 0),
    **dict.fromkeys(("val", "valid", "validation", "validate", "dev"), 1),
    **dict.fromkeys(("test", "testing", "holdout", "hold-out", "held out", "heldout"), 2),
}
PLAIN_NAMES = ("train", "training", "val", "valid", "validation", "dev", "test", "testing")
NO_PART = -1
NO_PART_NAMES = ("none", "unlabeled", "unlabelled", "unused", "-")
YES, NO = ("1", "1.0", "true", "yes"), ("0", "0.0", "false", "no", "")


class SplitColumns(NamedTuple):
    """`codes` has, for each split that the table holds, each row's part: 0, 1, 2, or −1 for none."""

    codes: list[np.ndarray]
    columns: list[str]
    notes: list[str]

    def parts(self) -> tuple[Parts, ...]:
        return tuple(map(parts_of, self.codes))


NO_SPLIT = SplitColumns([], [], [])


def parts_of(codes: np.ndarray) -> Parts:
    return Parts(*(np.flatnonzero(codes == index) for index in range(len(PARTS))))


def earliest_parts(codes: np.ndarray, merged: np.ndarray) -> np.ndarray:
    """The part of each merged item: the earliest among its rows, so that nothing is tested after being trained on."""
    earliest = np.full(merged.max(initial=-1) + 1, len(PARTS))
    np.minimum.at(earliest, merged, np.where(codes == NO_PART, len(PARTS), codes))
    return np.where(earliest == len(PARTS), NO_PART, earliest)


def find_split(
    table: Table, named: Column | None, taken: Collection[str | None], option: str = "dataset.split"
) -> SplitColumns:
    """The column that is `named`, or else every column that holds train and test, or else a set of mask columns.

    `taken` are columns that serve another purpose.
    """
    if named == NO_COLUMN and table.find(NO_COLUMN) is None:
        usual = table.find(*USUAL_SPLITS)
        if usual is None or usual in taken or not set(table[usual].str.lower().unique()) <= {*PLAIN_NAMES, ""}:
            return NO_SPLIT
        return SplitColumns([], [usual], [f"Left out {usual}, which holds a split."])
    if named is not None:
        column = table.column(named, option)
        if masks := _mask_columns(table, [column]):
            return SplitColumns([_mask_codes(table, masks)], [column], [])
        return SplitColumns([_part_codes(table, column, option)], [column], [])
    free = sorted((column for column in table.columns if column not in taken), key=cells.natural)
    columns = [column for column in free if _holds_a_split(table, column)]
    codes = [_part_codes(table, column, option) for column in columns]
    if not columns and (masks := _mask_columns(table, free)):
        columns, codes = list(masks.values()), [_mask_codes(table, masks)]
    notes = [f"{table.path.name} has a split of its own, in: {listing(columns, 4)}."] if columns else []
    return SplitColumns(codes, columns, notes)


def _holds_a_split(table: Table, column: str) -> bool:
    """Most of its values are parts, so a column of vehicles that has `train` among them is none."""
    text = table[column]
    if fold(column) == "split" and 1 < text.nunique() <= 4:  # Whatever it holds, it is no feature.
        return True
    sample = text.iloc[:: 1 + len(text) // 300]
    if not sample.str.lower().isin(PART_NAMES).any():
        return False
    counts = text[~cells.blank(table.with_numbers_kept(), column)].value_counts()
    parts = counts.index.map(lambda value: PART_NAMES.get(fold(value), NO_PART)).to_numpy()
    strays = counts[(parts == NO_PART) & ~counts.index.str.lower().isin(NO_PART_NAMES)].sum()
    called_a_split = bool({*USUAL_SPLITS, "part", "partition", "fold"}.intersection(words(column)))
    has_two_parts = len(set(parts) - {NO_PART}) > 1
    return has_two_parts and (called_a_split or strays <= 0.1 * counts.sum())


def _part_codes(table: Table, column: str, option: str) -> np.ndarray:
    text = table[column]
    codes = text.map({value: PART_NAMES.get(fold(value), NO_PART) for value in text.unique()}).to_numpy(dtype=int)
    in_none = cells.blank(table, column) | text.str.lower().isin(NO_PART_NAMES).to_numpy()
    problem = f"is not train, val or test. Correct it, leave it blank, or add {option}={NO_COLUMN}."
    table.refuse((codes == NO_PART) & ~in_none, column, problem)
    return codes


def _mask_columns(table: Table, columns: list[str]) -> dict[int, str]:
    """Columns of yes and no such as `train_mask` or `is_test`, by part. Without such a word, `train` and `test` could
    be features, and are masks only if each row is in exactly one."""
    masks, are_marked = {}, True
    for column in columns:
        name = [word for word in words(column) if word not in ("mask", "is", "in")]
        if len(name) == 1 and name[0] in PART_NAMES and table[column].str.lower().isin(YES + NO).all():
            masks[PART_NAMES[name[0]]] = column
            are_marked &= len(words(column)) > 1
    if not {0, 2}.intersection(masks):
        return {}
    parts_of_row = sum(table[column].str.lower().isin(YES).to_numpy(dtype=int) for column in masks.values())
    return masks if are_marked or (len(masks) > 1 and np.all(parts_of_row == 1)) else {}


def _mask_codes(table: Table, masks: dict[int, str]) -> np.ndarray:
    codes = np.full(len(table), NO_PART)
    for part, column in masks.items():
        inside = table[column].str.lower().isin(YES).to_numpy()
        problem = f"puts the row in a second part. Keep it in one, or add dataset.split={NO_COLUMN}."
        table.refuse(inside & (codes != NO_PART), column, problem)
        codes[inside] = part
    for part in {0, 2} - set(masks):  # With `is_test` alone, the other rows train.
        codes[codes == NO_PART] = part
    return codes
