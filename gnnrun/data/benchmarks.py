"""Public node-classification benchmarks, read through PyG."""

import pickle
from dataclasses import dataclass, replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any, Literal
from unittest import mock

import numpy as np

from gnnrun.data.arrays import ArrayFeatures, Scaling, merge_links
from gnnrun.data.downloads import open_pyg
from gnnrun.data.pyg import network_from_pyg
from gnnrun.data.records import Dataset, Labels, Network, numbered


@dataclass(kw_only=True)
class Planetoid(Dataset):
    name: Literal["Cora", "CiteSeer", "PubMed"]
    scaling: Scaling = "rows"
    data_dir: str

    def read(self) -> Network:
        # The files are pickles, and a run folder from somebody else can point `data_dir` at its own.
        safe = SimpleNamespace(load=lambda file, encoding: _ArrayUnpickler(file, encoding=encoding).load())
        with mock.patch("torch_geometric.io.planetoid.pickle", safe):
            data = open_pyg("Planetoid", Path(self.data_dir, "Planetoid"), name=self.name)[0]
        data.y[data.x.sum(1) == 0] = -1  # CiteSeer pads 15 unknown papers with no words and a false class 0.
        return network_from_pyg(data, self.scaling, "accuracy")


@dataclass(kw_only=True)
class WebKB(Dataset):
    name: Literal["Texas", "Cornell", "Wisconsin"]
    scaling: Scaling = "none"
    directed: bool = True
    data_dir: str

    def read(self) -> Network:
        data = open_pyg("WebKB", Path(self.data_dir, "WebKB"), name=self.name)[0]
        network = network_from_pyg(data, self.scaling, "accuracy")
        assert network.links is not None
        return replace(network, links=merge_links(replace(network.links, directed=self.directed), len(network))[0])


@dataclass(kw_only=True)
class Heterophilous(Dataset):
    name: Literal["Minesweeper", "Tolokers"]
    scaling: Scaling = "none"
    data_dir: str

    def read(self) -> Network:
        root = Path(self.data_dir, "HeterophilousGraphDataset")
        data = open_pyg("HeterophilousGraphDataset", root, name=self.name)[0]
        return network_from_pyg(data, self.scaling, "roc_auc")


@dataclass(kw_only=True)
class Amazon(Dataset):
    name: Literal["Photo", "Computers"]
    scaling: Scaling = "none"
    data_dir: str

    def read(self) -> Network:
        data = open_pyg("Amazon", Path(self.data_dir, "Amazon"), name=self.name)[0]
        return network_from_pyg(data, self.scaling, "accuracy")


class Digits(Dataset):
    """scikit-learn's 8×8 handwritten digits, with pixels between 0 and 1."""

    def read(self) -> Network:
        from sklearn.datasets import load_digits  # Slow to import, and most runs need none of scikit-learn.

        digits = load_digits()
        features = ArrayFeatures((digits.data / 16).astype(np.float32), "none", tuple(map(str, digits.feature_names)))
        return Network(ids=numbered(len(digits.data)), features=features, labels=Labels.of(digits.target))


class _ArrayUnpickler(pickle.Unpickler):
    ALLOWED = frozenset({"_reconstruct", "ndarray", "dtype", "csr_matrix", "defaultdict", "list", "_frombuffer"})
    PACKAGES = frozenset({"numpy", "scipy", "collections", "builtins", "__builtin__"})

    def find_class(self, module: str, name: str) -> Any:
        if module.split(".")[0] not in self.PACKAGES or name not in self.ALLOWED:
            raise pickle.UnpicklingError(f"it names {module}.{name}, which is not data")
        return super().find_class(module, name)
