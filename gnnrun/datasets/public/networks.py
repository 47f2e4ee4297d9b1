"""Public node-classification benchmarks, read through PyG."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np

from gnnrun.data.arrays import ArrayFeatures, Scaling, merge_links
from gnnrun.data.records import Dataset, Labels, Network, numbered
from gnnrun.datasets.download.fetching import Source
from gnnrun.datasets.download.opening import open_named, pyg_class
from gnnrun.datasets.own.pyg import network_from_pyg, network_from_typed
from gnnrun.options import FilePath

IMDB_FILES = ("adjM.npz", "features_0.npz", "features_1.npz", "features_2.npz", "labels.npy", "train_val_test_idx.npz")


@dataclass(kw_only=True)
class IMDB(Dataset):
    data_dir: FilePath

    def read(self) -> Network:
        reader = pyg_class("IMDB")
        data = open_named(reader, Path(self.data_dir, "IMDB", "raw"), [Source(reader.url, IMDB_FILES)])[0]
        network = network_from_typed(data)
        assert network.labels is not None
        return replace(network, labels=replace(network.labels, metric="macro_f1"))


WEBKB_SPLITS = 10


@dataclass(kw_only=True)
class WebKB(Dataset):
    name: Literal["Texas", "Cornell", "Wisconsin"]
    scaling: Scaling = "none"
    directed: bool = True
    data_dir: FilePath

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
    data_dir: FilePath

    def read(self) -> Network:
        reader, name = pyg_class("HeterophilousGraphDataset"), self.name.lower()
        folder = Path(self.data_dir, "HeterophilousGraphDataset", name, "raw")
        data = open_named(reader, folder, [Source(f"{reader.url}/", [f"{name}.npz"])], name=name)[0]
        return network_from_pyg(data, self.scaling, "roc_auc")


@dataclass(kw_only=True)
class Amazon(Dataset):
    name: Literal["Photo", "Computers"]
    scaling: Scaling = "none"
    data_dir: FilePath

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
