"""Public node-classification benchmarks, read through PyG."""

import pickle
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from gnnrun.data.arrays import ArrayFeatures, Scaling, merge_links
from gnnrun.data.downloads import open_named, pyg_class
from gnnrun.data.fetching import Source
from gnnrun.data.pyg import network_from_pyg
from gnnrun.data.records import Dataset, Labels, Network, numbered

PLANETOID_PARTS = ("x", "tx", "allx", "y", "ty", "ally", "graph", "test.index")
WEBKB_SPLITS = 10


@dataclass(kw_only=True)
class Planetoid(Dataset):
    name: Literal["Cora", "CiteSeer", "PubMed"]
    scaling: Scaling = "rows"
    data_dir: str

    def read(self) -> Network:
        reader = _guarded_planetoid()
        source = Source(f"{reader.url}/", [f"ind.{self.name.lower()}.{part}" for part in PLANETOID_PARTS])
        data = open_named(reader, Path(self.data_dir, "Planetoid", self.name, "raw"), [source], name=self.name)[0]
        data.y[data.x.sum(1) == 0] = -1  # CiteSeer pads 15 unknown papers with no words and a false class 0.
        return network_from_pyg(data, self.scaling, "accuracy")


@dataclass(kw_only=True)
class WebKB(Dataset):
    name: Literal["Texas", "Cornell", "Wisconsin"]
    scaling: Scaling = "none"
    directed: bool = True
    data_dir: str

    def read(self) -> Network:
        reader, name = pyg_class("WebKB"), self.name.lower()
        sources = [
            Source(f"{reader.url}/new_data/{name}/", ["out1_node_feature_label.txt", "out1_graph_edges.txt"]),
            Source(f"{reader.url}/splits/", [f"{name}_split_0.6_0.2_{fold}.npz" for fold in range(WEBKB_SPLITS)]),
        ]
        data = open_named(reader, Path(self.data_dir, "WebKB", name, "raw"), sources, name=name)[0]
        network = network_from_pyg(data, self.scaling, "accuracy")
        assert network.links is not None
        return replace(network, links=merge_links(replace(network.links, directed=self.directed), len(network))[0])


@dataclass(kw_only=True)
class Heterophilous(Dataset):
    name: Literal["Minesweeper", "Tolokers"]
    scaling: Scaling = "none"
    data_dir: str

    def read(self) -> Network:
        reader, name = pyg_class("HeterophilousGraphDataset"), self.name.lower()
        folder = Path(self.data_dir, "HeterophilousGraphDataset", name, "raw")
        data = open_named(reader, folder, [Source(f"{reader.url}/", [f"{name}.npz"])], name=name)[0]
        return network_from_pyg(data, self.scaling, "roc_auc")


@dataclass(kw_only=True)
class Amazon(Dataset):
    name: Literal["Photo", "Computers"]
    scaling: Scaling = "none"
    data_dir: str

    def read(self) -> Network:
        reader = pyg_class("Amazon")
        source = Source(f"{reader.url.rstrip('/')}/", [f"amazon_electronics_{self.name.lower()}.npz"])
        data = open_named(reader, Path(self.data_dir, "Amazon", self.name, "raw"), [source], name=self.name)[0]
        return network_from_pyg(data, self.scaling, "accuracy")


class Digits(Dataset):
    """scikit-learn's 8×8 handwritten digits, with pixels between 0 and 1."""

    def read(self) -> Network:
        from sklearn.datasets import load_digits  # Slow to import, and most runs need none of scikit-learn.

        digits = load_digits()
        features = ArrayFeatures((digits.data / 16).astype(np.float32), "none", tuple(map(str, digits.feature_names)))
        return Network(ids=numbered(len(digits.data)), features=features, labels=Labels.of(digits.target))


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
