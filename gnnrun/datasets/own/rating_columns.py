"""Which columns of a table hold the user, the item and the rating."""

import itertools
from collections.abc import Mapping
from dataclasses import replace
from typing import Literal

import numpy as np

from gnnrun.data.unix_times import are_unix_times_in_some_unit
from gnnrun.datasets.own.choice_columns import refuse_flag_as_ratings, refuse_rows_that_say_no
from gnnrun.datasets.own.edges.end_columns import ROW_NAMES
from gnnrun.datasets.own.edges.ends import ACTORS, THINGS
from gnnrun.datasets.own.graph_files.tool_exports import with_export_names
from gnnrun.errors import InputError, listing
from gnnrun.options import Layout
from gnnrun.tables import cells
from gnnrun.tables.files import read_table
from gnnrun.tables.layout import header_is_data
from gnnrun.tables.spelling import Column, Spelling
from gnnrun.tables.splits import NO_COLUMN
from gnnrun.tables.table import Table, TableSource, words

Role = Literal["user", "item", "rating"]
Found = dict[Role, str | None]
"""The column of each role that is wanted, or None while it is not known."""

USUAL_NAMES: dict[Role, tuple[str, ...]] = {
    "user": ("user", "user id", "userid", "customer", "customer id"),
    "item": ("item", "item id", "itemid", "movie", "movie id", "movieid", "product", "product id"),
    "rating": ("rating", "score", "stars"),
}
ROLE_WORDS: dict[Role, frozenset[str]] = {
    "user": frozenset({*ACTORS, "reviewer", "rater", "buyer"}),
    "item": frozenset({*THINGS, "asin", "isbn", "anime", "joke", "recipe"}),
    "rating": frozenset({"rating", "score", "stars", "overall", "grade"}),
}
FACT_WORDS = frozenset({"avg", "average", "mean", "count", "num", "total", "age", "category", "genre", "price"})
"""Words that make a column a fact about the user or the item."""
NO_RATING_WORDS = frozenset({"id", "row", "price", "amount", "quantity", "qty", "count", "age"})
MOST_LEVELS_IN_A_ROW = 10
"""A longer run of 1, 2, 3... numbers the rows."""
TIME_WORDS = frozenset({"time", "timestamp", "date", "datetime", "ts", "year"})
BOOKKEEPING_NAMES = (["id"], ["unnamed"], ["index"], ["split"])
"""The words of columns that number or divide the rows."""


def read_ratings_table(
    source: TableSource, spelling: Spelling, chosen: Mapping[Role, Column | None], layout: Layout, time: Column | None
) -> tuple[Table, dict[str, str]]:
    """The table and each role's column. The rating is left out if the table has none, or the user has said so."""
    table = _read_with_header_checked(source, spelling, chosen, layout)
    lacks_ratings = chosen["rating"] is None and _lacks_ratings(table, chosen, layout, time)
    if lacks_ratings:
        refuse_rows_that_say_no(table)
    if lacks_ratings or chosen["rating"] == NO_COLUMN:
        chosen = {role: name for role, name in chosen.items() if role != "rating"}
    return table, dict(zip(chosen, _columns_for(table, chosen, layout, time), strict=True))


def _lacks_ratings(table: Table, chosen: Mapping[Role, Column | None], layout: Layout, time: Column | None) -> bool:
    """No column is called like a rating, and none beside the user's and the item's has numbers that could be one."""
    if layout == "plain":
        return False
    named = _named_columns(table, chosen, layout)
    if named["rating"] is not None:
        return False
    ends = _columns_for(table, {"user": chosen["user"], "item": chosen["item"]}, layout, time)
    others = [column for column in _spare_columns(table, named) if column not in (*ends, table.find(time))]
    return not any(_could_have_a_role(table, column) and _could_be_ratings(table, column) for column in others)


def _could_be_ratings(table: Table, column: str) -> bool:
    """A few cells that are no numbers are faults in a column of numbers, which reading it will point out."""
    if NO_RATING_WORDS.intersection(words(column)):
        return False
    values = cells.try_numbers(table, column).values
    known = values[~np.isnan(values)]
    counts_rows = len(known) > MOST_LEVELS_IN_A_ROW and (np.diff(known) == 1).all()
    return len(known) > 0 and known.min() < known.max() and not counts_rows


def read_roles(
    source: TableSource, spelling: Spelling, chosen: Mapping[Role, Column | None], layout: Layout
) -> tuple[Table, list[str]]:
    """The table, and a column for each role in `chosen`, which maps a role to the user's option for it."""
    table = _read_with_header_checked(source, spelling, chosen, layout)
    return table, _columns_for(table, chosen, layout, time=None)


def named_user_and_item(table: Table, user: Column | None, item: Column | None) -> list[str]:
    """Those of the two columns that the options or the header name."""
    found = _named_columns(table, {"user": user, "item": item}, "auto")
    return [column for column in found.values() if column is not None]


