"""A table with a row for each item, which names its part or its fold."""

from pathlib import Path

import numpy as np

from gnnrun.data.records import Parts
from gnnrun.datasets.split_files.placing import KnownIds, in_data_order, place
from gnnrun.errors import InputError, counted, listing
from gnnrun.tables import cells
from gnnrun.tables.files import read_table
from gnnrun.tables.spelling import Column, Spelling
from gnnrun.tables.splits import NO_PART, TEST, TRAIN, SplitColumns, find_split, parts_of
from gnnrun.tables.table import Table

USUAL_IDS = ("id", "node", "node_id", "graph", "graph_id", "smiles")


def read_parts_table(
    path: Path, ids: np.ndarray, rows: np.ndarray, id_name: Column | None, column: Column | None
) -> tuple[tuple[Parts, ...], list[str]]:
    """A split for each column of parts, and notes. `rows` are the items in the order of the data's file."""
    table = read_table(path, Spelling(), [id_name, column, *USUAL_IDS, "split", "fold"])
    id_column = table.chosen(id_name, "split.id", *USUAL_IDS)
    found = _find_parts(table, column, id_column)
    others = [name for name in table.columns if name not in found.columns]
    if id_column is None and not others:
        return _by_position(table, found, rows)
    if id_column is None:
        id_column = others[0]

    known = KnownIds(ids)
    entries = known.find(cells.ids(table, id_column))
    problem = f"is no id in the data, whose ids are such as {listing(known.names[:3])}. Correct it, or set split.id."
    table.refuse(entries < 0, id_column, problem)
    splits = tuple(parts_of(place(entries, codes, known.names, table.name)[known.of_items]) for codes in found.codes)
    note = f"{table.name} gives the split, by the ids in {id_column} and the parts in {listing(found.columns, 4)}."
    return splits, [*table.notes, note]


def _find_parts(table: Table, named: Column | None, id_column: str | None) -> SplitColumns:
    folds = table.find("fold") if named is None else table.column(named, "split.column")
    has_folds = folds is not None and bool(table[folds].str.fullmatch(r"(\d+(\.0+)?)?").all())
    if named is None or not has_folds:
        found = find_split(table, named, [id_column], "split.column")
        if found.codes:
            return found
    if folds is not None and has_folds:
        return _cross_validation(table, folds)
    raise InputError(
        f"{table.name} has no column of train, val and test, and none called fold. Name it with split.column. Its "
        f"columns are: {listing(table.columns)}."
    )


def _cross_validation(table: Table, column: str) -> SplitColumns:
    """The rows with each number are tested on once, while the others train."""
    folds, _ = cells.try_numbers(table, column)
    is_in_none = np.isnan(folds)
    codes = [
        np.where(is_in_none, NO_PART, np.where(folds == fold, TEST, TRAIN)) for fold in np.unique(folds[~is_in_none])
    ]
    if len(codes) < 2:
        raise InputError(f"{table.name}: the column {column!r} needs two or more different fold numbers.")
    return SplitColumns(codes, [column], notes=[])


def _by_position(table: Table, found: SplitColumns, rows: np.ndarray) -> tuple[tuple[Parts, ...], list[str]]:
    if len(table) != len(rows):
        raise InputError(
            f"{table.name} has no ids and {counted(len(table), 'row')}, but the data has {counted(len(rows), 'item')}. "
            "Add a column of ids."
        )
    note = f"{table.name} has no ids, so its rows stand for those of the data, in order."
    return tuple(in_data_order(codes, rows) for codes in found.codes), [*table.notes, note]
