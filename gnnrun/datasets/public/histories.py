"""Public logs of who did what to whom, and when."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import ClassVar

import pandas as pd

from gnnrun.data.records import Dataset, Record
from gnnrun.datasets.download.fetching import Source, fetch_and_read
from gnnrun.datasets.own.tables import UserTables
from gnnrun.options import FilePath

SNAP = "https://snap.stanford.edu/data/"


@dataclass(frozen=True, kw_only=True)
class BitcoinOTC(Dataset):
    """35,592 ratings of trust from −10 to 10 (Kumar et al. 2016). The label says whether a rating is negative."""

    data_dir: FilePath

    file: ClassVar[str] = "soc-sign-bitcoinotc.csv"

    def table_reader(self) -> UserTables:
        return UserTables(edges="", time="time", edge_label="negative", outcomes=["rating"], directed=True)

    def read(self) -> Record:
        source = Source(f"{SNAP}{self.file}.gz", [self.file])
        edges = fetch_and_read(Path(self.data_dir, "BitcoinOTC", "raw"), [source], self._read, "Bitcoin OTC")
        return replace(replace(self.table_reader(), edges=edges).read(), notes=(), inferred_options={})

    def _read(self, folder: Path) -> pd.DataFrame:
        types = {"source": int, "target": int, "rating": int, "time": float}
        edges = pd.read_csv(folder / self.file, names=list(types), dtype=types)
        return edges.assign(negative=(edges["rating"] < 0).astype(int))


@dataclass(frozen=True, kw_only=True)
class CollegeMsg(Dataset):
    """59,835 private messages among 1,899 students (Panzarasa, Opsahl and Carley 2009)."""

    data_dir: FilePath

    file: ClassVar[str] = "CollegeMsg.txt"

    def table_reader(self) -> UserTables:
        return UserTables(edges="", time="time", directed=True)

    def read(self) -> Record:
        source = Source(f"{SNAP}{self.file}.gz", [self.file])
        edges = fetch_and_read(Path(self.data_dir, "collegemsg"), [source], self._read, "CollegeMsg")
        return replace(replace(self.table_reader(), edges=edges).read(), notes=(), inferred_options={})

    def _read(self, folder: Path) -> pd.DataFrame:
        return pd.read_csv(folder / self.file, sep=" ", names=["source", "target", "time"], dtype=int)
