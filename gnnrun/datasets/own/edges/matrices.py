"""Adjacency matrices: Matrix Market, through SciPy, and tables of numbers."""

import io
import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from gnnrun.datasets.own.edges.file import EdgeFile, text_table
from gnnrun.errors import InputError
from gnnrun.system.memory import require_memory
from gnnrun.tables import cells
from gnnrun.tables.formats.content import read_text, reading
from gnnrun.tables.table import Table, TableOptions, fold

MATRIX_MARKET = "%%matrixmarket"
FEWEST_COLUMNS = 4
"""A table of edges often has three columns of numbers, and seldom more."""
BYTES_PER_NODE = 300


def read_matrix_market(path: Path, options: TableOptions, directed: bool | None) -> EdgeFile:
    from scipy.io import mminfo, mmread  # Slow to import, and most data needs none of it.

    with reading(path, "valid Matrix Market"):
        content = read_text(path, options.encoding)[0].lstrip().encode() + b"\n"
        rows, columns, entries, _, field, _ = mminfo(io.BytesIO(content))
        if field == "complex" or entries > len(content) or not rows * columns:
            raise InputError(f"{path.name} must hold real numbers, and as many of them as its line of sizes says.")
        require_memory(BYTES_PER_NODE * (rows + columns), f"Reading {path.name}", "Check its line of sizes.")
        matrix = sparse.csr_array(mmread(io.BytesIO(content)))
    if not np.isfinite(matrix.data).all():
        raise InputError(f"{path.name} has an entry that is not a finite number. Correct it.")
    file = _from_matrix(matrix, np.arange(1, rows + 1), np.arange(1, columns + 1), path, options, directed)
    return replace(file, positional=rows == columns)


def as_matrix(table: Table, directed: bool | None, asked: bool) -> EdgeFile | None:
    """The table's edges if it is an adjacency matrix, with or without names for its rows and columns.

    One that could also be a table of edges is refused, unless it was `asked` for as a matrix.
    """
    if not len(table) or not (
        asked or abs(len(table) - len(table.columns)) <= 1 or len(table.columns) > FEWEST_COLUMNS
    ):
        return None
    name_column = _column_of_row_names(table)
    columns = [column for column in table.columns if column != name_column]
    is_square = len(columns) == len(table)
    if name_column is not None:
        by_key = {fold(column): column for column in columns}
        is_square = is_square and set(by_key) == set(map(fold, table[name_column]))
        columns = [by_key[fold(name)] for name in table[name_column]] if is_square else columns
    # In a long table of edges, such as ids with an embedding, the start shows that it is no matrix.
    if not asked and len(table) > 20 * len(columns) and _starts_with_ids(table):
        return None
    values, bad = np.empty((2, len(table), len(columns)))
    for index, column in enumerate(columns):
        values[:, index], bad[:, index] = cells.try_numbers(table, column)
    values = np.nan_to_num(np.where(bad, 0, values))
    if (
        not asked
        and not (name_column is not None and is_square)
        and not _is_clearly_a_matrix(table, values, bad, is_square)
    ):
        return None
    for column, faults in zip(columns, bad.T, strict=True):
        table.refuse(faults, column, "is not a number, and a matrix holds only numbers. Correct it.")

    column_ids = np.array(columns, dtype=object) if table.has_header else np.arange(len(columns))
    row_ids = np.arange(len(table))
    if name_column is not None:
        row_ids = table[name_column].to_numpy(dtype=object)
        column_ids = row_ids if is_square else column_ids
    elif is_square:
        row_ids = column_ids
    file = _from_matrix(sparse.csr_array(values), row_ids, column_ids, table.path, table.options, directed)
    edges = replace(file.edges, notes=(*table.notes, *file.edges.notes))
    return replace(file, edges=edges, positional=is_square and not table.has_header)


def _column_of_row_names(table: Table) -> str | None:
    """The one with no name, or else the first, if the others are a square or it holds no numbers."""
    if not table.has_header:
        return None
    column = next((name for name in table.columns if re.fullmatch(r"column \d+", name)), table.columns[0])
    if not table[column].is_unique:
        return None
    return column if len(table) != len(table.columns) or cells.try_numbers(table, column)[1].any() else None


def _starts_with_ids(table: Table) -> bool:
    start = table.take(slice(1000))
    return all(
        start[column].nunique() > 2 and not start[column].str.contains(r"^-?\d*\.\d").any()
        for column in table.columns[:2]
    )


def _is_clearly_a_matrix(table: Table, values: np.ndarray, bad: np.ndarray, is_square: bool) -> bool:
    """False for what is clearly a table of edges, and a refusal for the rest."""
    if bad.mean() > 0.15 or values.shape[1] < 3:
        return False
    only_ones = np.isin(values, (0, 1)).all()
    if is_square and (only_ones or np.array_equal(values, values.T)):
        return True
    if values.shape[1] < FEWEST_COLUMNS:
        return False
    if is_square and not values.diagonal().any():
        return True
    # The first two columns of a table of edges are ids, which are whole, and seldom 0.
    could_be_ids = not (values[:, :2] % 1).any() and (values[:, :2] == 0).mean() < 0.5
    if is_square or only_ones or not could_be_ids:
        raise _unclear(table)
    return False


def _unclear(table: Table) -> InputError:
    return InputError(
        f"{table.path.name} could be a matrix of {len(table):,} × {len(table.columns):,}, or a table with a row for "
        "each edge. Add dataset.layout=matrix, or name the ends with dataset.source and dataset.target."
    )


def _from_matrix(
    matrix: sparse.csr_array,
    row_ids: np.ndarray,
    column_ids: np.ndarray,
    path: Path,
    options: TableOptions,
    directed: bool | None,
) -> EdgeFile:
    """Entry (i, j) is the edge from i to j. Rows and columns with different ids are two sets of nodes."""
    matrix.eliminate_zeros()
    one_set = np.array_equal(row_ids, column_ids)
    if one_set and directed is None:
        symmetric = not (matrix != matrix.T).nnz
        # One triangle is a common way to save an undirected graph.
        directed = not symmetric and bool(sparse.triu(matrix, 1).nnz and sparse.tril(matrix, -1).nnz)
        matrix = sparse.triu(matrix) if symmetric else matrix
    entries = matrix.tocoo()
    columns = {"source": row_ids[entries.row], "target": column_ids[entries.col]}
    if (entries.data != 1).any():
        columns["weight"] = entries.data
    note = f"Read {path.name} as an adjacency matrix of {len(row_ids):,} × {len(column_ids):,}."
    return EdgeFile(
        edges=text_table(columns, path, options, "entry", note),
        nodes=text_table({"id": pd.Series(row_ids)}, path, options, "row") if one_set else None,
        directed=directed,
        bipartite=not one_set,
    )
