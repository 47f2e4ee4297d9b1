"""Finding the table in a grid of cells that may have a title above it, a total below it, and empty rows."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from gnnrun.errors import InputError, counted
from gnnrun.tables.storage import Cells
from gnnrun.tables.table import Table, fold

Row = list[str]
RowTest = Callable[[Row], bool]

SEARCHED_ROWS = 50
NUMBER = re.compile(r"[-+−]?[\d.,]*\d[\d.,]*([eE][-+]?\d+)?")
TOTALS = frozenset({"total", "totals", "grand total", "sum", "subtotal"})


class FirstRow(NamedTuple):
    position: int
    is_header: bool


def find_table(grid: Table, expected: list[str], is_data: RowTest | None, may_be_empty: bool) -> Table:
    """The rows of data in `grid`, under the names in its header, with a note for all that was skipped."""
    table, filled = _without_empty_rows(grid)
    top = _rows_at(table, 0, SEARCHED_ROWS)
    start, has_header = _find_first_row(top, expected, is_data, grid.spelling.header)
    if start:
        table = table.with_note(f"Skipped {counted(start, grid.unit)} above the table in {grid.name}.")
    if not has_header and grid.spelling.header is None:
        table = table.with_note(
            f"{grid.name} has no header row, so its columns are numbered from 1. If it has, add dataset.header=true."
        )

    end = len(table)
    [last_row] = _rows_at(table, end - 1, 1)
    if _ends_with_totals(last_row, filled[start:]):
        end -= 1
        table = table.with_note(f"Skipped the row of totals at the end of {grid.name}.")
    first_of_data = start + 1 if has_header else start
    if has_header and _starts_with_units(top[first_of_data:]):
        first_of_data += 1
        table = table.with_note(f"Skipped the row of units below the header of {grid.name}.")
    if first_of_data >= end and not may_be_empty:
        raise InputError(f"{grid.name} has no rows of data below its header.")

    body = slice(first_of_data, end)
    if has_header:
        return _with_names(table.take(body), top[start], filled[body])
    return _with_numbered_columns(table.take(body), filled[body])


def header_is_data(table: Table, columns: list[str]) -> bool:
    """Whether the header of these columns of ids is really their first row.

    Among ids, a header is words like any other row. It is data if its cells come again below, or are spelled like the
    ids, as `u17` is beside `u3`.
    """
    if not table.has_header or table.spelling.header is not None:
        return False
    if any(table[column].isin(columns).any() for column in columns):
        return True
    patterns = {spelling_pattern(value) for column in columns for value in table.sample(column, slice(SEARCHED_ROWS))}
    return all(spelling_pattern(column) in patterns for column in columns)


def spelling_pattern(text: str) -> str:
    """Equal for ids that differ only in their numbers."""
    return re.sub(r"\d+", "0", text)


def require_distinct_names(columns: list[str], table_name: str) -> None:
    for column, count in Counter(columns).items():
        if count > 1:
            raise InputError(f"{table_name} has two columns called {column!r}. Rename one.")


def _without_empty_rows(grid: Table) -> tuple[Table, np.ndarray]:
    """The grid, stripped and without comments or Markdown's fences, and which of its cells are filled."""
    if not grid.columns:
        raise InputError(f"{grid.name} is empty.")
    cells = Cells({column: pc.utf8_trim_whitespace(grid.text(column)) for column in grid.columns}, grid.cells.index)
    is_filled = pc.greater(pc.binary_length(cells.end_to_end(grid.columns)), 0)
    filled = is_filled.to_numpy().reshape(len(grid.columns), len(grid)).T
    first_cells = cells.series(grid.columns[0])
    is_fence = first_cells.str.startswith("```").to_numpy()
    is_comment = first_cells.str.match("#( |$)").to_numpy() & (filled.sum(axis=1) == 1)
    kept = filled.any(axis=1) & ~is_fence & ~is_comment
    if not kept.any():
        raise InputError(f"{grid.name} is empty.")
    if kept.all():
        return replace(grid, cells=cells), filled
    return replace(grid, cells=cells.take(kept)), filled[kept]


def _rows_at(table: Table, start: int, count: int) -> list[Row]:
    columns = [table.stored(column).slice(start, count).to_pylist() for column in table.columns]
    return [list(row) for row in zip(*columns, strict=True)]


def _find_first_row(top: list[Row], expected: list[str], is_data: RowTest | None, header: bool | None) -> FirstRow:
    """`header` is the user's option."""
    full_rows = _full_rows(top)
    first_of_data = None
    if is_data is not None:
        first_of_data = next((position for position in full_rows if is_data(top[position])), None)
    if header is False:
        return FirstRow(full_rows[0] if first_of_data is None else first_of_data, is_header=False)

    named = _row_with_most_names(top, full_rows, expected)
    if named is not None and (first_of_data is None or named <= first_of_data):
        return FirstRow(named, is_header=True)
    if first_of_data is not None:
        above = [position for position in full_rows if position < first_of_data]
        if above:
            return FirstRow(above[-1], is_header=True)
        return FirstRow(first_of_data, is_header=bool(header))
    first = full_rows[0]
    return FirstRow(first, is_header=bool(header) or not _is_like_the_rest(top[first], top[first + 1 :]))


