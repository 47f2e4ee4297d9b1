"""The tables of several files as one, each below the one before."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from gnnrun.errors import InputError, counted, listing
from gnnrun.tables.storage import ArrowColumn, Cells
from gnnrun.tables.table import Part, Table, fold

MOST_NOTES = 4


def stacked(tables: list[Table], name: str) -> Table:
    """The files have the same columns, in any order and letter case. The first gives their names."""
    first = tables[0]
    columns_by_table = [_same_columns(table, first) for table in tables]
    arrays = {
        column: _stacked_column(tables, own_names)
        for column, own_names in zip(first.columns, zip(*columns_by_table, strict=True), strict=True)
    }

    parts = []
    lines = []
    num_lines = 0
    for table in tables:
        parts.append(Part(table.name, table.unit, num_lines))
        lines.append(table.lines + num_lines)
        num_lines += int(table.lines.max(initial=0))
    cells = Cells(arrays, pd.Index(np.concatenate(lines)))
    typed_numbers = frozenset(text for table in tables for text in table.typed_numbers)
    notes = _notes(tables, name)
    return replace(first, cells=cells, name=name, parts=tuple(parts), notes=notes, typed_numbers=typed_numbers)


def _same_columns(table: Table, first: Table) -> list[str]:
    """What `table` calls each column of `first`."""
    if table.has_header != first.has_header:
        raise InputError(
            f"{table.name} has no header row, and {first.name} has one. Give each file the same columns."
            if first.has_header
            else f"{table.name} has a header row, and {first.name} has none. Give each file the same columns."
        )
    by_folded = {fold(column): column for column in table.columns}
    found = [column if column in table.cells.arrays else by_folded.get(fold(column)) for column in first.columns]
    lacking = [column for column, own in zip(first.columns, found, strict=True) if own is None]
    further = sorted(set(table.columns).difference(found))
    if not lacking and not further:
        return [own for own in found if own is not None]
    differences = []
    if lacking:
        differences.append(f"lacks {listing(map(repr, lacking), 6)}")
    if further:
        differences.append(f"also has {listing(map(repr, further), 6)}")
    raise InputError(
        f"{table.name} does not have the columns of {first.name}: it {' and '.join(differences)}. Give each file the "
        "same columns, or use a pattern that leaves this one out."
    )


def _stacked_column(tables: list[Table], names: tuple[str, ...]) -> ArrowColumn:
    """A column that the files store in different types becomes text, as it would be in a CSV file."""
    columns = [table.stored(name) for table, name in zip(tables, names, strict=True)]
    if len({column.type for column in columns}) > 1:
        columns = [table.text(name) for table, name in zip(tables, names, strict=True)]
    chunks = [chunk for column in columns for chunk in getattr(column, "chunks", [column])]
    return pa.chunked_array(chunks, columns[0].type)


def _notes(tables: list[Table], name: str) -> tuple[str, ...]:
    """A hundred files with a title each would have a hundred notes."""
    which = f"{name} stands for {counted(len(tables), 'file')}: {listing([table.name for table in tables], 4)}."
    notes = [note for table in tables for note in table.notes]
    if len(notes) <= MOST_NOTES:
        return (which, *notes)
    return (which, *notes[:MOST_NOTES], f"The other files have {counted(len(notes) - MOST_NOTES, 'such note')}.")
