"""Adjacency matrices: Matrix Market, through SciPy, and tables of numbers."""

import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import sparse

from gnnrun.data import cells
from gnnrun.data.edge_file import EdgeFile, text_table
from gnnrun.data.memory import require_memory
from gnnrun.data.table import Table, TableOptions
from gnnrun.data.table_files import read_text, reading
from gnnrun.errors import InputError

MATRIX_MARKET = "%%matrixmarket"
FEWEST_COLUMNS = 4
"""A table of edges often has three columns of numbers, and seldom more."""
BYTES_PER_NODE = 300


def read_matrix_market(path: Path, options: TableOptions, directed: bool | None) -> EdgeFile:
    from scipy.io import mminfo, mmread  # Slow to import, and most data needs none of it.

    with reading(path, "valid Matrix Market"):
        content = read_text(path, options)[0].lstrip().encode() + b"\n"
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
    first, *others = table.columns
    names = table[first]
    has_row_names = table.has_header and len(table) == len(others) and set(names) == set(others)
    is_square = has_row_names or len(table) == len(table.columns)
    if not (asked or is_square or len(table.columns) > FEWEST_COLUMNS) or not len(table):
        return None
    if not is_square:
        has_row_names = table.has_header and names.is_unique
    columns = others if has_row_names else table.columns
    if has_row_names and is_square:
        columns = names.tolist()
    values = _numbers(table, columns, required=asked)
    if values is None:
        return None

    only_ones = np.isin(values, (0, 1)).all()
    if not is_square and not asked:
        if not only_ones and (values == 0).mean() < 0.5:
            return None
        raise _unclear(table)
    if not (asked or has_row_names or only_ones or np.array_equal(values, values.T)):
        if len(columns) < FEWEST_COLUMNS:
            return None
        if values.diagonal().any() and (values == 0).mean() < 0.3:
            raise _unclear(table)
    if len(columns) < 3 and not (asked or has_row_names):
        return None

    column_ids = np.array(columns, dtype=object) if table.has_header else np.arange(len(columns))
    row_ids = np.arange(len(table))
    if has_row_names:
        row_ids = names.to_numpy(dtype=object)
    elif is_square:
        row_ids = column_ids
    file = _from_matrix(sparse.csr_array(values), row_ids, column_ids, table.path, table.options, directed)
    edges = replace(file.edges, notes=(*table.notes, *file.edges.notes))
    return replace(file, edges=edges, positional=is_square and not table.has_header)


def _numbers(table: Table, columns: list[str], required: bool) -> np.ndarray | None:
    """Blank is 0. None if there is text among them."""
    values = np.empty((len(table), len(columns)))
    for index, column in enumerate(columns):
        values[:, index], bad = cells.try_numbers(table, column)
        if bad.any() and not required:
            return None
        table.refuse(bad, column, "is not a number, and an adjacency matrix holds only numbers. Correct it.")
    return np.nan_to_num(values)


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
