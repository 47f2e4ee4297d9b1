"""The graph that a run built from sensor data. graph.csv is for people, and graph.npz has all that draws it."""

import io
import zipfile
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from gnnrun.store.files import write_bytes, write_csv


class BuiltGraph(NamedTuple):
    edge_index: np.ndarray
    """[2, num_edges]"""
    edge_weight: np.ndarray
    """[num_edges]"""
    names: list[str]
    """One for each node."""
    positions: np.ndarray | None = None
    """[num_nodes, dimensions]"""

    def save(self, folder: Path) -> None:
        source, target = np.array(self.names)[self.edge_index]
        write_csv(folder / "graph.csv", pd.DataFrame({"source": source, "target": target, "weight": self.edge_weight}))
        arrays = self._asdict() | {"names": np.array(self.names, dtype=str)}
        buffer = io.BytesIO()
        np.savez(buffer, allow_pickle=False, **{name: array for name, array in arrays.items() if array is not None})
        write_bytes(folder / "graph.npz", buffer.getbuffer())

    @classmethod
    def load(cls, folder: Path) -> "BuiltGraph | None":
        """None if the folder has none, or a damaged one."""
        try:
            with (folder / "graph.npz").open("rb") as file, np.load(file) as saved:
                return cls(saved["edge_index"], saved["edge_weight"], saved["names"].tolist(), saved.get("positions"))
        except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
            return None
