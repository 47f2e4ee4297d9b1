"""Cora, CiteSeer and PubMed, with the split of Yang et al. (2016).

The published files are pickles, and a pickle can run code. A run folder from somebody else can also point `data_dir`
at files of its own. PyG's reader unpickles without a guard, so these files are read here, to the same graph as PyG's.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, Literal

import numpy as np
from scipy import sparse

from gnnrun.data.arrays import ArrayFeatures, Scaling, links_from_edges, parts_from_masks
from gnnrun.data.records import Dataset, Labels, Links, Network, Parts, numbered
from gnnrun.datasets.cache.entries import cached
from gnnrun.datasets.download.fetching import Source, fetch_and_read
from gnnrun.datasets.libraries.pickles import load_pickled_arrays
from gnnrun.datasets.own.array_tables import ArrayTables
from gnnrun.options import FilePath

PICKLES = ("x", "tx", "allx", "y", "ty", "ally", "graph")
"""Features and one-hot labels of the training nodes (`x`, `y`), of the test nodes (`tx`, `ty`) and of all but the test
nodes (`allx`, `ally`); and each node's neighbours."""
TEST_INDEX = "test.index"
"""A text file with the node that each row of `tx` and `ty` belongs to."""
NUM_VAL = 500


@dataclass(frozen=True, kw_only=True)
class Planetoid(Dataset):
    """Papers as bags of words, their citations, and their topics."""

    name: Literal["Cora", "CiteSeer", "PubMed"]
    scaling: Scaling = "rows"
    data_dir: FilePath
    url: ClassVar[str] = "https://github.com/kimiyoung/planetoid/raw/master/data"

    @property
    def folder(self) -> Path:
        return Path(self.data_dir, "Planetoid", self.name, "raw")

    def table_reader(self) -> Dataset:
        return ArrayTables(scaling=self.scaling)

    @cached
    def read(self) -> Network:
        source = Source(f"{self.url}/", [self._file_name(part) for part in (*PICKLES, TEST_INDEX)])
        return fetch_and_read(self.folder, [source], self._read_folder, "Planetoid")

    def _file_name(self, part: str) -> str:
        return f"ind.{self.name.lower()}.{part}"

    def _read_folder(self, folder: Path) -> Network:
        parts = {part: load_pickled_arrays(folder / self._file_name(part)) for part in PICKLES}
        test_nodes = np.loadtxt(folder / self._file_name(TEST_INDEX), dtype=np.int64, ndmin=1)
        x = _in_node_order(parts["allx"], parts["tx"], test_nodes)
        y = _in_node_order(parts["ally"], parts["ty"], test_nodes).argmax(axis=1)
        y[x.sum(axis=1) == 0] = -1  # CiteSeer has 15 papers of which only the citations are known.
        num_nodes = len(x)
        return Network(
            ids=numbered(num_nodes),
            features=ArrayFeatures(x, self.scaling),
            labels=Labels.of(y, "accuracy"),
            links=_citations(parts["graph"], num_nodes),
            splits=_public_split(len(parts["y"]), test_nodes, num_nodes),
        )


def _in_node_order(of_others: Any, of_test_nodes: Any, test_nodes: np.ndarray) -> np.ndarray:
    """Joins two dense or sparse matrices into float32 [num_nodes, columns]. A node that is in neither gets zeros."""
    num_others, num_columns = of_others.shape
    joined = np.zeros((test_nodes.max() + 1, num_columns), dtype=np.float32)
    joined[:num_others] = _dense(of_others)
    joined[test_nodes] = _dense(of_test_nodes)
    return joined


def _dense(matrix: Any) -> np.ndarray:
    return matrix.toarray() if sparse.issparse(matrix) else matrix


def _citations(neighbours: dict[int, list[int]], num_nodes: int) -> Links:
    edges = [(node, other) for node, others in neighbours.items() for other in others if other != node]
    edge_index = np.array(edges, dtype=np.int64).reshape(-1, 2).T
    if ((edge_index < 0) | (edge_index >= num_nodes)).any():
        raise ValueError(f"a citation names a paper that is not among the {num_nodes:,}")
    return links_from_edges(edge_index, num_nodes)


def _public_split(num_train: int, test_nodes: np.ndarray, num_nodes: int) -> tuple[Parts, ...]:
    """The first nodes train, and the next 500 validate."""
    nodes = np.arange(num_nodes)
    train_mask = nodes < num_train
    val_mask = ~train_mask & (nodes < num_train + NUM_VAL)
    return parts_from_masks(train_mask, val_mask, np.isin(nodes, test_nodes))
