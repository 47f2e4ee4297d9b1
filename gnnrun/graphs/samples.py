"""Many small graphs, served in batches."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.data.records import Collection, Fitted, Labels, Parts
from gnnrun.data.splits import Items, Split
from gnnrun.errors import InputError, counted
from gnnrun.graphs.builders import GraphChoice
from gnnrun.graphs.network import NetworkGraphs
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
        self.union = union.keep_edges(union.edge_index[1].argsort(stable=True))
        self.node_counts = torch.from_numpy(sizes)
        self.node_starts = self.node_counts.cumsum(0) - self.node_counts
        graph_of_edge = torch.arange(len(sizes)).repeat_interleave(self.node_counts)[self.union.edge_index[1]]
        self.edge_counts = torch.bincount(graph_of_edge, minlength=len(sizes))
        self.edge_starts = self.edge_counts.cumsum(0) - self.edge_counts

    def nodes(self, rows: np.ndarray) -> np.ndarray:
        return runs(self.node_starts[rows], self.node_counts[rows])[0].numpy()

    def batch(self, rows: np.ndarray) -> Graph:
        counts, starts = self.node_counts[rows], self.node_starts[rows]
        nodes, batch = runs(starts, counts)
        edges, graph_of_edge = runs(self.edge_starts[rows], self.edge_counts[rows])
        shift = (counts.cumsum(0) - counts - starts)[graph_of_edge]
        ends = torch.stack([end.index_select(0, edges) + shift for end in self.union.edge_index])
        return replace(self.union.select(nodes, edges, ends), batch=batch, num_graphs=len(rows))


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
        self.collection, self.ids, self.labels, self.file_order = (
            collection,
            collection.ids,
            collection.labels,
            collection.file_order,
        )
        if split is not None and split.inductive:
            raise InputError(
                "split.inductive has no effect on whole graphs: held-out ones are always unseen. Leave it out."
            )
        trained = np.ones(len(collection), dtype=bool)
        if split is not None and collection.labels is not None:
            self.parts = split(Items.labelled(collection.labels, collection.splits, collection.groups))
            trained = np.isin(np.arange(len(collection)), self.parts.train) if supervised else trained
        graphs = NetworkGraphs(collection.network, builder, fitted, collection.sizes)
        if not fitted:
            nodes, links = trained.repeat(collection.sizes), collection.network.links
            graphs.fit(
                np.flatnonzero(nodes), trained_links=None if links is None else np.flatnonzero(nodes[links.index[0]])
            )
        self.packed = Packed(replace(graphs.build(), most_nodes=int(collection.sizes.max())), collection.sizes)
        self.fitted, self.feature_names, self.notes = graphs.fitted, graphs.feature_names, graphs.notes()

    def batch(self, rows: np.ndarray) -> Graph:
        return self.packed.batch(rows)

    def node_names(self, row: int) -> list[str]:
        return self.collection.network.ids[self.packed.nodes(np.array([row]))].tolist()

    def describe(self) -> dict[str, str]:
        sizes = self.collection.sizes
        graphs = (
            f"{counted(len(sizes), 'graph')} of {sizes.min():,} to {sizes.max():,} nodes, {sizes.mean():.1f} on average"
        )
        return {"samples": graphs} | describe_graph(self.packed.union)


def runs(starts: Tensor, counts: Tensor) -> tuple[Tensor, Tensor]:
    """The ranges `start .. start + count` end to end, and which range each index is from."""
    owner = torch.repeat_interleave(counts)
    return torch.arange(len(owner)) + (starts - counts.cumsum(0) + counts).index_select(0, owner), owner