def _full_rows(top: list[Row]) -> list[int]:
    """The positions of the rows with more than half as many filled cells as is usual. A title has fewer."""
    counts = [sum(cell != "" for cell in row) for row in top]
    # Reversed, so that a tie goes to the rows further down.
    [(usual, _)] = Counter(reversed(counts)).most_common(1)
    return [position for position, count in enumerate(counts) if count > usual / 2]


def _row_with_most_names(top: list[Row], positions: list[int], expected: list[str]) -> int | None:
    names = {fold(name) for name in expected if not NUMBER.fullmatch(name)}
    hits = [len(names.intersection(_folded(top[position]))) for position in positions]
    if not any(hits):
        return None
    return positions[hits.index(max(hits))]


def _folded(row: Row) -> Iterator[str]:
    """As `map(fold, row)`, but in one call however wide the row is. No cell holds a NUL."""
    return map(str.strip, fold("\0".join(row)).split("\0"))


def _is_like_the_rest(row: Row, below: list[Row]) -> bool:
    """False for a header, which has text above numbers, and words that do not come again below it."""
    is_alike = False
    for cell, column in zip(row, zip(*below, strict=True), strict=False):
        if not cell:
            continue
        if _is_mostly_numbers(column):
            if not NUMBER.fullmatch(cell):
                return False
            is_alike = True
        elif any(cell in other_row for other_row in below):
            is_alike = True
    return is_alike and not _is_numbered_by_pandas(row)


def _is_mostly_numbers(column: Sequence[str]) -> bool:
    values = [cell for cell in column if cell]
    numbers = [value for value in values if NUMBER.fullmatch(value)]
    return len(numbers) > len(values) / 2


def _is_numbered_by_pandas(row: Row) -> bool:
    """pandas calls columns that have no names 0, 1, 2 and so on."""
    numbers = [cell for cell in row if cell.isdigit()]
    return len(numbers) > 2 and numbers == [str(position) for position in range(len(numbers))]


def _ends_with_totals(last_row: Row, filled: np.ndarray) -> bool:
    """A row of totals starts with such a word, and is blank in a column that all other rows fill."""
    first_word = next(cell for cell in last_row if cell)
    if len(filled) < 2 or fold(first_word).rstrip(":") not in TOTALS:
        return False
    always_filled = filled[:-1].all(axis=0)
    return bool((always_filled & ~filled[-1]).any())


def _starts_with_units(rows: list[Row]) -> bool:
    """A row of units has only words, each above a column of numbers, and a blank where all other rows have a value."""
    if len(rows) < 2:
        return False
    has_gap = False
    for cell, *below in zip(*rows, strict=True):
        if not cell:
            if all(below):
                has_gap = True
        elif NUMBER.fullmatch(cell) or not any(map(NUMBER.fullmatch, below)):
            return False
    return has_gap


def _with_names(body: Table, header: Row, filled: np.ndarray) -> Table:
    """Columns with neither a name nor a value are dropped, and others without a name are called `column N`."""
    has_values = np.count_nonzero(filled, axis=0) > 0
    num_named = max(position for position, name in enumerate(header) if name) + 1
    if has_values[num_named:].any():
        # R leaves the column of row names out of the header, so that every row has exactly one cell more.
        has_row_names = filled[:, num_named].all() and not has_values[num_named + 1 :].any()
        if not has_row_names:
            row = filled[:, num_named:].any(axis=1).argmax()
            raise InputError(
                f"{body.where(row)} has more cells than the header's {num_named}. Put text that holds the separator "
                "in quotes."
            )
        header = ["", *header[:-1]]

    kept = [position for position, name in enumerate(header) if name or has_values[position]]
    names = [_column_name(header[position], position) for position in kept]
    require_distinct_names(names, body.name)
    return replace(body, cells=_renamed(body, kept, names), has_header=True)


def _renamed(body: Table, positions: Sequence[int], names: list[str]) -> Cells:
    arrays = list(body.cells.arrays.values())
    return Cells({name: arrays[position] for name, position in zip(names, positions, strict=True)}, body.cells.index)


def _column_name(cell: str, position: int) -> str:
    if not cell.split():
        return f"column {position + 1}"
    return " ".join(cell.split())


def _with_numbered_columns(body: Table, filled: np.ndarray) -> Table:
    """Empty columns at the end are dropped."""
    num_columns = np.flatnonzero(filled.any(axis=0)).max(initial=-1) + 1
    names = [str(position + 1) for position in range(num_columns)]
    return replace(body, cells=_renamed(body, range(num_columns), names), has_header=False)
