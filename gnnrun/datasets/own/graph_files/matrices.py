"""Adjacency matrices: Matrix Market, through SciPy, and tables of numbers."""

import io
import re
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gnnrun.datasets.own.graph_files.edge_file import EdgeFile, text_table
from gnnrun.errors import InputError
from gnnrun.system.memory import require_memory
from gnnrun.tables import cells
from gnnrun.tables.formats.content import read_text, reading
from gnnrun.tables.spelling import Spelling
from gnnrun.tables.table import Table, fold

FEWEST_COLUMNS = 4
"""A table of edges often has three columns of numbers, and seldom more."""
BYTES_PER_NODE = 300


class Matrix(NamedTuple):
    """Entry (i, j) is the edge from `row_ids[i]` to `column_ids[j]`. Ids that differ are two sets of nodes."""

    entries: sparse.csr_array
    row_ids: np.ndarray
    column_ids: np.ndarray


class MatrixColumns(NamedTuple):
    """How a table's columns would form a matrix."""

    of_names: str | None
    """The column that names the rows."""
    of_entries: list[str]
    is_square: bool
    """Whether the rows and the columns are the same nodes. `of_entries` is then in the order of the rows."""


def is_matrix_market(start: str) -> bool:
    return start.lstrip().lower().startswith("%%matrixmarket")


def read_matrix_market(path: Path, spelling: Spelling, directed: bool | None) -> EdgeFile:
    from scipy.io import mminfo, mmread  # Slow to import, and most data needs none of it.

    with reading(path, "valid Matrix Market"):
        content = read_text(path, spelling.encoding).text.lstrip().encode() + b"\n"
        num_rows, num_columns, num_entries, _, entry_type, _ = mminfo(io.BytesIO(content))
        if entry_type == "complex" or num_entries > len(content) or not num_rows or not num_columns:
            raise InputError(f"{path.name} must hold real numbers, and as many of them as its line of sizes says.")
        require_memory(BYTES_PER_NODE * (num_rows + num_columns), f"Reading {path.name}", "Check its line of sizes.")
        entries = sparse.csr_array(mmread(io.BytesIO(content)))
    if not np.isfinite(entries.data).all():
        raise InputError(f"{path.name} has an entry that is not a finite number. Correct it.")
    matrix = Matrix(entries, row_ids=np.arange(1, num_rows + 1), column_ids=np.arange(1, num_columns + 1))
    return replace(_as_edges(matrix, path.name, spelling, directed), positional=num_rows == num_columns)


def could_be_a_matrix(table: Table, header_rows: int = 0) -> bool:
    """By its shape alone, of which `header_rows` rows may have been taken for the wrong thing."""
    is_nearly_square = abs(len(table) - len(table.columns)) <= 1 + header_rows
    return is_nearly_square or len(table.columns) > FEWEST_COLUMNS


def read_matrix_table(table: Table, directed: bool | None, is_declared: bool) -> EdgeFile | None:
    """The table's edges if it is an adjacency matrix, with or without names for its rows and columns.

    Unless the user has declared it a matrix, one that could also be a table of edges is refused.
    """
    if not len(table) or not (is_declared or could_be_a_matrix(table)):
        return None
    columns = _find_columns(table)
    # In a long table of edges, such as ids with an embedding, the start shows that it is no matrix.
    if not is_declared and len(table) > 20 * len(columns.of_entries) and _starts_with_ids(table):
        return None

    values, bad = _read_entries(table, columns.of_entries)
    names_rows_like_columns = columns.of_names is not None and columns.is_square
    if not (is_declared or names_rows_like_columns or _is_clearly_a_matrix(table, values, bad, columns.is_square)):
        return None
    for column, is_bad in zip(columns.of_entries, bad.T, strict=True):
        table.refuse(is_bad, column, "is not a number, and a matrix holds only numbers. Correct it.")

    file = _as_edges(_with_ids(values, table, columns), table.name, table.spelling, directed)
    edges = replace(file.edges, notes=(*table.notes, *file.edges.notes))
    return replace(file, edges=edges, positional=columns.is_square and not table.has_header)


