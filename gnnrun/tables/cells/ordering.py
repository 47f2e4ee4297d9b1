"""Sorting rows by what they hold, so that their order in the file changes no result."""

import contextlib

import numpy as np

from gnnrun.errors import InputError
from gnnrun.tables.cells.categorical import categories, natural
from gnnrun.tables.cells.dates import looks_like_dates, seconds
from gnnrun.tables.cells.numeric import try_numbers
from gnnrun.tables.table import Table


def order_by_content(table: Table, columns: list[str], last: list[str]) -> np.ndarray:
    """An order of the rows that does not depend on the order in the file, nor on a column's offset or unit.

    The `columns` with the most distinct values decide first. `last` only break the ties that remain.
    """
    ranks = {column: _ranks(table, column) for column in (*columns, *last)}
    if not ranks:
        return np.arange(len(table))
    deciding = sorted(columns, key=lambda column: (-ranks[column].max(), natural(column)))
    keys = [ranks[column] for column in (*deciding, *last)]
    return np.lexsort(keys[::-1])


def _ranks(table: Table, column: str) -> np.ndarray:
    with contextlib.suppress(InputError):  # Whoever uses the column says what is wrong with it.
        values, bad = try_numbers(table, column)
        if not bad.any():
            return np.unique(values, return_inverse=True)[1]
        if looks_like_dates(table, column):
            return np.unique(seconds(table, column), return_inverse=True)[1]
    return categories(table, column).codes + 1
