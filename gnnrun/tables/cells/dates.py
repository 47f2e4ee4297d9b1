"""Cells as dates and times."""

import re
import warnings

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.tseries.api import guess_datetime_format

from gnnrun.tables.cells.numeric import blank
from gnnrun.tables.table import Table

DATE = "|".join(
    (
        r"\d{4}[-/.]\d{1,2}[-/.]\d{1,2}",  # 2024-01-31
        r"\d{1,2}[-/.]\d{1,2}[-/.]\d{2,4}",  # 31/01/2024
        r"\d{1,2}[ -][A-Za-z]{3,9}\.?[ -]\d{2,4}",  # 31 Jan 2024
        r"[A-Za-z]{3,9}\.? \d{1,2},? \d{4}",  # Jan 31, 2024
    )
)
YEAR_LAST = re.compile(r"\d\d?(?P<separator>[-/.])\d\d?(?P=separator)(?P<year>\d{4}|\d\d)\b")
DAY_AND_MONTH = r"^(?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.]\d\d"
NAME_THE_ORDER = "Add dataset.day_first=true or dataset.day_first=false."
SAMPLED_ROWS = 200
MOST_FORMATS = 4
"""In one column, some times have a fraction or no seconds, and others do not."""


def looks_like_dates(table: Table, column: str) -> bool:
    if table.stored_type(column) == "number":
        return False
    filled_rows = np.flatnonzero(~blank(table, column))
    sample = table.sample(column, filled_rows[:SAMPLED_ROWS])
    return len(sample) > 0 and bool(sample.str.match(DATE).mean() > 0.5)


def seconds(table: Table, column: str) -> np.ndarray:
    """Dates and times as seconds since 1970, NaN where blank. A time with a zone is moved to UTC."""
    is_blank = blank(table, column)
    if is_blank.all():
        return np.full(len(table), np.nan)
    if table.stored_type(column) == "date":
        stored = pa.array(table.cells.series(column).mask(is_blank)).to_numpy(zero_copy_only=False)
        dates = pd.to_datetime(pd.Series(stored), utc=True)
    else:
        dates = _parse_dates(table, column, is_blank)
    epoch = pd.Timestamp(0, tz="UTC").as_unit("s")
    return (dates - epoch).dt.total_seconds().to_numpy()


def day_order(table: Table, column: str) -> bool | None:
    """True if the dates read only with the day first, and False if only with the month first.

    None if the order does not matter, or the cells do not tell. `dataset.day_first` plays no part.
    """
    if table.stored_type(column) != "text":
        return None
    starts = pc.extract_regex(table.text(column), DAY_AND_MONTH).drop_null()
    if not len(starts):
        return None
    first_is_a_day = pc.max(pc.struct_field(starts, "first").cast(pa.int8())).as_py() > 12
    second_is_a_day = pc.max(pc.struct_field(starts, "second").cast(pa.int8())).as_py() > 12
    return None if first_is_a_day == second_is_a_day else first_is_a_day


def _parse_dates(table: Table, column: str, is_blank: np.ndarray) -> pd.Series:
    """Tries the day first and the month first, and refuses a column that reads both ways with different results."""
    text = table[column].mask(is_blank)
    as_iso = pd.to_datetime(text, format="ISO8601", errors="coerce", utc=True)
    if not (as_iso.isna() & ~is_blank).any():
        return as_iso

    orders = _possible_orders(table, column)
    readings = [_most_complete([as_iso, _parse_in_order(text, day_first)]) for day_first in orders]
    best = _most_complete(readings)
    table.refuse(best.isna() & ~is_blank, column, "is not a date, or not spelled like the others. Correct it.")
    for other in readings:
        if other.count() == best.count():
            table.refuse(
                (other != best) & ~is_blank, column, f"could have the day or the month first. {NAME_THE_ORDER}"
            )
    return best


def _possible_orders(table: Table, column: str) -> tuple[bool, ...]:
    """The values of `day_first` to try. Training's holds, unless some dates allow only the other."""
    if table.spelling.day_first is not None:
        return (table.spelling.day_first,)
    trained = table.trained_formats.get(column)
    if trained not in ("day first", "month first"):
        return (False, True)
    was_day_first = trained == "day first"
    if day_order(table, column) in (None, was_day_first):
        return (was_day_first,)

    starts = table[column].str.extract(DAY_AND_MONTH).astype(float)
    reads_both_ways = (starts <= 12).all(axis=1) & (starts["first"] != starts["second"])
    problem = f"reads two ways: training's dates had the {trained}, and others here do not. {NAME_THE_ORDER}"
    table.refuse(reads_both_ways, column, problem)
    return (not was_day_first,)


def _most_complete(readings: list[pd.Series]) -> pd.Series:
    return max(readings, key=pd.Series.count)


def _parse_in_order(text: pd.Series, day_first: bool) -> pd.Series:
    """Reads the column in the format of its first date, then what is left in the format of the first of those."""
    dates = pd.Series(pd.NaT, index=text.index, dtype="datetime64[us, UTC]")
    for _ in range(MOST_FORMATS):
        unread = text[dates.isna()].dropna()
        date_format = None if unread.empty else _guess_format(unread.iloc[0], day_first)
        if date_format is None:
            break
        parsed = pd.to_datetime(text, format=date_format, errors="coerce", utc=True)
        dates = dates.fillna(parsed.dt.as_unit("us"))
    return dates


def _guess_format(date: str, day_first: bool) -> str | None:
    """Dates that start with the year always have the month next."""
    match = YEAR_LAST.match(date)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        if match is None:
            return guess_datetime_format(date)
        # pandas would pick the order for itself, so it is asked about the time of day alone.
        iso_format = guess_datetime_format("2000-01-31" + date[match.end() :])
    if iso_format is None:
        return None
    day_and_month = ["%d", "%m"] if day_first else ["%m", "%d"]
    year = "%Y" if len(match["year"]) == 4 else "%y"
    return match["separator"].join([*day_and_month, year]) + iso_format.removeprefix("%Y-%m-%d")
