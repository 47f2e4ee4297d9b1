"""The column that says when each edge or node came to be."""

from collections.abc import Collection, Sequence

import numpy as np

from gnnrun.data.records import PARTS
from gnnrun.data.unix_times import UNITS_PER_SECOND, are_unix_times_in_some_unit
from gnnrun.errors import InputError, counted, listing
from gnnrun.tables import cells
from gnnrun.tables.date_names import names_a_beginning, names_the_latest
from gnnrun.tables.date_spellings import PERIOD, with_usual_dates
from gnnrun.tables.spelling import Column
from gnnrun.tables.splits import NO_COLUMN
from gnnrun.tables.table import Table, fold, words
from gnnrun.tables.times import Dates, Times, Zone, have_the_size_of_serials, holds_times_of_day, read_times

TAKEN_UNNAMED = ("time", "timestamp", "date", "datetime", "ts")
"""A column of edges with one of these names is their time."""
CLOCK_WORDS = frozenset({*TAKEN_UNNAMED, "t", "at", "when", "created", "epoch", "unix", "unixtime", "utc"})
"""Under a name without one, a large number is more likely an id or an amount than a Unix time."""
NAMES_OF_SERIALS = CLOCK_WORDS | {"on"}
"""Under a name with one of these, a number such as 45,000 may be a spreadsheet's date."""
USUAL_UNIX_SECONDS = (6e8, 2.2e9)
"""From 1989 to 2039. Without a header, only the size of a number says that it is a time."""
FEW_BLANK_TIMES = 0.05
"""A column of dates with more blanks is the time only for want of another."""
MOST_BLANK_TIMES = 0.5
"""With more, it is about something that happens to some rows only, such as a refund."""
PERIOD_WORDS = frozenset({"year", "month", "week", "day", "on"})
SAMPLED_ROWS = 200


def is_named(time: Column | None) -> bool:
    return time is not None and time != NO_COLUMN


def times_in(table: Table, column: str, dates: Dates) -> Times:
    if not len(table):
        raise InputError(f"{table.name} has no rows, so it has no times.")
    table = table.with_numbers_kept()
    day_columns: list[str] = []
    if holds_times_of_day(table, column):
        table, day_columns = _with_its_day(table, column, dates)
    elif dates != "plain":
        table = with_usual_dates(table, column)
    sample = table.sample(column, slice(SAMPLED_ROWS))
    table.refuse(
        np.arange(len(table)) < sample.str.fullmatch(rf"{PERIOD}|\d{{4}}-?Q[1-4]").all(),
        column,
        "is a period, and not a time. Write its first day, as 2024-01-01, or number the periods.",
    )
    times = read_times(table, column, dates)
    return times._replace(dated=bool(times.dated), columns=times.columns + day_columns, zone=_zone_in(table, column))


def times_of_rows(table: Table, column: str, dates: Dates) -> Times:
    """`times_in` for the column `dataset.time`, which the user may not have asked for."""
    try:
        return times_in(table, column, dates)
    except InputError as error:
        if table.as_in_training("time") is not None or "dataset.time=none" in str(error):
            raise
        raise InputError(f"{error} To do without times, add dataset.time=none.") from error


def _with_its_day(table: Table, column: str, dates: Dates) -> tuple[Table, list[str]]:
    """Also the column that it took, unless `read_times` will. Alone, times of day would put all days in one."""
    if table.find("date") is not None:
        return with_usual_dates(table, str(table.find("date"))), []
    others = [name for name in table.columns if name != column]
    days = [name for name in others if cells.looks_like_dates(with_usual_dates(table, name), name)]
    if len(days) == 1:
        joined = with_usual_dates(table, days[0])[days[0]].str.removesuffix(" 00:00:00") + " " + table[column]
        return table.with_column(column, joined), days
    steps = np.diff(read_times(table, column, dates).time)
    if days or (steps.min(initial=0) < 0 < steps.max(initial=0)):
        fix = f"Which of {listing(days)} is their day? Call it date" if days else "Add a column called date"
        raise InputError(f"{table.name}: {column!r} holds only times of day. {fix}, or add dataset.time=none.")
    return table, []


def _zone_in(table: Table, column: str) -> Zone:
    if not cells.looks_like_dates(table, column):
        return "utc"
    stored_zone = getattr(table.stored(column).type, "tz", None)
    if stored_zone is not None:
        return "utc" if stored_zone in ("UTC", "+00:00") else "other"
    offsets = table.sample(column, slice(SAMPLED_ROWS)).str.extract(r":\d\d(?:\.\d+)? ?([+-][\d:]+|Z|UTC)$")[0].dropna()
    if offsets.empty:
        return "none"
    return "other" if offsets.str.contains("[1-9]").any() else "utc"


def named_times(table: Table, time: Column | None, dates: Dates) -> Times | None:
    """`time` and `dates` are the data set's options."""
    if time is not None and time != NO_COLUMN:
        return times_of_rows(table, table.column(time, "dataset.time"), dates)
    if dates != "auto":
        raise InputError("dataset.dates has no effect without dataset.time. Give that too, or leave it out.")
    return None


