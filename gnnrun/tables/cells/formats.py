"""How the numbers and dates of a table are written. A run saves that, since a few new cells may not show it."""

from collections.abc import Iterable

from gnnrun.tables.cells.dates import day_order
from gnnrun.tables.cells.numeric import number_format
from gnnrun.tables.spelling import TrainedFormats
from gnnrun.tables.table import Table


def formats_of(table: Table, numbers: Iterable[str] = (), dates: Iterable[str] = ()) -> TrainedFormats:
    """Of these columns, which have been read already. Most are written as programs write, and get no entry."""
    formats: TrainedFormats = {}
    for column in numbers:
        cell_format = number_format(table, column)
        if cell_format is not None:
            formats[column] = cell_format
    for column in dates:
        is_day_first = day_order(table, column)
        if is_day_first is not None:
            formats[column] = "day first" if is_day_first else "month first"
    return formats