def _named_columns(table: Table, chosen: Mapping[Role, Column | None], layout: Layout) -> Found:
    """A column is the one that the user named, or else has a usual name, or else a telling word in its name."""
    found = {role: table.chosen(name, f"dataset.{role}", *USUAL_NAMES[role]) for role, name in chosen.items()}
    return _with_roles_from_words(table, found) if layout == "auto" else found


def _columns_for(table: Table, chosen: Mapping[Role, Column | None], layout: Layout, time: Column | None) -> list[str]:
    """The roles that names leave open take the remaining columns in order."""
    found = _named_columns(table, chosen, layout)
    spare = [column for column in _spare_columns(table, found) if column != table.find(time)]
    if layout == "auto":
        spare = _likeliest_first(table, spare, found)
    if len(spare) < len(_open_roles(found)):
        raise InputError(f"{table.name} needs columns for {listing(found)}, and has: {listing(table.columns)}.")

    next_spare = iter(spare)
    columns = {role: next(next_spare) if column is None else column for role, column in found.items()}
    _refuse_shared_columns(table, columns)
    if layout == "auto" and "rating" in chosen and chosen["rating"] is None:
        _refuse_times_as_ratings(table, columns["rating"])
        if found["rating"] is None:
            refuse_flag_as_ratings(table, columns["rating"])
    return list(columns.values())


def _read_with_header_checked(
    source: TableSource, spelling: Spelling, chosen: Mapping[Role, Column | None], layout: Layout
) -> Table:
    """Among ids a header looks like any other row, so one with no expected name may be the first row of data."""
    expected = [*chosen.values(), *(name for names in USUAL_NAMES.values() for name in names)]
    table = read_table(source, spelling, expected)
    if layout == "plain":
        return table
    table = with_export_names(table)
    if table.find(*expected) is None and header_is_data(table, table.columns[:2]):
        return read_table(source, replace(spelling, header=False))
    return table


def _open_roles(found: Found) -> list[Role]:
    return [role for role, column in found.items() if column is None]


def _spare_columns(table: Table, found: Found) -> list[str]:
    return [column for column in table.columns if column not in (*found.values(), ROW_NAMES)]


def _with_roles_from_words(table: Table, found: Found) -> Found:
    """Fills in each role for which just one column has a telling word, as `reviewerID` has for the user."""
    spare = _spare_columns(table, found)
    guessed = dict(found)
    for role in _open_roles(found):
        fitting = [column for column in spare if _words_fit(column, role)]
        fitting_ids = [column for column in fitting if "id" in words(column)]
        if fitting_ids:
            fitting = fitting_ids
        if len(fitting) == 1:
            guessed[role] = fitting[0]
    return guessed


def _words_fit(column: str, role: Role) -> bool:
    column_words = words(column)
    if FACT_WORDS.intersection(column_words):
        return False
    if role != "rating" and ROLE_WORDS["rating"].intersection(column_words):  # `user_rating` is not the user.
        return False
    return bool(ROLE_WORDS[role].intersection(column_words))


def _likeliest_first(table: Table, spare: list[str], found: Found) -> list[str]:
    """Moves times and row numbers to the end. Refuses a table whose header still leaves a choice."""
    open_roles = _open_roles(found)
    if not open_roles or len(spare) <= len(open_roles):
        return spare
    likely = [column for column in spare if _could_have_a_role(table, column)]
    if table.has_header and len(likely) > len(open_roles) and "rating" in found:
        options = " and ".join(f"dataset.{role}" for role in open_roles)
        if "rating" in open_roles:
            options += ", or dataset.rating=none for clicks"
        raise InputError(f"{table.name} has the columns {listing(table.columns)}. Say which is which with {options}.")
    return likely + [column for column in spare if column not in likely]


def _could_have_a_role(table: Table, column: str) -> bool:
    if table.has_header:
        return not _holds_times(table, column) and words(column) not in BOOKKEEPING_NAMES
    # Ids can be as large as Unix times, so without a header the first two columns are never taken for those.
    return column in table.columns[:2] or not _holds_times(table, column)


def _refuse_shared_columns(table: Table, columns: dict[Role, str]) -> None:
    for first, second in itertools.combinations(columns, 2):
        if columns[first] == columns[second]:
            raise InputError(
                f"{table.name}: the column {columns[first]!r} cannot be both the {first} and the {second}. Name "
                f"different columns with dataset.{first} and dataset.{second}."
            )


def _refuse_times_as_ratings(table: Table, column: str) -> None:
    if _holds_times(table, column):
        raise InputError(
            f"{table.name}: the column {column!r} holds times, not ratings. Name the ratings with "
            "dataset.rating=COLUMN, or add dataset.rating=none if there are none."
        )


def _holds_times(table: Table, column: str) -> bool:
    if TIME_WORDS.intersection(words(column)) or cells.looks_like_dates(table, column):
        return True
    return are_unix_times_in_some_unit(cells.try_numbers(table, column).values)
