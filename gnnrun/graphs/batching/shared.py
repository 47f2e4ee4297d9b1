"""Batches of signals on one graph."""

from dataclasses import replace

import torch
from torch import Tensor

from gnnrun.data.graph import Graph, Members

KEPT_SIZES = 4


class SharedGraph:
    """A batch is copies of the `single` graph side by side.

    They are made once for each size of batch, so that their propagation operator is built once too.
    """

    def __init__(self, single: Graph) -> None:
        self.single = replace(single, members=Members(most_nodes=single.num_nodes, share_edges=True))
        self._recently_used: dict[tuple[int, torch.device], Graph] = {}

    def carrying(self, signals: Tensor) -> Graph:
        """`signals` are [batch, nodes, features]."""
        key = (len(signals), signals.device)
        copies = self._recently_used.pop(key, None)
        if copies is None:
            copies = self._side_by_side(len(signals)).to(signals.device)
        self._recently_used[key] = copies
        if len(self._recently_used) > KEPT_SIZES:
            del self._recently_used[next(iter(self._recently_used))]
        return copies.with_features(signals.flatten(0, 1))

    def instead_of(self, graph: Graph) -> Graph:
        """Another batch's signals on this graph."""
        return self.carrying(graph.x.view(graph.num_graphs, self.single.num_nodes, -1))

    def _side_by_side(self, count: int) -> Graph:
        single = self.single
        nodes = torch.arange(single.num_nodes).repeat(count)
        edges = torch.arange(single.num_edges).repeat(count)
        offsets = single.num_nodes * torch.arange(count)
        edge_index = (single.edge_index[:, None] + offsets[:, None]).flatten(1)
        return replace(
            single.select(nodes, edges, edge_index),
            batch=torch.arange(count).repeat_interleave(single.num_nodes),
            num_graphs=count,
            undirected=single.undirected,
        )
