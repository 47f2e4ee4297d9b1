"""Tables of (user, item, rating)."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
import pandas as pd

from gnnrun.data.records import PARTS, Dataset, Parts, Ratings
from gnnrun.data.unix_times import looks_like_unix_times
from gnnrun.datasets.own.edges.ends import ACTORS, THINGS
from gnnrun.datasets.own.edges.tool_exports import with_export_names
from gnnrun.errors import InputError, counted, listing
from gnnrun.options import FilePath, Layout, Text
from gnnrun.tables import cells
from gnnrun.tables.doubtful_blanks import refuse_doubtful_quantities
from gnnrun.tables.files import read_table
from gnnrun.tables.layout import header_is_data
from gnnrun.tables.splits import NO_SPLIT, find_split
from gnnrun.tables.table import Column, Table, TableOptions, words

USUAL = {
    "user": ("user", "user id", "userid", "customer", "customer id"),
    "item": ("item", "item id", "itemid", "movie", "movie id", "movieid", "product", "product id"),
    "rating": ("rating", "score", "stars"),
}
ROLE_WORDS = (
    ACTORS | {"reviewer", "rater", "buyer"},
    THINGS | {"asin", "isbn", "anime", "joke", "recipe"},
    {"rating", "score", "stars", "overall", "grade"},
)
NOT_OWN = frozenset({"avg", "average", "mean", "count", "num", "total", "age", "category", "genre", "price"})
"""Words that make a column a fact about the user or the item."""
TIME_WORDS = frozenset({"time", "timestamp", "date", "datetime", "ts", "year"})


@dataclass(kw_only=True)
class RatingTable(TableOptions, Dataset):
    """Columns are found by their usual names, or else are the first three."""

    path: FilePath
    user: Annotated[Column, Text.NAME] | None = None
    item: Annotated[Column, Text.NAME] | None = None
    rating: Annotated[Column, Text.NAME] | None = None
    split: Annotated[Column, Text.NAME] | None = None
    layout: Layout = "auto"
    predicting: bool = False

    def read(self) -> Ratings:
        table, (user, item, rating) = self.table(3)
        values = cells.numbers(table, rating)
        refuse_doubtful_quantities(table, rating, values)
        notes = list(table.notes)
        if blank := int(np.isnan(values).sum()):
            notes.append(f"Left out {counted(blank, 'row')} with no rating.")
        if np.isnan(values).all():
            raise InputError(
                f"{table.path.name}: the column {rating!r} holds no ratings. Name another with dataset.rating."
            )
        table, values = table.take(~np.isnan(values)), values[~np.isnan(values)]
        split = NO_SPLIT if self.predicting else find_split(table, self.split, [user, item, rating])
        notes += [f"Users are in the column {user}, items in {item}, and ratings in {rating}.", *split.notes]
        notes += table.unused([user, item, rating, *split.columns])
        names = [parts.names(len(table)) for parts in split.parts()]
        return ratings_of(cells.ids(table, user), cells.ids(table, item), values, names, notes)

    def table(self, needed: int) -> tuple[Table, list[str]]:
        """The table, and its first `needed` of the user, item and rating columns."""
        expected = [self.user, self.item, self.rating, *(name for names in USUAL.values() for name in names)]
        table = read_table(self.path, self, expected)
        if self.layout == "auto":
            table = with_export_names(table)
            if table.find(*expected) is None and header_is_data(table, table.columns[:2]):
                table = read_table(self.path, replace(self, header=False))
        named = [table.chosen(getattr(self, role), f"dataset.{role}", *names) for role, names in USUAL.items()][:needed]
        spare = [column for column in table.columns if column not in named and column != "column 1"]
        if self.layout == "auto":
            named, spare = _guess_columns(table, named, spare)
        columns = [name or (spare.pop(0) if spare else "") for name in named]
        if not all(columns):
            raise InputError(
                f"{table.path.name} needs columns for {listing(list(USUAL)[:needed])}, and has: "
                f"{listing(table.columns)}."
            )
        if needed == 3 and self.rating is None and self.layout == "auto" and _holds_times(table, columns[2]):
            raise InputError(
                f"{table.path.name}: the column {columns[2]!r} holds times, not ratings. Name the ratings with "
                "dataset.rating=COLUMN. To predict who meets which item without ratings, use dataset=csv "
                "dataset.edges=FILE task=link."
            )
        return table, columns


def _guess_columns(table: Table, named: list[str | None], spare: list[str]) -> tuple[list[str | None], list[str]]:
    """Fills in the roles that a word in a header gives, and orders the `spare` columns for the roles that are left."""
    found = list(named)
    for index, role_words in enumerate(ROLE_WORDS[: len(named)]):
        fitting = [column for column in spare if role_words & set(words(column)) and not NOT_OWN & set(words(column))]
        fitting = [column for column in fitting if index == 2 or not ROLE_WORDS[2] & set(words(column))]
        fitting = [column for column in fitting if "id" in words(column)] or fitting
        if found[index] is None and len(fitting) == 1:
            found[index] = fitting[0]
    spare = [column for column in spare if column not in found]
    open_roles = [role for role, column in zip(USUAL, found, strict=False) if column is None]
    if len(spare) <= len(open_roles) or not open_roles:
        return found, spare
    # Ids can be as large as Unix times, so without a header the first two columns are never taken for those.
    protected = [] if table.has_header else table.columns[:2]
    likely = [column for column in spare if column in protected or not _holds_times(table, column)]
    if table.has_header:
        likely = [column for column in likely if words(column) not in (["id"], ["unnamed"], ["index"], ["split"])]
    if table.has_header and len(likely) > len(open_roles) and len(named) == 3:
        options = " and ".join(f"dataset.{role}" for role in open_roles)
        raise InputError(
            f"{table.path.name} has the columns {listing(table.columns)}. Say which is which with {options}."
        )
    return found, likely + [column for column in spare if column not in likely]


def _holds_times(table: Table, column: str) -> bool:
    if TIME_WORDS.intersection(words(column)) or cells.looks_like_dates(table, column):
        return True
    values = cells.try_numbers(table, column)[0]
    known = values[~np.isnan(values)]
    return any(looks_like_unix_times(known, per_second) for per_second in (1, 1e3, 1e6, 1e9))


def ratings_of(
    user: pd.Series, item: pd.Series, values: np.ndarray, splits: list[np.ndarray], notes: list[str]
) -> Ratings:
    """`splits` name each row's part. Repeats of one user's rating of one item are averaged: left apart, one could give
    the other away."""
    (user_code, users), (item_code, items) = (pd.factorize(ids, sort=True) for ids in (user, item))
    _, first, merged = np.unique(user_code * len(items) + item_code, return_index=True, return_inverse=True)
    for part in splits:
        if (part != part[first][merged]).any():
            row = (part != part[first][merged]).argmax()
            raise InputError(
                f"User {user.iloc[row]!r} rates item {item.iloc[row]!r} in two parts of the split. Keep one of the "
                "rows, or add dataset.split=none."
            )
    if len(first) < len(values):
        notes = [*notes, f"Averaged {counted(len(values) - len(first), 'repeated rating')}."]
    return Ratings(
        users=users.to_numpy(dtype=object),
        items=items.to_numpy(dtype=object),
        user=user_code[first],
        item=item_code[first],
        values=np.bincount(merged, values) / np.bincount(merged),
        splits=tuple(Parts(*(np.flatnonzero(part[first] == name) for name in PARTS)) for part in splits),
        notes=tuple(notes),
    )
