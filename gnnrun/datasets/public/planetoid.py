"""Cora, CiteSeer and PubMed."""

import pickle
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from gnnrun.data.arrays import Scaling
from gnnrun.data.records import Dataset, Network
from gnnrun.datasets.download.fetching import Source
from gnnrun.datasets.download.opening import open_named
from gnnrun.datasets.own.pyg import network_from_pyg
from gnnrun.options import FilePath

PLANETOID_PARTS = ("x", "tx", "allx", "y", "ty", "ally", "graph", "test.index")


@dataclass(kw_only=True)
class Planetoid(Dataset):
    name: Literal["Cora", "CiteSeer", "PubMed"]
    scaling: Scaling = "rows"
    data_dir: FilePath

    def read(self) -> Network:
        reader = _guarded_planetoid()
        source = Source(f"{reader.url}/", [f"ind.{self.name.lower()}.{part}" for part in PLANETOID_PARTS])
        data = open_named(reader, Path(self.data_dir, "Planetoid", self.name, "raw"), [source], name=self.name)[0]
        data.y[data.x.sum(1) == 0] = -1  # CiteSeer pads 15 unknown papers with no words and a false class 0.
        return network_from_pyg(data, self.scaling, "accuracy")


def _guarded_planetoid() -> Any:
    """The files are pickles, and a run folder from somebody else can point `data_dir` at its own."""
    from torch_geometric import datasets  # Slow to import.

    class Planetoid(datasets.Planetoid):
        def process(self) -> None:
            for path in map(Path, self.raw_paths):
                if path.suffix != ".index":
                    with path.open("rb") as file:
                        _ArrayUnpickler(file, encoding="latin1").load()
            super().process()

    return Planetoid


class _ArrayUnpickler(pickle.Unpickler):
    ALLOWED = frozenset({"_reconstruct", "ndarray", "dtype", "csr_matrix", "defaultdict", "list", "_frombuffer"})
    PACKAGES = frozenset({"numpy", "scipy", "collections", "builtins", "__builtin__"})

    def find_class(self, module: str, name: str) -> Any:
        if module.split(".")[0] not in self.PACKAGES or name not in self.ALLOWED:
            raise pickle.UnpicklingError(f"it names {module}.{name}, which is not data")
        return super().find_class(module, name)
