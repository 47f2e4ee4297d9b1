"""Tables of (user, item, rating)."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd

from gnnrun.data import cells
from gnnrun.data.downloads import fetch
from gnnrun.data.records import Dataset, Parts, Ratings
from gnnrun.data.table import Column, Table, TableOptions
from gnnrun.data.table_files import read_table
from gnnrun.data.table_labels import read_split
from gnnrun.errors import InputError, counted, listing

USUAL = {
    "user": ("user", "user id", "userid", "customer", "customer id"),
    "item": ("item", "item id", "itemid", "movie", "movie id", "movieid", "product", "product id"),
    "rating": ("rating", "score", "stars"),
}


@dataclass(kw_only=True)
class RatingTable(TableOptions, Dataset):
    """Columns are found by their usual names, or else are the first three."""

    path: str
    user: Column | None = None
    item: Column | None = None
    rating: Column | None = None
    split: Column | None = None
    predicting: bool = False

    def read(self) -> Ratings:
        table, (user, item, rating) = self.table(3)
        values = cells.numbers(table, rating)
        notes = list(table.notes)
        if blank := int(np.isnan(values).sum()):
            notes.append(f"Left out {counted(blank, 'row')} with no rating.")
        if np.isnan(values).all():
            raise InputError(
                f"{table.path.name}: the column {rating!r} holds no ratings. Name another with dataset.rating."
            )
        table, values = table.take(~np.isnan(values)), values[~np.isnan(values)]
        part = None
        if self.split is not None and not self.predicting:
            part = read_split(table, table.column(self.split, "dataset.split")).names(len(table))
        return ratings_of(cells.ids(table, user), cells.ids(table, item), values, part, notes)

    def table(self, needed: int) -> tuple[Table, list[str]]:
        """The table, and its first `needed` of the user, item and rating columns."""
        table = read_table(
            self.path, self, [self.user, self.item, self.rating, *(name for names in USUAL.values() for name in names)]
        )
        named = [table.chosen(getattr(self, role), f"dataset.{role}", *names) for role, names in USUAL.items()][:needed]
        spare = (column for column in table.columns if column not in named and column != "column 1")
        columns = [name or next(spare, "") for name in named]
        if not all(columns):
            raise InputError(
                f"{table.path.name} needs columns for {listing(list(USUAL)[:needed])}, and has: "
                f"{listing(table.columns)}."
            )
        return table, columns


@dataclass(kw_only=True)
class MovieLens(Dataset):
    """MovieLens 100k with its split u1. `path` names a table of other users' ratings to predict from."""

    path: str | None = None
    data_dir: str
    url = "https://files.grouplens.org/datasets/movielens/ml-100k.zip"

    def read(self) -> Ratings:
        if self.path is not None:
            return RatingTable(path=self.path).read()
        folder = fetch(Path(self.data_dir, "movielens-100k"), ["u1.base", "u1.test", "u.item"], self.url)
        files = {"train": "u1.base", "test": "u1.test"}
        rows = pd.concat(
            pd.read_csv(folder / name, sep="\t", header=None, dtype={0: str, 1: str}).assign(part=part)
            for part, name in files.items()
        )
        ratings = ratings_of(rows[0], rows[1], rows[2].to_numpy(dtype=float), rows["part"].to_numpy(), [])
        titles = pd.read_csv(folder / "u.item", sep="|", header=None, encoding="latin-1", dtype=str).set_index(0)[1]
        return replace(ratings, titles=titles.reindex(ratings.items).fillna("").to_numpy(dtype=object))


def ratings_of(
    user: pd.Series, item: pd.Series, values: np.ndarray, part: np.ndarray | None, notes: list[str]
) -> Ratings:
    """Repeats of one user's rating of one item are averaged: left apart, one could give the other away."""
    (user_code, users), (item_code, items) = (pd.factorize(ids, sort=True) for ids in (user, item))
    _, first, merged = np.unique(user_code * len(items) + item_code, return_index=True, return_inverse=True)
    if part is not None and (part != part[first][merged]).any():
        row = (part != part[first][merged]).argmax()
        raise InputError(
            f"User {user.iloc[row]!r} rates item {item.iloc[row]!r} in two parts of the split. Keep one of the rows."
        )
    notes = notes + [f"Averaged {counted(len(values) - len(first), 'repeated rating')}."] * (len(first) < len(values))
    return Ratings(
        users=users.to_numpy(dtype=object),
        items=items.to_numpy(dtype=object),
        user=user_code[first],
        item=item_code[first],
        values=np.bincount(merged, values) / np.bincount(merged),
        splits=()
        if part is None
        else (Parts(*(np.flatnonzero(part[first] == name) for name in ("train", "val", "test"))),),
        notes=tuple(notes),
    )
