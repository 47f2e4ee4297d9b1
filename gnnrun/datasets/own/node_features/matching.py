"""Which entry of a mapping, or which row of a matrix, belongs to each node."""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse

from gnnrun.data.features.blocks import Matrix
from gnnrun.data.leaks.hashing import row_hashes, sparse_row_codes
from gnnrun.datasets.own.node_features.sources import ById, ByRow
from gnnrun.datasets.own.nodes.index import ROW_NUMBER, NodeIndex
from gnnrun.errors import InputError, counted, listing
from gnnrun.tables import cells

RowsBy = Literal["auto", "file", "id"]
"""Whether a matrix's rows follow the rows of the table of nodes, or the ids count them."""


class Match(NamedTuple):
    rows: np.ndarray
    """For each node, its place in the source, or -1."""
    notes: list[str]


def nodes_named_by(source: ById | ByRow) -> list[str]:
    """Without a table of nodes, these are nodes even if no edge names them.

    A matrix's rows count from 0 or from 1. The edges must settle which, so only the ids of both ways are named.
    """
    if isinstance(source, ById):
        return [key for key in source.entries if key]
    return [str(number) for number in range(1, source.matrix.shape[0])]


def content_codes(matrix: Matrix) -> np.ndarray:
    """A number for each row that depends only on what it holds, by which rows without ids can be sorted."""
    return (
        sparse_row_codes(matrix) if sparse.issparse(matrix) else np.unique(row_hashes(matrix), return_inverse=True)[1]
    )


def match_ids(source: ById, index: NodeIndex, described: np.ndarray) -> Match:
    """`described` are the nodes that the other files name."""
    _require_ids(source, index)
    keys = pd.Series(list(source.entries), dtype="str")
    rows = cells.positions_of(index.ids, keys)
    lacking = index.ids[rows < 0]
    num_matched = np.count_nonzero(rows[described] >= 0)
    if num_matched < min(len(keys), len(described)) / 2:
        unmatched = np.setdiff1d(np.arange(len(keys)), rows[described])
        raise InputError(
            f"The keys of {source.name}, such as {keys[unmatched[0]]!r}, are mostly not the ids in {index.table.name}, "
            f"such as {lacking.iloc[0]!r}. Spell them alike, or name the column of ids with dataset.id."
        )

    notes = []
    if len(lacking):
        notes.append(f"{source.name} has nothing for {counted(len(lacking), 'node')}: {listing(lacking, 4)}.")
    unused = keys[np.setdiff1d(np.arange(len(keys)), rows)]
    if len(unused):
        notes.append(
            f"Not used from {source.name}: {counted(len(unused), 'key')} of no node, such as {unused.iloc[0]}."
        )
    return Match(rows, notes)


def match_rows(source: ByRow, index: NodeIndex, rows_by: RowsBy) -> Match:
    if rows_by == "id" or not index.is_listed:
        return _by_counting_ids(source, index)
    num_rows = source.matrix.shape[0]
    table_name = index.table.name
    if num_rows != len(index):
        raise InputError(
            f"{source.name} has {counted(num_rows, 'row')}, and {table_name} has {counted(len(index), 'node')}. "
            f"{_why_they_differ(source, index)}"
        )
    note = f"The rows of {source.name} are taken to be those of {table_name}, from the top."
    by_id = _counted_rows(index.ids, num_rows)
    if rows_by == "auto" and by_id is not None and not np.array_equal(by_id, index.file_rows):
        note += " Its ids count in another order. If they number the rows, add dataset.node_features_by=id."
    return Match(index.file_rows, [note])


def _require_ids(source: ById, index: NodeIndex) -> None:
    table_name = index.table.name
    if not index.ids.is_unique:
        raise InputError(
            f"Ids repeat between the graphs of {table_name}, so the keys of {source.name} cannot tell the nodes apart. "
            "Give each node an id of its own, or give an array with a row for each row."
        )
    if index.id_column == ROW_NUMBER and "0" in source.entries:
        raise InputError(
            f"{table_name} has no ids, so its rows count from 1, and {source.name} has the key '0'. Give the table a "
            "column of ids, or give an array with a row for each row."
        )


def _why_they_differ(source: ByRow, index: NodeIndex) -> str:
    num_rows, num_columns = source.matrix.shape
    if num_columns == len(index):
        return "Transpose it, so that it has a row for each node."
    lines = index.table.lines
    if num_rows > len(index) and np.ptp(lines) >= len(lines):
        return "Empty rows and comments are not nodes. Delete them from the table, and their rows from the array."
    return "Give it one row for each node, in the table's order. A header or a row of totals is no node."


def _by_counting_ids(source: ByRow, index: NodeIndex) -> Match:
    num_rows = source.matrix.shape[0]
    rows = _counted_rows(index.ids, num_rows)
    if rows is None:
        fix = (
            "Leave dataset.node_features_by out" if index.is_listed else "List the nodes in dataset.nodes, in its order"
        )
        raise InputError(
            f"The ids in {index.table.name} do not tell which row of {source.name} is whose. For that they must be "
            f"whole numbers from 0 to {num_rows - 1}, with a 0, or from 1 to {num_rows}, with a {num_rows}. {fix}, or "
            "give a JSON mapping."
        )
    first_id = int(index.ids.iloc[0]) - rows[0]
    return Match(rows, [f"The rows of {source.name} are taken to be the nodes {first_id}, {first_id + 1} and so on."])


def _counted_rows(ids: pd.Series, num_rows: int) -> np.ndarray | None:
    """The row that each id stands for, if they surely count the rows from 0 or from 1."""
    if not ids.str.fullmatch(r"0|[1-9][0-9]{0,17}").all() or not ids.is_unique:
        return None
    numbers = ids.astype("int64").to_numpy()
    if numbers.min() == 0 and numbers.max() < num_rows:
        return numbers
    if numbers.min() > 0 and numbers.max() == num_rows:
        return numbers - 1
    return None
