"""Dates that do not look like dates at first sight, such as 20240131, and dates that are numbers on a clock."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from gnnrun.data.features.contracts import Clock, DateSpelling
from gnnrun.data.unix_times import looks_like_unix_times
from gnnrun.tables import cells
from gnnrun.tables.cells.dates import DATE
from gnnrun.tables.table import Table, words
from gnnrun.tables.times import SECONDS_PER_DAY, SERIAL_OF_1970, SERIAL_OF_1990, SERIAL_OF_2050

YEAR = r"(19\d\d|20\d\d)"
MONTH = r"(0[1-9]|1[0-2])"
DAY = r"(0[1-9]|[12]\d|3[01])"
HOUR = r"([01]\d|2[0-3])"
SIXTY = r"([0-5]\d)"


class Rewriting(NamedTuple):
    pattern: str
    usual: str
    """The same date in a usual spelling, from the pattern's groups."""


REWRITINGS = (
    Rewriting(f"{YEAR}{MONTH}{DAY}", r"\1-\2-\3"),
    Rewriting(f"{YEAR}{MONTH}{DAY}{HOUR}", r"\1-\2-\3 \4:00"),
    Rewriting(f"{YEAR}{MONTH}{DAY}[T _]?{HOUR}{SIXTY}", r"\1-\2-\3 \4:\5"),
    Rewriting(f"{YEAR}{MONTH}{DAY}[T _]?{HOUR}{SIXTY}{SIXTY}", r"\1-\2-\3 \4:\5:\6"),
    Rewriting(f"(0?[1-9]|[12]\\d|3[01]){DAY}{YEAR}", r"\1/\2/\3"),  # The day or the month may be first.
    Rewriting(r"[A-Za-z]{3} ([A-Za-z]{3}) +(\d\d?) (\d\d:\d\d:\d\d)( [+-]\d{4})? (\d{4})", r"\2 \1 \5 \3\4"),
    Rewriting(r"[A-Za-z]{3}, (\d\d? [A-Za-z]{3} \d{4} \d.*)", r"\1"),  # As in e-mail.
)
PERIOD = rf"{YEAR}[-/]{MONTH}|[A-Za-z]{{3,9}}[ -]{YEAR}"
"""A month, such as 2024-01 or Jan 2024."""

TICKS_PER_SECOND: dict[DateSpelling, float] = {
    "seconds": 1,
    "milliseconds": 1e3,
    "microseconds": 1e6,
    "nanoseconds": 1e9,
}
DATE_WORDS = frozenset({"at", "on", "date", "time", "timestamp", "ts", "day", "year", "until", "since"})
SAMPLED_ROWS = 1000
SECONDS_PER_YEAR = 365.25 * SECONDS_PER_DAY


def with_usual_dates(table: Table, column: str) -> Table:
    """If all of the column's cells are dates in one of `REWRITINGS`, they are spelled as `cells.seconds` reads them."""
    sample = _sample(table, column)
    for pattern, usual in REWRITINGS:
        if len(sample) and sample.str.fullmatch(pattern).all():
            text = table[column].str.removesuffix(".0")
            return table.with_column(column, text.str.replace(f"^(?:{pattern})$", usual, regex=True))
    return table


def spelling_in(table: Table, column: str, is_numeric: bool, clock: Clock) -> DateSpelling | None:
    """How a column that was not judged to hold dates does so all the same, if it does."""
    if clock.dated and with_usual_dates(table, column) is not table:
        return "compact"
    if not is_numeric:
        return _spelling_of_text(_sample(table, column)) if clock.dated else None
    values = cells.try_numbers(table, column).values
    values = values[np.nan_to_num(values) != 0]  # A 0 often stands for never.
    if not len(values):
        return None
    is_named = not DATE_WORDS.isdisjoint(words(column))
    if not clock.dated:
        span = clock.last - clock.first
        return "plain" if is_named and clock.first - span <= np.median(values) <= clock.last + span else None
    for spelling, per_second in TICKS_PER_SECOND.items():
        is_near = abs(np.median(values) / per_second - clock.last) < clock.last - clock.first + 5 * SECONDS_PER_YEAR
        if looks_like_unix_times(values, per_second) and (is_named or is_near):
            return spelling
    return "serial" if is_named and values.min() > SERIAL_OF_1990 and values.max() < SERIAL_OF_2050 else None


def read_dates(table: Table, column: str, spelling: DateSpelling) -> np.ndarray:
    """On the history's clock, with NaN for a blank. A month counts as its last day."""
    if spelling == "compact" or (spelling in TICKS_PER_SECOND and cells.looks_like_dates(table, column)):
        return cells.seconds(with_usual_dates(table, column), column)
    if spelling == "among words":
        text = table[column]
        return cells.seconds(table.with_column(column, text.where(text.str.match(DATE), "")), column)
    if spelling == "months":
        text = table[column]
        starts = pd.to_datetime(text.where(text.str.fullmatch(PERIOD)), format="mixed", errors="coerce")
        return (starts + pd.offsets.MonthEnd(0) - pd.Timestamp(0)).dt.total_seconds().to_numpy()
    values = cells.numbers(table, column)
    if spelling == "plain":
        return values
    values = np.where(values == 0, np.nan, values)
    return (values - SERIAL_OF_1970) * SECONDS_PER_DAY if spelling == "serial" else values / TICKS_PER_SECOND[spelling]


def _spelling_of_text(sample: pd.Series) -> DateSpelling | None:
    """A word such as `open` may fill most cells, so each distinct one counts once."""
    distinct = sample.drop_duplicates()
    if distinct.str.match(DATE).mean() > 0.5:
        return "among words"
    return "months" if distinct.str.fullmatch(PERIOD).mean() > 0.5 else None


def _sample(table: Table, column: str) -> pd.Series:
    filled_rows = np.flatnonzero(~cells.blank(table, column))
    return table.sample(column, filled_rows[:: 1 + len(filled_rows) // SAMPLED_ROWS]).str.removesuffix(".0")
