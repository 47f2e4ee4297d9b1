"""Columns of a table that say which rows are for training, validation and testing."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np

from gnnrun.data.records import PARTS, Parts
from gnnrun.errors import listing
from gnnrun.tables import cells
from gnnrun.tables.spelling import Column
from gnnrun.tables.table import Table, fold, words

NO_COLUMN = "none"
"""As the value of an option that names a column: do not look for one."""

TRAIN, VAL, TEST = range(len(PARTS))
NO_PART = -1
PART_NAMES = {
    **dict.fromkeys(("train", "training"), TRAIN),
    **dict.fromkeys(("val", "valid", "validation", "validate", "dev"), VAL),
    **dict.fromkeys(("test", "testing", "holdout", "hold-out", "held out", "heldout"), TEST),
}
PLAIN_PART_NAMES = ("train", "training", "val", "valid", "validation", "dev", "test", "testing")
NO_PART_NAMES = ("none", "unlabeled", "unlabelled", "unused", "-")

USUAL_SPLITS = ("split", "set", "subset")
SPLIT_WORDS = frozenset({*USUAL_SPLITS, "part", "partition", "fold"})
MASK_WORDS = ("mask", "is", "in")
YES = ("1", "1.0", "true", "yes")
NO = ("0", "0.0", "false", "no", "")
SAMPLED_ROWS = 300


class SplitColumns(NamedTuple):
    codes: list[np.ndarray]
    """For each split that the table holds, each row's part: `TRAIN`, `VAL`, `TEST` or `NO_PART`."""
    columns: list[str]
    notes: list[str]

    def parts(self) -> tuple[Parts, ...]:
        return tuple(parts_of(codes) for codes in self.codes)


NO_SPLIT = SplitColumns(codes=[], columns=[], notes=[])


def parts_of(codes: np.ndarray) -> Parts:
    return Parts(
        train=np.flatnonzero(codes == TRAIN), val=np.flatnonzero(codes == VAL), test=np.flatnonzero(codes == TEST)
    )


def earliest_parts(codes: np.ndarray, merged: np.ndarray) -> np.ndarray:
    """The part of each item, where row i became the item `merged[i]`.

    It is the earliest part among the item's rows, so that nothing is tested after being trained on.
    """
    after_all_parts = len(PARTS)
    earliest = np.full(merged.max(initial=-1) + 1, after_all_parts)
    np.minimum.at(earliest, merged, np.where(codes == NO_PART, after_all_parts, codes))
    return np.where(earliest == after_all_parts, NO_PART, earliest)


def find_split(
    table: Table, named: Column | None, taken: Collection[str | None], option: str = "dataset.split"
) -> SplitColumns:
    """The column that is `named`, or else every column that holds train and test, or else a set of mask columns.

    `taken` are columns that serve another purpose, and `option` is the one that gave `named`.
    """
    if named == NO_COLUMN and table.find(NO_COLUMN) is None:
        return _leave_out_split(table, taken)
    if named is not None:
        column = table.column(named, option)
        masks = _find_masks(table, [column])
        codes = _codes_of_masks(table, masks) if masks else _codes_of_names(table, column, option)
        return SplitColumns([codes], [column], notes=[])

    free = sorted((column for column in table.columns if column not in taken), key=cells.natural)
    columns = [column for column in free if _holds_a_split(table, column)]
    if columns:
        return _own_split(table, [_codes_of_names(table, column, option) for column in columns], columns)
    masks = _find_masks(table, free)
    if masks:
        return _own_split(table, [_codes_of_masks(table, masks)], list(masks.values()))
    return NO_SPLIT


def _own_split(table: Table, codes: list[np.ndarray], columns: list[str]) -> SplitColumns:
    return SplitColumns(codes, columns, [f"{table.name} has a split of its own, in: {listing(columns, 4)}."])


def _leave_out_split(table: Table, taken: Collection[str | None]) -> SplitColumns:
    """A split that the user does not want must not become a feature either."""
    column = table.find(*USUAL_SPLITS)
    if column is None or column in taken:
        return NO_SPLIT
    if not table[column].str.lower().isin([*PLAIN_PART_NAMES, ""]).all():
        return NO_SPLIT
    return SplitColumns(codes=[], columns=[column], notes=[f"Left out {column}, which holds a split."])


def _holds_a_split(table: Table, column: str) -> bool:
    """Most of its values are parts, so a column of vehicles that has `train` among them is none."""
    if fold(column) == "split" and 1 < table[column].nunique() <= 4:  # Whatever it holds, it is no feature.
        return True
    sample = table.sample(column, slice(None, None, 1 + len(table) // SAMPLED_ROWS))
    if not sample.str.lower().isin(PART_NAMES).any():
        return False

    counts = table.sample(column, ~cells.blank(table.with_numbers_kept(), column)).value_counts()
    parts = counts.index.map(_part_of).to_numpy()
    if len(set(parts) - {NO_PART}) < 2:
        return False
    is_stray = (parts == NO_PART) & ~counts.index.str.lower().isin(NO_PART_NAMES)
    is_called_a_split = not SPLIT_WORDS.isdisjoint(words(column))
    return is_called_a_split or counts[is_stray].sum() <= 0.1 * counts.sum()


def _part_of(name: str) -> int:
    return PART_NAMES.get(fold(name), NO_PART)


def _codes_of_names(table: Table, column: str, option: str) -> np.ndarray:
    text = table[column]
    codes = text.map({name: _part_of(name) for name in text.unique()}).to_numpy(dtype=int)
    is_in_none = cells.blank(table, column) | text.str.lower().isin(NO_PART_NAMES).to_numpy()
    can_be_ignored = option.startswith("dataset.")  # A split's own file is of no use without it.
    fix = (
        f"Correct it, leave it blank, or add {option}={NO_COLUMN}"
        if can_be_ignored
        else "Correct it, or leave it blank"
    )
    problem = f"is not train, val or test. {fix}."
    table.refuse((codes == NO_PART) & ~is_in_none, column, problem)
    return codes


def _find_masks(table: Table, columns: list[str]) -> dict[int, str]:
    """Columns of yes and no such as `train_mask` or `is_test`, by part.

    Without a word such as `mask`, `train` and `test` could be features, and are masks only if each row is in just one.
    """
    masks = {}
    are_called_masks = True
    for column in columns:
        name = [word for word in words(column) if word not in MASK_WORDS]
        if len(name) == 1 and name[0] in PART_NAMES and table[column].str.lower().isin(YES + NO).all():
            masks[PART_NAMES[name[0]]] = column
            if words(column) == name:
                are_called_masks = False
    if TRAIN not in masks and TEST not in masks:
        return {}
    if are_called_masks:
        return masks
    parts_per_row = np.sum([_says_yes(table, column) for column in masks.values()], axis=0)
    return masks if len(masks) > 1 and (parts_per_row == 1).all() else {}


def _codes_of_masks(table: Table, masks: dict[int, str]) -> np.ndarray:
    codes = np.full(len(table), NO_PART)
    for part, column in masks.items():
        is_in_part = _says_yes(table, column)
        problem = f"puts the row in a second part. Keep it in one, or add dataset.split={NO_COLUMN}."
        table.refuse(is_in_part & (codes != NO_PART), column, problem)
        codes[is_in_part] = part
    for part in (TRAIN, TEST):
        if part not in masks:  # With `is_test` alone, the other rows train.
            codes[codes == NO_PART] = part
    return codes


def _says_yes(table: Table, column: str) -> np.ndarray:
    return table[column].str.lower().isin(YES).to_numpy()
