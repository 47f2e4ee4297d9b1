"""When each row of a schema's tables came to be: by a column of its own, or by the rows that it names."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gnnrun.data.history import ALWAYS, NEVER
from gnnrun.datasets.own.schema.links import BLANK, Link
from gnnrun.datasets.own.schema.rows import Rows
from gnnrun.errors import InputError, listing
from gnnrun.tables import cells
from gnnrun.tables.event_times import CLOCK_WORDS, holds_dates, times_in, usual_time_column
from gnnrun.tables.splits import NO_COLUMN
from gnnrun.tables.table import words
from gnnrun.tables.times import Times


class TableTime(NamedTuple):
    """Where a table's times come from. With neither, it has none."""

    own: Times | None = None
    through: Sequence[Link] = ()
    """The row's time is the latest among the rows that these lead to."""
    is_stated: bool = True
    """Whether the schema says so."""

    def in_words(self) -> str:
        if self.own is not None:
            return " and ".join(self.own.columns[::-1])
        return f"that of {' or '.join(dict.fromkeys(link.target for link in self.through))}" if self.through else ""


def timing_of(rows: Rows, links: Sequence[Link], tables: Mapping[str, Rows]) -> TableTime:
    """`time` is a column, a link's column, a linked table, or `TABLE.COLUMN` for the column that is that one's time."""
    stated = rows.spec.time
    if stated == NO_COLUMN:
        return TableTime()
    if stated is None:
        return _unstated(rows, links)
    column = rows.table.find(stated)
    through = [link for link in links if column is not None and rows.links[link.column] == column]
    if column is not None and not through:
        return TableTime(own=_times_of(rows, column))
    target, _, of_target = stated.partition(".")
    through = through or [link for link in links if link.target == target]
    if not through:
        rows.table.column(stated, "dataset.time")
    if of_target and column is None:
        other = tables[target]
        if other.table.column(of_target, "dataset.time") != other.table.find(other.spec.time or of_target):
            raise InputError(
                f"{stated} is not the time of {target}, which is {other.spec.time!r}. Write `time: {target}`."
            )
    return TableTime(through=through)


def _times_of(rows: Rows, column: str) -> Times:
    if not len(rows):
        return Times(np.empty(0), dated=False, columns=[column], notes=[], formats={})
    return times_in(rows.table, column, rows.spec.dates)


def _unstated(rows: Rows, links: Sequence[Link]) -> TableTime:
    """A row cannot be older than one that it names. Were it taken to be, the items of a later order would be seen."""
    column = usual_time_column(rows.table)
    if column is not None and (not len(rows) or cells.looks_like_dates(rows.table, column)):
        return TableTime(own=_times_of(rows, column), is_stated=False)
    return TableTime(through=[link for link in links if link.target != link.table], is_stated=False)


def refuse_unnamed_times(rows: Rows, timing: TableTime) -> None:
    """A table that names other rows and has dates is most likely a log, whose later rows must not be seen."""
    if timing.is_stated or timing.own is not None or not rows.links:
        return
    others = [column for column in rows.table.columns if column not in rows.table.find_each(rows.spec.ignore)]
    candidates = [
        column for column in others if cells.looks_like_dates(rows.table, column) or _is_a_clock(rows, column)
    ]
    if candidates:
        raise InputError(
            f"it has no time, but {listing(candidates, 4)} may say when its rows came to be. Add `time: "
            f"{candidates[0]}`, or the name of a linked table whose time it shares, or `time: none` if all its rows "
            "were there from the start."
        )


def _is_a_clock(rows: Rows, column: str) -> bool:
    is_free = column not in (*rows.links.values(), rows.index.id_column)
    is_named = bool(CLOCK_WORDS.intersection(words(column))) and not cells.try_numbers(rows.table, column).bad.any()
    return is_free and (is_named or holds_dates(rows.table, column))


def refuse_links_to_later_rows(name: str, timing: TableTime, links: Sequence[Link], timed: Collection[str]) -> None:
    """If customers name an order, and orders their customer, the former was filled in later, as a `last_order` is."""
    if timing.own is not None:
        return
    naming_it = {link.table for link in links if link.target == name}
    for link in links:
        if link.table == name and link.target != name and link.target in naming_it and link.target in timed:
            raise InputError(
                f"its column {link.column} names rows of {link.target}, which come later and name its own. That would "
                f"tell the future. Move {link.column} from `links` to `ignore`."
            )


def settle_times(timings: dict[str, TableTime]) -> tuple[dict[str, np.ndarray], dict[str, TableTime]]:
    """The times of the tables that have any, and the timings without the links that lead to no time."""
    times = {name: timing.own.time for name, timing in timings.items() if timing.own is not None}
    for _ in timings:  # A time may pass through all the tables.
        for name, timing in timings.items():
            inherited = [_times_behind(link, times[link.target]) for link in timing.through if link.target in times]
            if inherited:
                latest = np.max(inherited, axis=0)
                has_blanks = np.all([link.rows == BLANK for link in timing.through], axis=0)
                times[name] = np.where(has_blanks & timing.is_stated, NEVER, latest)
    settled = {}
    for name, timing in timings.items():
        through = [link for link in timing.through if link.target in times]
        if timing.is_stated and timing.through and not through:
            raise InputError(f"{name} takes its time from {timing.through[0].target}, which has none. Give that one.")
        settled[name] = timing._replace(through=through)
    return times, settled


def _times_behind(link: Link, of_target: np.ndarray) -> np.ndarray:
    """A row that is missing may be one that is still to come."""
    times = np.where(link.rows == BLANK, ALWAYS, NEVER)
    times[link.rows >= 0] = of_target[link.rows[link.rows >= 0]]
    return times