def without_times(table: Table, time_columns: Sequence[str]) -> Table:
    """For finding the other columns. Without a header they keep their names, which are their positions in the file."""
    return table.select([column for column in table.columns if column not in time_columns])


def usual_time_column(table: Table) -> str | None:
    """By its name. Of a date and a time of day, it is the latter, to which `times_in` joins the former.

    Beside dates, a `time` of plain numbers is a duration or the like.
    """
    by_name = {fold(column): column for column in table.columns if not table.is_empty(column)}
    named = [by_name[name] for name in TAKEN_UNNAMED if name in by_name]
    if len(named) < 2:
        return named[0] if named else None
    telling = [name for name in named if holds_dates(table, name) or _could_be_times_of_day(table, name)]
    return (telling or named)[0]


def likely_time_columns(table: Table, taken: Collection[str]) -> list[str]:
    """For a table without a usual name: the columns that are likeliest to say when a row happened.

    Those that are `taken` have another role. Several are equally likely.
    """
    found = [column for column in table.columns if column not in taken and _may_time_each_row(table, column)]
    found = [column for column in found if table[column].nunique() >= len(PARTS)]  # Not the day of the export.
    found = [column for column in found if not names_the_latest(column)] or found
    return [column for column in found if cells.blank(table, column).mean() <= FEW_BLANK_TIMES] or found


def _may_time_each_row(table: Table, column: str) -> bool:
    if names_a_beginning(column):
        return False
    is_dated = holds_dates(table, column)
    if not (is_dated or _may_be_serial_dates(table, column)) or cells.blank(table, column).mean() >= MOST_BLANK_TIMES:
        return False
    if not is_dated:
        return True
    values, bad = cells.try_numbers(table, column)
    if bad.any() or not CLOCK_WORDS.isdisjoint(words(column)):
        return True
    if table.has_header or column in table.columns[:2]:
        return False
    earliest, latest = USUAL_UNIX_SECONDS
    return any(earliest * unit < np.nanmin(values) and np.nanmax(values) < latest * unit for unit in UNITS_PER_SECOND)


def _may_be_serial_dates(table: Table, column: str) -> bool:
    """By its name and its size. If its digits leave a doubt, reading it asks the user."""
    if NAMES_OF_SERIALS.isdisjoint(words(column)):
        return False
    values, bad = cells.try_numbers(table, column)
    known = values[~np.isnan(values)]
    return not bad.any() and len(known) > 0 and have_the_size_of_serials(known)


def holds_dates(table: Table, column: str) -> bool:
    """In any spelling, or as Unix times."""
    if cells.looks_like_dates(with_usual_dates(table, column), column):
        return True
    values, bad = cells.try_numbers(table.take(np.arange(min(len(table), SAMPLED_ROWS))), column)
    return not bad.any() and are_unix_times_in_some_unit(values)


def _could_be_times_of_day(table: Table, column: str) -> bool:
    """A spreadsheet saves one as a share of the day."""
    values, bad = cells.try_numbers(table, column)
    return holds_times_of_day(table, column) or bool(not bad.any() and ((values >= 0) & (values < 1)).all())


def note_on_unused_times(table: Table, used: Sequence[str | None], time: Column | None) -> list[str]:
    """`time` is the option. Without times the split is drawn, and so trains on the future."""
    unused = [column for column in table.columns if column not in used] if time is None else []
    found = next((column for column in unused if _looks_like_times(table, column)), None)
    if found is None:
        return []
    return [
        f"{table.name}: {found} seems to hold times, which this run does not follow, so it may learn from the future. "
        f"To split by them, add dataset.time={found}."
    ]


def _looks_like_times(table: Table, column: str) -> bool:
    """Enough for a note, and not for taking it unasked."""
    if names_a_beginning(column) or table.is_empty(column):
        return False
    if holds_dates(table, column):
        return True
    sample = table.sample(column, slice(SAMPLED_ROWS))
    is_named = not (CLOCK_WORDS | PERIOD_WORDS).isdisjoint(words(column))
    return bool(sample.str.fullmatch(PERIOD).all() or (is_named and sample.str.contains(r"\d{4}").mean() > 0.5))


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
    zoned = [name for name, times in named_times.items() if times.zone == "other"]
    unzoned = [name for name, times in named_times.items() if times.zone == "none"]
    if zoned and unzoned:
        raise InputError(
            f"The times of {zoned[0]} have a time zone, and those of {unzoned[0]} have none, so hours of the future "
            "could be seen. Write both with a zone, or both without."
        )
    return bool(dated)


def note_on_times(table: Table, times: Times) -> str:
    kind = "dates" if times.dated else "plain numbers"
    moments = counted(len(np.unique(times.time)), "moment")
    return f"{table.name}: the times are {kind} in {' and '.join(times.columns[::-1])}, with {moments}."
