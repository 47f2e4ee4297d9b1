"""MovieLens 100K."""

from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from gnnrun.data.records import Dataset, Ratings
from gnnrun.datasets.download.opening import fetch
from gnnrun.datasets.own.ratings import RatingTable, ratings_of
from gnnrun.options import FilePath


@dataclass(kw_only=True)
class MovieLens(Dataset):
    """MovieLens 100k with its split u1. `path` names a table of other users' ratings to predict from."""

    path: FilePath | None = None
    data_dir: FilePath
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
        ratings = ratings_of(rows[0], rows[1], rows[2].to_numpy(dtype=float), [rows["part"].to_numpy()], [])
        titles = pd.read_csv(folder / "u.item", sep="|", header=None, encoding="latin-1", dtype=str).set_index(0)[1]
        return replace(ratings, titles=titles.reindex(ratings.items).fillna("").to_numpy(dtype=object))
