"""Many small graphs, served in batches."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch

from gnnrun.data.arrays import ranges
from gnnrun.data.graph import Graph, Members
from gnnrun.data.hashing import mixed, tensor_row_hashes, with_neighbours
from gnnrun.data.label_copies import copies_among
from gnnrun.data.records import Collection, Fitted, Labels, Links, Parts
from gnnrun.data.repeats import repeated_graphs
from gnnrun.data.splits.split import Items, Split
from gnnrun.errors import counted
from gnnrun.graphs.builders.builder import GraphChoice
from gnnrun.graphs.preprocessors.network import NetworkGraphs
from gnnrun.graphs.statistics import describe_graph


class Drawing(NamedTuple):
    """A graph worth looking at. Without `graph`, it is that of the first sample."""

    graph: Graph | None
    names: list[str]
    positions: np.ndarray | None


class Samples(ABC):
    """The constructor splits, fits on the training part unless it is given `fitted`, and sets these attributes."""

    ids: np.ndarray
    labels: Labels | None
    parts: Parts
    fitted: Fitted
    feature_names: list[str]
    notes: list[str]
    file_order: np.ndarray | None = None
    label_copies: Sequence[str] = ()
    """The features that copy the label on the training part."""

    def __len__(self) -> int:
        return len(self.ids)

    @abstractmethod
    def batch(self, rows: np.ndarray) -> Graph:
        """The samples `rows` as one graph, on the CPU."""

    @abstractmethod
    def node_names(self, row: int) -> list[str]: ...

    @abstractmethod
    def describe(self) -> dict[str, str]:
        """The first fact is the headline."""

    @abstractmethod
    def contents(self, parts: Sequence[str]) -> np.ndarray:
        """Hashes of what these parts of the split hold, whatever it is called."""

    def rows_in(self, parts: Sequence[str]) -> np.ndarray:
        return np.concatenate([self.parts[part] for part in parts])

    def content_key(self, rows: np.ndarray) -> float:
        """The mean of the plain features of these samples, or of the first thousand."""
        return float(self.flat(rows[:1000]).mean(dtype=np.float64))

    def drawing(self) -> Drawing | None:
        return None

    def sentence(self, row: int, outcome: str, nodes: list[int]) -> str:
        return ""

    def reestimated(self, share: float) -> Callable[[Graph], Graph] | None:
        return None

    def flat(self, rows: np.ndarray) -> np.ndarray:
        """Plain features for a baseline that knows no graph: here, the sum and the mean of the node features."""
        graph = self.batch(rows)
        assert graph.batch is not None
        sums = torch.zeros(len(rows), graph.x.shape[1]).index_add(0, graph.batch, graph.x.to_dense())
        return torch.cat([sums, sums / torch.bincount(graph.batch)[:, None]], 1).numpy()


class Packed:
    """Graphs that lie end to end in one. A batch is a few gathers, with no Python work for each graph."""

    def __init__(self, union: Graph, sizes: np.ndarray) -> None:
        # Sorted by target, so that each graph's edges are one run and a batch's operator needs no sorting.
        self.union = replace(union.keep_edges(union.edge_index[1].argsort(stable=True)), undirected=union.undirected)
        self.node_counts, self.node_starts = sizes, sizes.cumsum() - sizes
        self.ends = self.union.edge_index.numpy()
        self.edge_starts = np.searchsorted(self.ends[1], self.node_starts)
        self.edge_counts = np.diff(self.edge_starts, append=self.union.num_edges)

    def nodes(self, rows: np.ndarray) -> np.ndarray:
        return ranges(self.node_starts[rows], self.node_counts[rows])

    def batch(self, rows: np.ndarray) -> Graph:
        counts, edge_counts = self.node_counts[rows], self.edge_counts[rows]
        edges = ranges(self.edge_starts[rows], edge_counts)
        ends = self.ends.take(edges, axis=1) + (counts.cumsum() - counts - self.node_starts[rows]).repeat(edge_counts)
        chosen = self.union.select(*map(torch.from_numpy, (self.nodes(rows), edges, ends)))
        batch = torch.from_numpy(np.arange(len(rows)).repeat(counts))
        return replace(chosen, batch=batch, num_graphs=len(rows), undirected=self.union.undirected)


class GraphSamples(Samples):
    """With `supervised` off, everything is fitted on all graphs, so that labels steer nothing."""

    def __init__(
        self,
        collection: Collection,
        builder: GraphChoice,
        split: Split | None,
        fitted: Fitted | None,
        supervised: bool = True,
    ) -> None:
        self.collection = collection
        self.ids = collection.ids
        self.labels = collection.labels
        self.file_order = collection.file_order
        if split is not None:
            split.refuse_inductive()
        trained = np.ones(len(collection), dtype=bool)
        if split is not None and collection.labels is not None:
            repeats = repeated_graphs(collection)
            self.parts = split(Items.labelled(collection.labels, collection.splits, collection.groups, repeats))
            self.label_copies = _label_copies(collection, self.parts.train)
            trained = np.isin(np.arange(len(collection)), self.parts.train) if supervised else trained
        graphs = NetworkGraphs(collection.network, builder, fitted, collection.sizes)
        if not fitted:
            nodes, links = trained.repeat(collection.sizes), collection.network.links
            edge_rows = None if links is None else graphs.edge_rows_of(np.flatnonzero(nodes[links.index[0]]))
            graphs.fit(np.flatnonzero(nodes), trained_edge_rows=edge_rows, label_copies=self.label_copies)
        self.packed = Packed(replace(graphs.build(), members=Members(int(collection.sizes.max()))), collection.sizes)
        self.fitted, self.feature_names, self.notes = graphs.fitted, graphs.feature_names, graphs.notes()

    def batch(self, rows: np.ndarray) -> Graph:
        return self.packed.batch(rows)

    def contents(self, parts: Sequence[str]) -> np.ndarray:
        packed = self.packed
        nodes = with_neighbours(tensor_row_hashes(packed.union.x), Links(packed.ends, directed=True), rounds=3)
        return np.add.reduceat(mixed(nodes), packed.node_starts)[self.rows_in(parts)]

    def node_names(self, row: int) -> list[str]:
        return self.collection.network.ids[self.packed.nodes(np.array([row]))].tolist()

    def describe(self) -> dict[str, str]:
        sizes = self.collection.sizes
        graphs = (
            f"{counted(len(sizes), 'graph')} of {sizes.min():,} to {sizes.max():,} nodes, {sizes.mean():.1f} on average"
        )
        return {"samples": graphs} | describe_graph(self.packed.union)


def _label_copies(collection: Collection, train: np.ndarray) -> list[str]:
    """Columns of the node table that hold their graph's label."""
    if not collection.drops_label_copies or collection.labels is None:
        return []
    graph_of_node = np.arange(len(collection)).repeat(collection.sizes)
    trained = np.flatnonzero(np.isin(graph_of_node, train))
    return copies_among(collection.network.features, collection.labels.take(graph_of_node), trained, len(train))
