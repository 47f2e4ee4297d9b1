"""MovieLens 100K (Harper and Konstan 2015): film ratings."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd

from gnnrun.data.records import Dataset, Record
from gnnrun.datasets.download.fetching import Source, fetch
from gnnrun.datasets.own.ratings import RatingTable, ratings_of
from gnnrun.options import FilePath
from gnnrun.tables.splits import TEST, TRAIN

TRAIN_FILE = "u1.base"
TEST_FILE = "u1.test"
FILMS_FILE = "u.item"


@dataclass(frozen=True, kw_only=True)
class MovieLens(Dataset):
    """100,000 ratings with the published split u1. `path` names a table of other users' ratings to predict from."""

    path: FilePath | None = None
    data_dir: FilePath
    url: ClassVar[str] = "https://files.grouplens.org/datasets/movielens/ml-100k.zip"

    def table_reader(self) -> Dataset:
        return RatingTable(path="")

    def read(self) -> Record:
        if self.path is not None:
            return RatingTable(path=self.path).read()
        folder = Path(self.data_dir, "movielens-100k")
        fetch(folder, [Source(self.url, [TRAIN_FILE, TEST_FILE, FILMS_FILE])])
        train = _read_ratings(folder / TRAIN_FILE).assign(part=TRAIN)
        test = _read_ratings(folder / TEST_FILE).assign(part=TEST)
        both = pd.concat([train, test])
        ratings = ratings_of(both["user"], both["item"], both["rating"].to_numpy(), [both["part"].to_numpy()])
        return replace(ratings, titles=_read_titles(folder / FILMS_FILE, ratings.items))


def _read_ratings(path: Path) -> pd.DataFrame:
    types = {"user": str, "item": str, "rating": float}
    return pd.read_csv(path, sep="\t", names=list(types), usecols=range(len(types)), dtype=types)


def _read_titles(path: Path, items: np.ndarray) -> np.ndarray:
    """The title of each of `items`, blank where the file has none."""
    films = pd.read_csv(path, sep="|", names=["item", "title"], usecols=[0, 1], dtype=str, encoding="latin-1")
    titles = films.set_index("item")["title"]
    return titles.reindex(items).fillna("").to_numpy(dtype=object)
