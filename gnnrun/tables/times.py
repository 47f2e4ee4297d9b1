"""The time of each row of a recording: dates as text, Unix times, a spreadsheet's serial dates, or plain numbers."""

from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from gnnrun.data.unix_times import looks_like_unix_times
from gnnrun.tables import cells
from gnnrun.tables.table import Column, Table, words

Dates = Literal["auto", "serial", "plain"]
"""`serial` numbers are days since 1900. With `plain`, numbers are dates only as Unix seconds or milliseconds."""
TIMES = ("time", "timestamp", "datetime", "date")
TIME_WORDS = frozenset({*TIMES, "t", "ts", "epoch", "unix", "unixtime", "elapsed"})
DAY = 86_400
SERIAL_OF_1970 = 25_569
SERIALS = (32_874, 54_789)
"""From 1990 to 2050."""


class Times(NamedTuple):
    """`time` is in seconds since 1970 if `dated`."""

    time: np.ndarray
    dated: bool
    columns: list[str]
    notes: list[str]


def read_times(table: Table, named: Column | None, dates: Dates) -> Times:
    table = table.with_numbers_kept()
    column = table.chosen(named, "dataset.time", *TIMES)
    column = column or next((name for name in table.columns[:2] if cells.looks_like_dates(table, name)), None)
    if column is None and dates != "plain":
        column = next((name for name in table.columns if _is_a_clock(table, name)), None)
    if column is None:
        note = "There is no time column, so rows are taken as evenly spaced. To name one, set dataset.time."
        return Times(np.arange(len(table), dtype=float), False, [], [note])
    columns = [column]
    day = table.find("date")
    if day not in (None, column) and dates != "plain":
        table = _with_day_as_text(table, day, column, dates)
    if table[column].head(200).str.match(r"\d\d?:\d\d").mean() > 0.5:  # The date is in another column, or absent.
        table = table.with_column(column, (table[day] if day else "2000-01-01") + " " + table[column])
        columns += filter(None, [day])

    dated = cells.looks_like_dates(table, column)
    time = cells.seconds(table, column) if dated else cells.numbers(table, column, "Times are dates, or numbers.")
    table.refuse(np.isnan(time), column, "is blank, and every row needs a time.")
    if dated:  # It is NumPy's boolean, and the fingerprints of saved runs tell that from Python's.
        return Times(time, dated, columns, [])
    if _are_serial_dates(table, column, time, dates):
        note = f"Read {column} as a spreadsheet's dates. If they are plain numbers, add dataset.dates=plain."
        return Times(_seconds_of_serials(table, column, time - SERIAL_OF_1970), True, columns, [note])
    for per_second in (1, 1e3) if dates == "plain" else (1, 1e3, 1e6, 1e9):
        if looks_like_unix_times(time, per_second):
            return Times(time / per_second, True, columns, [])
    return Times(time, dated, columns, [])


def _is_a_clock(table: Table, column: str) -> bool:
    """Dates under any name, or numbers that are named like a time and run one way, forwards or backwards."""
    if cells.looks_like_dates(table, column):
        return True
    if not TIME_WORDS.intersection(words(column)):
        return False
    values, bad = cells.try_numbers(table, column)
    steps = np.diff(values)
    return bool(not bad.any() and max(np.mean(steps > 0), np.mean(steps < 0)) > 0.9)


def _with_day_as_text(table: Table, day: str, clock: str, dates: Dates) -> Table:
    """A spreadsheet may give the date as a serial number, and the time beside it as a share of the day."""
    serials, bad = cells.try_numbers(table, day)
    if not bad.any() and _are_serial_dates(table, day, serials, dates):
        days = pd.to_datetime(serials - SERIAL_OF_1970, unit="D")
        table = table.with_column(day, days.strftime("%Y-%m-%d").astype("str"))
    shares, bad = cells.try_numbers(table, clock)
    if cells.looks_like_dates(table, day) and not bad.any() and ((shares >= 0) & (shares < 1)).all():
        times = pd.to_datetime(_seconds_of_serials(table, clock, shares), unit="s").round("ms")
        table = table.with_column(clock, times.strftime("%H:%M:%S.%f").astype("str"))
    return table


def _are_serial_dates(table: Table, column: str, values: np.ndarray, dates: Dates) -> bool:
    if dates == "serial":
        table.refuse(~((values > 0) & (values < 100_000)), column, "is not a spreadsheet's date. Correct it.")
    if dates != "auto":
        return dates == "serial"
    if not (SERIALS[0] < values.min() and values.max() < SERIALS[1]):
        return False
    # An hour or a minute is no round share of a day, so it takes many decimals.
    if _decimals(table, column) > 3 or {"date", "datetime", "day"}.intersection(words(column)):
        return True
    problem = "could be a spreadsheet's date or a plain number. Add dataset.dates=serial or dataset.dates=plain."
    table.refuse(np.arange(len(table)) == 0, column, problem)
    return False


def _seconds_of_serials(table: Table, column: str, days: np.ndarray) -> np.ndarray:
    """Rounded to the minute or the second, where only the digits that were cut off say otherwise."""
    seconds = days * DAY
    error = 0.51 * DAY * 10.0 ** -_decimals(table, column) + 1e-5
    for unit in (60, 1):
        rounded = (seconds / unit).round() * unit
        if np.abs(rounded - seconds).max() <= error:
            return rounded
    return seconds.round(3)


def _decimals(table: Table, column: str) -> int:
    return int(table[column].head(1000).str.extract(r"[.,](\d*)$")[0].fillna("").str.len().max())
