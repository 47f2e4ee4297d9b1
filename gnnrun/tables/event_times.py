"""The column that says when each edge or node came to be."""

from collections.abc import Sequence

import numpy as np

from gnnrun.errors import InputError
from gnnrun.tables.spelling import Column
from gnnrun.tables.splits import NO_COLUMN
from gnnrun.tables.table import Table, fold
from gnnrun.tables.times import Dates, Times, read_times

TAKEN_UNNAMED = ("time", "timestamp", "date", "datetime")
"""A column of edges with one of these names is their time."""


def is_named(time: Column | None) -> bool:
    return time is not None and time != NO_COLUMN


def times_in(table: Table, column: str, dates: Dates) -> Times:
    if not len(table):
        raise InputError(f"{table.name} has no rows, so it has no times.")
    times = read_times(table, column, dates)
    return times._replace(dated=bool(times.dated))


def named_times(table: Table, time: Column | None, dates: Dates) -> Times | None:
    """`time` and `dates` are the data set's options."""
    if time is not None and time != NO_COLUMN:
        return times_in(table, table.column(time, "dataset.time"), dates)
    if dates != "auto":
        raise InputError("dataset.dates has no effect without dataset.time. Give that too, or leave it out.")
    return None


def without_times(table: Table, time_columns: Sequence[str]) -> Table:
    """For finding the other columns. Without a header they keep their names, which are their positions in the file."""
    return table.select([column for column in table.columns if column not in time_columns])


def usual_time_column(table: Table) -> str | None:
    """By its name alone. Of a date and a time of day, it is the latter, to which `times_in` joins the former."""
    by_name = {fold(column): column for column in table.columns if not table.is_empty(column)}
    return next((by_name[name] for name in TAKEN_UNNAMED if name in by_name), None)


def refuse_other_use(table: Table, time_columns: Sequence[str], others: Sequence[str | None]) -> None:
    for column in time_columns:
        if column in others:
            raise InputError(
                f"{table.name}: the column {column!r} cannot be the time and serve as something else too. Name "
                "another with dataset.time, or add dataset.time=none."
            )


def require_one_clock(named_times: dict[str, Times]) -> bool:
    """Whether they are dates. The keys say whose times they are."""
    dated = [name for name, times in named_times.items() if times.dated]
    plain = [name for name, times in named_times.items() if not times.dated]
    if dated and plain:
        raise InputError(
            f"The times of {dated[0]} are dates, and those of {plain[0]} are plain numbers, so they cannot be "
            "compared. Write both as dates."
        )
    return bool(dated)


def note_on_times(table: Table, times: Times) -> str:
    kind = "dates" if times.dated else "plain numbers"
    num_moments = len(np.unique(times.time))
    return f"{table.name}: the times are {kind} in {' and '.join(times.columns[::-1])}, with {num_moments:,} moments."
