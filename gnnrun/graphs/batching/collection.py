"""Batches of whole graphs."""

from dataclasses import replace

import numpy as np
import torch

from gnnrun.data.arrays import ranges
from gnnrun.data.graph import Graph, Members
from gnnrun.data.leaks.hashing import mixed, tensor_row_hashes, with_neighbours
from gnnrun.data.records import PARTS, Collection, Links, Parts
from gnnrun.errors import counted
from gnnrun.graphs.batching.samples import Samples
from gnnrun.graphs.transforms.pipeline import Transformed, node_names


class GraphSamples(Samples):
    """The graphs lie end to end in one `union`, so a batch is a few gathers, with no Python work for each graph."""

    def __init__(self, collection: Collection, graphs: Transformed, feature_names: list[str], notes: list[str]) -> None:
        union = graphs.graph
        sizes = graphs.sizes
        self._origin = graphs.origin
        self.collection = collection
        self.ids = collection.ids
        self.labels = collection.labels
        self.file_order = collection.file_order
        self.feature_names = feature_names
        self.num_encodings = graphs.num_encodings
        self.notes = notes

        # Sorted by target, so that each graph's edges are one run and a batch's operator needs no sorting.
        self.union = replace(
            union.keep_edges(union.edge_index[1].argsort(stable=True)),
            undirected=union.undirected,
            members=Members(most_nodes=int(sizes.max())),
        )
        self._edge_index = self.union.edge_index.numpy()
        self._node_counts = sizes
        self._node_starts = sizes.cumsum() - sizes
        self._edge_starts = np.searchsorted(self._edge_index[1], self._node_starts)
        self._edge_counts = np.diff(self._edge_starts, append=union.num_edges)

    def batch(self, samples: np.ndarray) -> Graph:
        node_counts = self._node_counts[samples]
        edge_counts = self._edge_counts[samples]
        nodes = ranges(self._node_starts[samples], node_counts)
        edges = ranges(self._edge_starts[samples], edge_counts)
        # How far each graph's nodes move, from their place in the union to their place in the batch.
        shifts = node_counts.cumsum() - node_counts - self._node_starts[samples]
        edge_index = self._edge_index.take(edges, axis=1) + shifts.repeat(edge_counts)
        return replace(
            self.union.select(torch.from_numpy(nodes), torch.from_numpy(edges), torch.from_numpy(edge_index)),
            batch=torch.from_numpy(np.arange(len(samples)).repeat(node_counts)),
            num_graphs=len(samples),
            undirected=self.union.undirected,
        )

    def node_names(self, sample: int) -> list[str]:
        start = self._node_starts[sample]
        return node_names(self.collection.network.ids, self._origin[start : start + self._node_counts[sample]])

    def headline(self) -> str:
        sizes = self._node_counts
        return (
            f"{counted(len(sizes), 'graph')} of {sizes.min():,} to {sizes.max():,} nodes, {sizes.mean():.1f} on average"
        )

    def graph_to_describe(self) -> Graph:
        return self.union

    def contents(self, parts: Parts) -> dict[str, np.ndarray]:
        edges = Links(self._edge_index, directed=True)
        of_nodes = with_neighbours(tensor_row_hashes(self.union.x), edges, rounds=3)
        of_graphs = np.add.reduceat(mixed(of_nodes), self._node_starts)
        return {part: of_graphs[parts[part]] for part in PARTS}
