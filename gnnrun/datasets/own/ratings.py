"""`dataset=ratings`: the user's table of users and items, with or without ratings."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from gnnrun.data.history import History
from gnnrun.data.records import Dataset, Labels, Links, Network, NodeKinds, Ratings
from gnnrun.datasets.own.choice_columns import choice_columns, refuse_new_rows_that_say_no
from gnnrun.datasets.own.edges.pairs import spelling_of_pairs
from gnnrun.datasets.own.histories import history_of_events
from gnnrun.datasets.own.rating_columns import ROLE_WORDS, Role, read_ratings_table, read_roles
from gnnrun.errors import InputError, counted
from gnnrun.options import Layout
from gnnrun.tables import cells
from gnnrun.tables.doubtful_blanks import refuse_doubtful_quantities
from gnnrun.tables.event_times import (
    is_named,
    named_times,
    note_on_times,
    note_on_unused_times,
    refuse_other_use,
)
from gnnrun.tables.spelling import Blanks, Column, ColumnOption, Decimal, Spelling, TrainedColumns, TrainedFormats
from gnnrun.tables.splits import NO_PART, NO_SPLIT, find_split, parts_of
from gnnrun.tables.table import Table, TableOption, TableSource, words
from gnnrun.tables.times import Dates


@dataclass(frozen=True, eq=False, kw_only=True)
class RatingSpec:
    """The fields after `spelling` are the options of `RatingTable`."""

    source: TableSource
    spelling: Spelling = field(default_factory=Spelling)
    user: Column | None = None
    item: Column | None = None
    rating: Column | None = None
    split: Column | None = None
    time: Column | None = None
    dates: Dates = "auto"
    layout: Layout = "auto"
    predicting: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class RatingTable(Dataset):
    """One rating or click a row. The columns are found by their usual names, or else are the first three."""

    path: TableOption
    user: ColumnOption | None = None
    item: ColumnOption | None = None
    rating: ColumnOption | None = None
    split: ColumnOption | None = None
    time: ColumnOption | None = None
    dates: Dates = "auto"
    layout: Layout = "auto"
    header: bool | None = None
    encoding: str | None = None
    decimal: Decimal | None = None
    day_first: bool | None = None
    missing: Blanks | None = None
    predicting: bool = False
    trained_columns: TrainedColumns = field(default_factory=dict)
    trained_formats: TrainedFormats = field(default_factory=dict)

    def read(self) -> Ratings | History:
        return read_ratings(self.spec(self.path))

    def spec(self, source: TableSource) -> RatingSpec:
        """These options, for reading `source`."""
        return RatingSpec(
            source=source,
            spelling=Spelling(
                header=self.header,
                encoding=self.encoding,
                decimal=self.decimal,
                day_first=self.day_first,
                missing=self.missing,
                trained_columns=self.trained_columns,
                trained_formats=self.trained_formats,
            ),
            user=self.user,
            item=self.item,
            rating=self.rating,
            split=self.split,
            time=self.time,
            dates=self.dates,
            layout=self.layout,
            predicting=self.predicting,
        )


class PairTable(NamedTuple):
    table: Table
    user_column: str
    item_column: str


def open_ratings(spec: RatingSpec) -> tuple[Table, dict[str, str]]:
    """The table, and the column of each role that it has."""
    chosen: dict[Role, Column | None] = {"user": spec.user, "item": spec.item, "rating": spec.rating}
    return read_ratings_table(
        spec.source, spec.spelling, chosen, spec.layout, spec.time if is_named(spec.time) else None
    )


def read_ratings(spec: RatingSpec) -> Ratings | History:
    table, found = open_ratings(spec)
    columns = list(found.values())
    notes = list(table.notes)
    if "rating" in found:
        table, values = _rated_rows(table, found["rating"], notes)
        notes.append(
            f"Users are in the column {found['user']}, items in {found['item']}, and ratings in {found['rating']}."
        )
        if not spec.predicting and (values.min() == values.max() or _is_a_guess(spec, found["rating"])):
            notes.append(f"If {found['rating']} holds no ratings, and the rows are clicks, add dataset.rating=none.")
    else:
        values = None
        notes.append(f"Users are in the column {found['user']}, and items in {found['item']}. There are no ratings.")
        if spec.predicting:
            refuse_new_rows_that_say_no(table, columns)
        elif passed_over := choice_columns(table, columns):
            found["choice"] = passed_over[0]
    split = NO_SPLIT if spec.predicting else find_split(table, spec.split, columns)
    notes += split.notes
    # Without ratings in time, times serve only to split. A model that needs them says so itself.
    lacks_times = spec.predicting and is_named(spec.time) and table.find(spec.time) is None
    times = None if lacks_times else named_times(table, spec.time, spec.dates)
    notes += table.unused([*columns, *split.columns, *(() if times is None else times.columns)])
    notes += note_on_unused_times(table, [*columns, *split.columns], spec.time)
    user_ids, item_ids = cells.ids(table, found["user"]), cells.ids(table, found["item"])
    formats = cells.formats_of(table, numbers=columns[2:])
    if times is None:
        ratings = ratings_of(user_ids, item_ids, values, split.codes, notes)
        return replace(ratings, inferred_options={"trained_columns": found, "trained_formats": formats})

    refuse_other_use(table, times.columns, columns)
    network = replace(
        _network_of(user_ids, item_ids, None if values is None else Labels(values[:, None], names=("rating",))),
        notes=(*notes, note_on_times(table, times), *times.notes),
        inferred_options={
            "trained_columns": found | {"time": times.columns[0]},
            "trained_formats": formats | times.formats,
        },
    )
    return history_of_events(network, times.time, times.dated, split.codes)


def _is_a_guess(spec: RatingSpec, column: str) -> bool:
    return spec.rating is None and ROLE_WORDS["rating"].isdisjoint(words(column))


def _rated_rows(table: Table, column: str, notes: list[str]) -> tuple[Table, np.ndarray]:
    """The rows that have a rating, and those ratings. It adds to `notes`."""
    values = cells.numbers(table, column)
    refuse_doubtful_quantities(table, column, values)
    is_rated = ~np.isnan(values)
    if not is_rated.any():
        raise InputError(f"{table.name}: the column {column!r} holds no ratings. Name another with dataset.rating.")
    num_unrated = int((~is_rated).sum())
    if num_unrated:
        notes.append(f"Left out {counted(num_unrated, 'row')} with no rating.")
    return table.take(is_rated), values[is_rated]


def _network_of(user_ids: pd.Series, item_ids: pd.Series, ratings: Labels | None) -> Network:
    """A link from the user to the item for each rating."""
    user, users = pd.factorize(user_ids, sort=True)
    item, items = pd.factorize(item_ids, sort=True)
    return Network(
        ids=np.concatenate([("user:" + users).to_numpy(dtype=object), ("item:" + items).to_numpy(dtype=object)]),
        typed_ids=users.append(items).to_numpy(dtype=object),
        kinds=NodeKinds(np.repeat([0, 1], [len(users), len(items)]), ("user", "item")),
        links=Links(np.stack([user, len(users) + item]), directed=True, labels=ratings),
    )


def read_pairs(source: TableSource, ratings: Ratings | None = None) -> PairTable:
    """A table of users and items whose ratings are to be predicted from `ratings`."""
    chosen: dict[Role, Column | None] = {"user": None, "item": None}
    spelling = Spelling() if ratings is None else spelling_of_pairs(ratings)
    table, (user_column, item_column) = read_roles(source, spelling, chosen, "auto")
    return PairTable(table, user_column, item_column)


def ratings_of(
    user_ids: pd.Series,
    item_ids: pd.Series,
    values: np.ndarray | None,
    splits: list[np.ndarray],
    notes: Sequence[str] = (),
) -> Ratings:
    """The record of these rows. Each of `splits` gives each row's part, as `SplitColumns.codes` does.

    Repeats of one user's rating of one item are averaged: left apart, one could give the other away.
    Without `values` the rows are clicks, and repeats count once.
    """
    user, users = pd.factorize(user_ids, sort=True)
    item, items = pd.factorize(item_ids, sort=True)
    _, first_row, pair_of_row = np.unique(user * len(items) + item, return_index=True, return_inverse=True)
    if values is None:
        splits = [_earliest_parts(part, pair_of_row) for part in splits]
    for part in splits:
        _refuse_pairs_in_two_parts(user_ids, item_ids, part != part[first_row][pair_of_row])
    num_repeats = len(user) - len(first_row)
    if num_repeats and values is None:
        notes = [*notes, f"Left out {counted(num_repeats, 'row')} in which a user meets an item again."]
    elif num_repeats:
        notes = [*notes, f"Averaged {counted(num_repeats, 'repeated rating')}."]
    return Ratings(
        users=users.to_numpy(dtype=object),
        items=items.to_numpy(dtype=object),
        user=user[first_row],
        item=item[first_row],
        values=np.bincount(pair_of_row, values) / np.bincount(pair_of_row),
        are_clicks=values is None,
        highest=pd.Series(values).groupby(pair_of_row).max().to_numpy() if num_repeats and values is not None else None,
        splits=tuple(parts_of(part[first_row]) for part in splits),
        notes=tuple(notes),
    )


def _earliest_parts(part: np.ndarray, pair_of_row: np.ndarray) -> np.ndarray:
    """A click that repeats one of an earlier part is no new choice, and goes with that one."""
    earliest = pd.Series(part).where(part != NO_PART).groupby(pair_of_row).transform("min")
    return earliest.fillna(NO_PART).to_numpy(dtype=part.dtype)


def _refuse_pairs_in_two_parts(user_ids: pd.Series, item_ids: pd.Series, is_in_second_part: np.ndarray) -> None:
    if is_in_second_part.any():
        row = is_in_second_part.argmax()
        raise InputError(
            f"User {user_ids.iloc[row]!r} has item {item_ids.iloc[row]!r} in two parts of the split. Keep one of "
            "the rows, or add dataset.split=none."
        )
