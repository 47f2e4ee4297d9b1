"""The time of each row of a recording: dates, Unix times, a spreadsheet's serial dates, or plain numbers."""

from typing import Literal, NamedTuple, cast

import numpy as np
import pandas as pd

from gnnrun.data.unix_times import UNITS_PER_SECOND, looks_like_unix_times
from gnnrun.tables import cells
from gnnrun.tables.spelling import Column, TrainedFormats
from gnnrun.tables.table import Table, words

Dates = Literal["auto", "serial", "plain"]
"""`serial` numbers are days since 1900. With `plain`, numbers are dates only as Unix seconds or milliseconds."""

Zone = Literal["none", "utc", "other"]
"""What the cells say of their time zone."""

USUAL_TIMES = ("time", "timestamp", "datetime", "date")
TIME_WORDS = frozenset({*USUAL_TIMES, "t", "ts", "epoch", "unix", "unixtime", "elapsed"})
DATE_WORDS = frozenset({"date", "datetime", "day"})
SECONDS_PER_DAY = 86_400
SERIAL_OF_1970 = 25_569
SERIAL_OF_1990 = 32_874
SERIAL_OF_2050 = 54_789


class Times(NamedTuple):
    time: np.ndarray
    dated: bool
    """Whether `time` is in seconds since 1970. For a column of dates or of plain numbers this is NumPy's boolean, which
    the fingerprints of saved runs tell from Python's."""
    columns: list[str]
    notes: list[str]
    formats: TrainedFormats
    zone: Zone = "utc"


def read_times(table: Table, named: Column | None, dates: Dates) -> Times:
    """`named` and `dates` are the options `dataset.time` and `dataset.dates`."""
    table = table.with_numbers_kept()
    column = _find_time_column(table, named, dates)
    if column is None:
        note = "There is no time column, so rows are taken as evenly spaced. To name one, set dataset.time."
        return Times(np.arange(len(table), dtype=float), dated=False, columns=[], notes=[note], formats={})
    table, columns = _with_day_joined(table, column, dates)

    holds_dates = cells.looks_like_dates(table, column)
    time = cells.seconds(table, column) if holds_dates else cells.numbers(table, column, "Times are dates, or numbers.")
    table.refuse(np.isnan(time), column, "is blank, and every row needs a time.")
    if holds_dates:
        return Times(time, cast(bool, np.True_), columns, notes=[], formats=cells.formats_of(table, dates=[column]))

    formats = cells.formats_of(table, numbers=[column])
    if _are_serial_dates(table, column, time, dates):
        note = f"Read {column} as a spreadsheet's dates. If they are plain numbers, add dataset.dates=plain."
        return Times(_days_to_seconds(table, column, time - SERIAL_OF_1970), True, columns, [note], formats)
    ticks_per_second = (1, 1e3) if dates == "plain" else UNITS_PER_SECOND
    for per_second in ticks_per_second:
        if looks_like_unix_times(time, per_second):
            return Times(time / per_second, True, columns, notes=[], formats=formats)
    return Times(time, cast(bool, np.False_), columns, notes=[], formats=formats)


def _find_time_column(table: Table, named: Column | None, dates: Dates) -> str | None:
    column = table.chosen(named, "dataset.time", *USUAL_TIMES)
    if column is not None:
        return column
    for column in table.columns[:2]:
        if cells.looks_like_dates(table, column):
            return column
    if dates == "plain":
        return None
    return next((column for column in table.columns if _is_a_clock(table, column)), None)


def _is_a_clock(table: Table, column: str) -> bool:
    """Dates under any name, or numbers that are named like a time and run one way, forwards or backwards."""
    if cells.looks_like_dates(table, column):
        return True
    if TIME_WORDS.isdisjoint(words(column)):
        return False
    values, bad = cells.try_numbers(table, column)
    steps = np.diff(values)
    runs_one_way = max(np.mean(steps > 0), np.mean(steps < 0)) > 0.9
    return bool(runs_one_way and not bad.any())


def holds_times_of_day(table: Table, column: str) -> bool:
    return bool(table.sample(column, slice(200)).str.match(r"\d\d?:\d\d").mean() > 0.5)


def _with_day_joined(table: Table, column: str, dates: Dates) -> tuple[Table, list[str]]:
    """If `column` holds only the time of day, puts the date before it. Also returns the columns that this takes."""
    day_column = table.find("date")
    if day_column is not None and day_column != column and dates != "plain":
        table = _with_serials_as_text(table, day_column, column, dates)
    if not holds_times_of_day(table, column):
        return table, [column]
    if day_column is None:
        return table.with_column(column, "2000-01-01 " + table[column]), [column]
    return table.with_column(column, table[day_column] + " " + table[column]), [column, day_column]


def _with_serials_as_text(table: Table, day_column: str, clock_column: str, dates: Dates) -> Table:
    """A spreadsheet may give the date as a serial number, and the time beside it as a share of the day."""
    serials, bad = cells.try_numbers(table, day_column)
    if not bad.any() and _are_serial_dates(table, day_column, serials, dates):
        days = pd.to_datetime(serials - SERIAL_OF_1970, unit="D")
        table = table.with_column(day_column, days.strftime("%Y-%m-%d").astype("str"))

    shares, bad = cells.try_numbers(table, clock_column)
    are_shares_of_a_day = not bad.any() and ((shares >= 0) & (shares < 1)).all()
    if cells.looks_like_dates(table, day_column) and are_shares_of_a_day:
        times = pd.to_datetime(_days_to_seconds(table, clock_column, shares), unit="s").round("ms")
        table = table.with_column(clock_column, times.strftime("%H:%M:%S.%f").astype("str"))
    return table


def have_the_size_of_serials(values: np.ndarray) -> bool:
    return bool(values.min() > SERIAL_OF_1990 and values.max() < SERIAL_OF_2050)


def _are_serial_dates(table: Table, column: str, values: np.ndarray, dates: Dates) -> bool:
    if dates == "plain":
        return False
    if dates == "serial":
        is_in_range = (values > 0) & (values < 100_000)
        table.refuse(~is_in_range, column, "is not a spreadsheet's date. Correct it.")
        return True
    if not have_the_size_of_serials(values):
        return False
    # An hour or a minute is no round share of a day, so it takes many decimals.
    if _count_decimals(table, column) <= 3 and DATE_WORDS.isdisjoint(words(column)):
        problem = "could be a spreadsheet's date or a plain number. Add dataset.dates=serial or dataset.dates=plain."
        table.refuse(np.arange(len(table)) == 0, column, problem)
    return True


def _days_to_seconds(table: Table, column: str, days: np.ndarray) -> np.ndarray:
    """Rounded to the minute or the second, where only the digits that were cut off say otherwise."""
    seconds = days * SECONDS_PER_DAY
    tolerance = 0.51 * SECONDS_PER_DAY * 10.0 ** -_count_decimals(table, column) + 1e-5
    for unit in (60, 1):
        rounded = (seconds / unit).round() * unit
        if np.abs(rounded - seconds).max() <= tolerance:
            return rounded
    return seconds.round(3)


def _count_decimals(table: Table, column: str) -> int:
    decimals = table.sample(column, slice(1000)).str.extract(r"[.,](\d*)$")[0]
    return int(decimals.fillna("").str.len().max())
