"""Public benchmarks for classifying the nodes of one graph.

PyG and scikit-learn take seconds to import, so each class imports them only when it is read.
"""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Literal

import numpy as np

from gnnrun.data.arrays import ArrayFeatures, Scaling, merge_links
from gnnrun.data.records import Dataset, Labels, Network, numbered
from gnnrun.datasets.cache.entries import cached
from gnnrun.datasets.download.fetching import Source, fetch
from gnnrun.datasets.own.array_tables import ArrayTables
from gnnrun.datasets.pyg.graphs import network_from_pyg
from gnnrun.datasets.pyg.loading import load_published
from gnnrun.datasets.pyg.typed_graphs import network_from_typed
from gnnrun.datasets.split_files.lists import read_lists
from gnnrun.options import FilePath, Text

IMDB_FILES = ("adjM.npz", "features_0.npz", "features_1.npz", "features_2.npz", "labels.npy", "train_val_test_idx.npz")
WEBKB_GRAPH_FILES = ("out1_node_feature_label.txt", "out1_graph_edges.txt")
WEBKB_NUM_SPLITS = 10
TUNEDGNN_URL = "https://raw.githubusercontent.com/LUOyk1999/tunedGNN/23f9604/medium_graph/data/"
TUNEDGNN_FILES = {"Photo": "amazon-photo_split.npz", "Computers": "amazon-computer_split.npz"}
DARKEST_PIXEL = 16


@dataclass(frozen=True, kw_only=True)
class IMDB(Dataset):
    """A typed graph of films, directors and actors, in which each film has one of three genres."""

    data_dir: FilePath

    @property
    def folder(self) -> Path:
        return Path(self.data_dir, "IMDB", "raw")

    @cached
    def read(self) -> Network:
        from torch_geometric import datasets

        (data,) = load_published(datasets.IMDB, self.folder, [Source(datasets.IMDB.url, IMDB_FILES)])
        network = network_from_typed(data)
        assert network.labels is not None
        return replace(network, labels=replace(network.labels, metric="macro_f1"))


@dataclass(frozen=True, kw_only=True)
class WebKB(Dataset):
    """A university's web pages and their hyperlinks, which mostly join different classes. It has ten splits."""

    name: Literal["Texas", "Cornell", "Wisconsin"]
    scaling: Scaling = "none"
    directed: bool = True
    data_dir: FilePath

    @property
    def folder(self) -> Path:
        return Path(self.data_dir, "WebKB", self.name.lower(), "raw")

    def table_reader(self) -> Dataset:
        return ArrayTables(scaling=self.scaling, directed=self.directed)

    @cached
    def read(self) -> Network:
        from torch_geometric import datasets

        name = self.name.lower()
        split_files = [f"{name}_split_0.6_0.2_{fold}.npz" for fold in range(WEBKB_NUM_SPLITS)]
        sources = [
            Source(f"{datasets.WebKB.url}/new_data/{name}/", WEBKB_GRAPH_FILES),
            Source(f"{datasets.WebKB.url}/splits/", split_files),
        ]
        (data,) = load_published(datasets.WebKB, self.folder, sources, name=name)
        network = network_from_pyg(data, self.scaling, "accuracy")
        assert network.links is not None
        links, _, _ = merge_links(replace(network.links, directed=self.directed), len(network))
        return replace(network, links=links)


@dataclass(frozen=True, kw_only=True)
class Heterophilous(Dataset):
    """The benchmarks of Platonov et al. (2023) that have two classes. Each has ten splits, and is scored by ROC AUC."""

    name: Literal["Minesweeper", "Tolokers"]
    scaling: Scaling = "none"
    data_dir: FilePath

    @property
    def folder(self) -> Path:
        return Path(self.data_dir, "HeterophilousGraphDataset", self.name.lower(), "raw")

    def table_reader(self) -> Dataset:
        return ArrayTables(scaling=self.scaling)

    @cached
    def read(self) -> Network:
        from torch_geometric.datasets import HeterophilousGraphDataset

        name = self.name.lower()
        source = Source(f"{HeterophilousGraphDataset.url}/", [f"{name}.npz"])
        (data,) = load_published(HeterophilousGraphDataset, self.folder, [source], name=name)
        return network_from_pyg(data, self.scaling, "roc_auc")


@dataclass(frozen=True, kw_only=True)
class Amazon(Dataset):
    """Products that are often bought together, with the words of their reviews. It has no split of its own.

    `split=tunedgnn` gives it the one of Luo et al. (2024), with 60% of the nodes for training.
    """

    name: Literal["Photo", "Computers"]
    scaling: Scaling = "none"
    split: Annotated[Literal["tunedgnn"], Text.NAME] | None = None
    data_dir: FilePath

    @property
    def folder(self) -> Path:
        return Path(self.data_dir, "Amazon", self.name, "raw")

    def table_reader(self) -> Dataset:
        return ArrayTables(scaling=self.scaling)

    @cached
    def _read_graph(self) -> Network:
        from torch_geometric import datasets

        source = Source(f"{datasets.Amazon.url.rstrip('/')}/", [f"amazon_electronics_{self.name.lower()}.npz"])
        (data,) = load_published(datasets.Amazon, self.folder, [source], name=self.name)
        return network_from_pyg(data, self.scaling, "accuracy")

    def read(self) -> Network:
        network = self._read_graph()
        if self.split is None:
            return network
        path = Path(self.data_dir, "tunedgnn-splits", TUNEDGNN_FILES[self.name])
        fetch(path.parent, [Source(TUNEDGNN_URL, [path.name])])
        splits, _ = read_lists(path, network.ids, np.arange(len(network)))
        return replace(network, splits=splits)


class Digits(Dataset):
    """scikit-learn's 8×8 handwritten digits, with pixels between 0 and 1. They have no edges, and need no download."""

    folder = None

    def table_reader(self) -> Dataset:
        return ArrayTables()

    @cached
    def read(self) -> Network:
        from sklearn.datasets import load_digits

        digits = load_digits()
        pixels = (digits.data / DARKEST_PIXEL).astype(np.float32)
        pixel_names = tuple(map(str, digits.feature_names))
        return Network(
            ids=numbered(len(pixels)),
            features=ArrayFeatures(pixels, "none", pixel_names),
            labels=Labels.of(digits.target),
        )
