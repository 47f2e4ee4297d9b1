"""A table that names each item's part or its fold, or its part in each fold."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from gnnrun.data.records import Parts
from gnnrun.datasets.split_files.placing import KnownIds, in_data_order, place
from gnnrun.errors import InputError, counted, listing
from gnnrun.tables import cells
from gnnrun.tables.files import read_table
from gnnrun.tables.spelling import Column, Spelling
from gnnrun.tables.splits import NO_PART, TEST, TRAIN, SplitColumns, find_split, parts_of
from gnnrun.tables.table import Table

USUAL_IDS = ("id", "node", "node_id", "graph", "graph_id", "smiles")
USUAL_FOLDS = ("fold", "test_fold", "kfold")
NEVER_TESTED = -1
"""The fold of an item that always trains, as in scikit-learn's `PredefinedSplit`."""


def read_parts_table(
    path: Path, ids: np.ndarray, rows: np.ndarray, id_name: Column | None, column: Column | None
) -> tuple[tuple[Parts, ...], list[str]]:
    """The table's splits, and notes. `rows` are the items in the order of the data's file."""
    table = read_table(path, Spelling(), [id_name, column, *USUAL_IDS, "split", *USUAL_FOLDS])
    id_column = table.chosen(id_name, "split.id", *USUAL_IDS)
    folds = table.find(*USUAL_FOLDS)
    if column is not None and table.find(column) == folds and _lists_each_fold(table, folds, id_column):
        column = None  # It names the folds, and the parts are in another.
    found = _find_parts(table, column, id_column)
    others = [name for name in table.columns if name not in found.columns]
    if id_column is None and not others:
        return _by_position(table, found, rows)
    if id_column is None:
        id_column = next((name for name in others if name != folds), others[0])

    known = KnownIds(ids)
    entries = known.find(cells.ids(table, id_column))
    problem = f"is no id in the data, whose ids are such as {listing(known.names[:3])}. Correct it, or set split.id."
    table.refuse(entries < 0, id_column, problem)
    note = f"{table.name} gives the split, by the ids in {id_column} and the parts in {listing(found.columns, 4)}"
    codes_by_source = [(table.name, codes) for codes in found.codes]
    if folds is not None and folds not in found.columns and _lists_each_fold(table, folds, id_column):
        codes_by_source = _by_fold(table, folds, found)
        note += f", for each {folds}"
    placed = [place(entries, codes, known.names, source) for source, codes in codes_by_source]
    return tuple(parts_of(codes[known.of_items]) for codes in placed), [*table.notes, f"{note}."]


def _lists_each_fold(table: Table, folds: str | None, id_column: str | None) -> bool:
    """Whether most rows are of an item that other folds have too. A few may be just because the data repeats an id."""
    if folds is None or id_column is None:
        return False
    return bool((table[folds].groupby(table[id_column]).transform("nunique") > 1).mean() > 0.5)


def _by_fold(table: Table, folds: str, found: SplitColumns) -> list[tuple[str, np.ndarray]]:
    """What messages call each fold, and the parts that its rows name. A row without a fold counts in all."""
    labels = table[folds].mask(cells.blank(table, folds))
    if _holds_numbers(table, folds):
        labels = pd.Series(_fold_numbers(table, folds)).map("{:.0f}".format, na_action="ignore")
    return [
        (f"Fold {name} of {table.name}", np.where(labels.isna() | (labels == name), codes, NO_PART))
        for codes in found.codes
        for name in sorted(labels.dropna().unique(), key=_by_number)
    ]


def _holds_numbers(table: Table, column: str) -> bool:
    """Whether most cells that are not blank do."""
    num_numbers = np.isfinite(cells.try_numbers(table, column)[0]).sum()
    return bool(2 * num_numbers >= (~cells.blank(table, column)).sum())


def _fold_numbers(table: Table, column: str) -> np.ndarray:
    """NaN for a blank."""
    numbers, _ = cells.try_numbers(table, column)
    is_a_fold = np.isfinite(numbers) & (numbers >= NEVER_TESTED) & (numbers == numbers.round())
    problem = f"is no fold number. Give a whole number from 0, or {NEVER_TESTED} for an item that is never tested."
    table.refuse(~is_a_fold & ~cells.blank(table, column), column, problem)
    return numbers


def _by_number(name: str) -> tuple[list[int], str]:
    """A key that puts `fold_2` before `fold_10`."""
    return [int(digits) for digits in re.findall(r"\d+", name)], name


def _find_parts(table: Table, named: Column | None, id_column: str | None) -> SplitColumns:
    folds = table.find(*USUAL_FOLDS) if named is None else table.column(named, "split.column")
    has_folds = folds is not None and _holds_numbers(table, folds)
    if named is None or not has_folds:
        found = find_split(table, named, [id_column], "split.column")
        if found.codes:
            return found
    if folds is not None and has_folds:
        return _cross_validation(table, folds)
    raise InputError(
        f"{table.name} has no column of train, val and test, and no numbers in one called fold. Name it with "
        f"split.column. Its columns are: {listing(table.columns)}."
    )


def _cross_validation(table: Table, column: str) -> SplitColumns:
    """The rows with each number are tested on once, while the others train."""
    folds = _fold_numbers(table, column)
    is_in_none = np.isnan(folds)
    numbers = np.unique(folds[~is_in_none])
    if len(numbers) < 2:
        raise InputError(f"{table.name}: the column {column!r} needs two or more different fold numbers.")
    tested = numbers[numbers != NEVER_TESTED]
    codes = [np.where(is_in_none, NO_PART, np.where(folds == fold, TEST, TRAIN)) for fold in tested]
    return SplitColumns(codes, [column], notes=[])


def _by_position(table: Table, found: SplitColumns, rows: np.ndarray) -> tuple[tuple[Parts, ...], list[str]]:
    if len(table) != len(rows):
        raise InputError(
            f"{table.name} has no ids and {counted(len(table), 'row')}, but the data has {counted(len(rows), 'item')}. "
            "Add a column of ids."
        )
    note = f"{table.name} has no ids, so its rows stand for those of the data, in order."
    return tuple(in_data_order(codes, rows) for codes in found.codes), [*table.notes, note]
