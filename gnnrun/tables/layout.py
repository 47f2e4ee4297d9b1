"""Finding the table in a grid of cells that may have a title above it, a total below it, and empty rows."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from gnnrun.errors import InputError, counted
from gnnrun.tables.table import Column, Table, fold

SEARCHED_ROWS = 50
NUMBER = re.compile(r"[-+−]?[\d.,]*\d[\d.,]*([eE][-+]?\d+)?")
TOTALS = frozenset({"total", "totals", "grand total", "sum", "subtotal"})


def find_table(
    grid: Table, names: Sequence[Column | None], is_data: Callable[[list[str]], bool] | None, may_be_empty: bool
) -> Table:
    cells = pd.DataFrame({column: values.str.strip() for column, values in grid.cells.items()})
    filled = np.stack([(values != "").to_numpy() for _, values in cells.items()], axis=1)
    first = cells.iloc[:, 0]
    decoration = first.str.startswith("```").to_numpy() | (first.str.match("#( |$)").to_numpy() & (filled.sum(1) == 1))
    kept = filled.any(1) & ~decoration
    cells, filled = (cells, filled) if kept.all() else (cells[kept], filled[kept])
    name, notes = grid.path.name, list(grid.notes)
    if cells.empty:
        raise InputError(f"{name} is empty.")
    top: list[list[str]] = cells.head(SEARCHED_ROWS).to_numpy().tolist()
    start, has_header = _first_row(top, names, is_data, grid.options.header)
    if start:
        notes.append(f"Skipped {counted(start, grid.unit)} above the table in {name}.")
    if not has_header and grid.options.header is None:
        notes.append(
            f"{name} has no header row, so its columns are numbered from 1. If it has, add dataset.header=true."
        )
    end = len(cells)
    last = cells.iloc[-1].tolist()
    if (
        end > start + 1
        and fold(next(filter(None, last))).rstrip(":") in TOTALS
        and (filled[start:-1].all(0) > filled[-1]).any()
    ):
        end -= 1
        notes.append(f"Skipped the row of totals at the end of {name}.")
    units = has_header and _is_units(top[start + 1 : start + 2], top[start + 2 :])
    notes += [f"Skipped the row of units below the header of {name}."] * units
    body = slice(start + has_header + units, end)
    if not len(filled[body]) and not may_be_empty:
        raise InputError(f"{name} has no rows of data below its header.")
    header = top[start] if has_header else [""] * len(top[start])
    table = replace(grid, cells=cells.iloc[body], has_header=has_header, notes=tuple(notes))
    return _named(table, header, filled[body])


def header_is_data(table: Table, columns: list[str]) -> bool:
    """For columns of ids, where a header is words like any other row: whether its cells come again below, or are
    spelled like the ids, as `u17` is beside `u3`."""
    if not table.has_header or table.options.header is not None:
        return False
    if any(table[column].isin(columns).any() for column in columns):
        return True
    shapes = {spelling_pattern(value) for column in columns for value in table[column].head(SEARCHED_ROWS)}
    return all(spelling_pattern(column) in shapes for column in columns)


def spelling_pattern(text: str) -> str:
    """Equal for ids that differ only in their numbers."""
    return re.sub(r"\d+", "0", text)


def _first_row(
    top: list[list[str]],
    names: Sequence[Column | None],
    is_data: Callable[[list[str]], bool] | None,
    header: bool | None,
) -> tuple[int, bool]:
    """Where the table starts, and whether that row is a header."""
    wanted = {fold(str(name)) for name in names if name is not None and not NUMBER.fullmatch(str(name))}
    counts = [sum(map(bool, row)) for row in top]
    usual = Counter(reversed(counts)).most_common(1)[0][0]
    full = [index for index, count in enumerate(counts) if count > usual / 2]
    hits = [len(wanted.intersection(map(fold, top[index]))) for index in full]
    named = full[int(np.argmax(hits))] if max(hits) else None
    data = next((index for index in full if is_data(top[index])), None) if is_data else None
    if header is False:
        return full[0] if data is None else data, False
    if named is not None and (data is None or named <= data):
        return named, True
    if data is not None:
        above = [index for index in full if index < data]
        has_header = bool(header or above)
        return (above[-1] if above else data), has_header
    return full[0], bool(header) or not _like_the_rest(top[full[0]], top[full[0] + 1 :])


def _is_units(first: list[list[str]], below: list[list[str]]) -> bool:
    """A row with nothing but words, each above a column of numbers, and with a blank where others have a value."""
    columns = list(zip(*first, *below, strict=True)) if first and below else []
    words = [column for column in columns if column[0]]
    above_numbers = all(not NUMBER.fullmatch(word) and any(map(NUMBER.fullmatch, rest)) for word, *rest in words)
    return above_numbers and any(not column[0] and all(column[1:]) for column in columns)


def _like_the_rest(row: list[str], below: list[list[str]]) -> bool:
    """A header has text above numbers, and words that do not come again below it."""
    alike = False
    for cell, column in zip(row, zip(*below, strict=True), strict=False):
        values = [value for value in column if value]
        if values and sum(bool(NUMBER.fullmatch(value)) for value in values) > len(values) / 2:
            if cell and not NUMBER.fullmatch(cell):
                return False
            alike |= bool(cell)
        else:
            alike |= bool(cell) and any(cell in other for other in below)
    counting = [cell for cell in row if cell.isdigit()]
    numbered_by_pandas = len(counting) > 2 and counting == list(map(str, range(len(counting))))
    return alike and not numbered_by_pandas


def _named(table: Table, header: list[str], filled: np.ndarray) -> Table:
    used = np.count_nonzero(filled, axis=0) > 0
    if table.has_header:
        named = max(index for index, name in enumerate(header) if name) + 1
        if used[named:].any():
            if used[named + 1 :].any() or not filled[:, named].all():
                row = filled[:, named:].any(1).argmax()
                raise InputError(
                    f"{table.where(row)} has more cells than the header's {named}. Put text that holds the separator "
                    "in quotes."
                )
            header = ["", *header[:-1]]  # R leaves the column of row names out of the header.
    keep = [
        index
        for index, name in enumerate(header)
        if name or used[index] or (not table.has_header and used[index:].any())
    ]
    names = [
        " ".join(header[index].split()) or (f"column {index + 1}" if table.has_header else str(index + 1))
        for index in keep
    ]
    if repeated := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"{table.path.name} has two columns called {repeated[0]!r}. Rename one.")
    return replace(table, cells=table.cells.iloc[:, keep].set_axis(names, axis=1))