def _find_columns(table: Table) -> MatrixColumns:
    of_names = _column_of_row_names(table)
    of_entries = [column for column in table.columns if column != of_names]
    has_square_shape = len(of_entries) == len(table)
    if of_names is None or not has_square_shape:
        return MatrixColumns(of_names, of_entries, has_square_shape)

    column_of_name = {fold(column): column for column in of_entries}
    row_names = [fold(name) for name in table[of_names]]
    if set(row_names) != set(column_of_name):
        return MatrixColumns(of_names, of_entries, is_square=False)
    return MatrixColumns(of_names, [column_of_name[name] for name in row_names], is_square=True)


def _column_of_row_names(table: Table) -> str | None:
    """The one with no name, or else the first, unless it is needed to make a square of numbers."""
    if not table.has_header:
        return None
    column = next((name for name in table.columns if re.fullmatch(r"column \d+", name)), table.columns[0])
    if not table[column].is_unique:
        return None
    if len(table) == len(table.columns) and not cells.try_numbers(table, column).bad.any():
        return None
    return column


def _starts_with_ids(table: Table) -> bool:
    for column in table.columns[:2]:
        sample = table.sample(column, slice(1000))
        if sample.nunique() <= 2 or sample.str.contains(r"^-?\d*\.\d").any():
            return False
    return True


def _read_entries(table: Table, columns: list[str]) -> cells.Numbers:
    """[rows, columns], with 0 wherever there is no number."""
    values = np.empty((len(table), len(columns)))
    bad = np.empty(values.shape, dtype=bool)
    for position, column in enumerate(columns):
        values[:, position], bad[:, position] = cells.try_numbers(table, column)
    values[bad | np.isnan(values)] = 0
    return cells.Numbers(values, bad)


def _is_clearly_a_matrix(table: Table, values: np.ndarray, bad: np.ndarray, is_square: bool) -> bool:
    """False for what is clearly a table of edges. What could be either is refused."""
    num_columns = values.shape[1]
    if num_columns < 3 or bad.mean() > 0.15:
        return False
    is_binary = np.isin(values, (0, 1)).all()
    if is_square and (is_binary or np.array_equal(values, values.T)):
        return True
    if num_columns < FEWEST_COLUMNS:
        return False
    if is_square and not values.diagonal().any():
        return True
    # The first two columns of a table of edges are ids, which are whole, and seldom 0.
    ends = values[:, :2]
    could_be_ids = not (ends % 1).any() and (ends == 0).mean() < 0.5
    if could_be_ids and not is_square and not is_binary:
        return False
    raise InputError(
        f"{table.name} could be a matrix of {len(table):,} × {len(table.columns):,}, or a table with a row for each "
        "edge. Add dataset.layout=matrix, or name the ends with dataset.source and dataset.target."
    )


def _with_ids(values: np.ndarray, table: Table, columns: MatrixColumns) -> Matrix:
    """Rows and columns without names are numbered from 0."""
    entries = sparse.csr_array(values)
    column_ids = np.array(columns.of_entries, dtype=object) if table.has_header else np.arange(values.shape[1])
    if columns.of_names is None:
        row_ids = column_ids if columns.is_square else np.arange(len(table))
        return Matrix(entries, row_ids, column_ids)
    row_ids = table[columns.of_names].to_numpy(dtype=object)
    return Matrix(entries, row_ids, row_ids if columns.is_square else column_ids)


def _as_edges(matrix: Matrix, name: str, spelling: Spelling, directed: bool | None) -> EdgeFile:
    entries, row_ids, column_ids = matrix
    entries.eliminate_zeros()
    is_one_set = np.array_equal(row_ids, column_ids)
    if is_one_set and directed is None:
        is_symmetric = not (entries != entries.T).nnz
        # One triangle is a common way to save an undirected graph.
        is_triangle = not sparse.triu(entries, 1).nnz or not sparse.tril(entries, -1).nnz
        directed = not is_symmetric and not is_triangle
        if is_symmetric:
            entries = sparse.triu(entries)

    listed = entries.tocoo()
    columns = {"source": row_ids[listed.row], "target": column_ids[listed.col]}
    if (listed.data != 1).any():
        columns["weight"] = listed.data
    note = f"Read {name} as an adjacency matrix of {len(row_ids):,} × {len(column_ids):,}."
    return EdgeFile(
        edges=text_table(columns, name, spelling, unit="entry").with_note(note),
        nodes=text_table({"id": row_ids}, name, spelling, unit="row") if is_one_set else None,
        directed=directed,
        bipartite=not is_one_set,
    )
