"""Indices that group a graph's nodes and edges."""

import torch
from torch import Tensor

from gnnrun.data.gpu.indexing import counts_of, group_numbers
from gnnrun.data.graph import Graph


def membership(graph: Graph) -> Tensor:
    """PyG's batch vector, [num_nodes]: which graph each node belongs to. For a single graph it is all zeros."""
    if graph.batch is None:
        return graph.edge_index.new_zeros(graph.num_nodes)
    return graph.batch


def graph_sizes(graph: Graph) -> Tensor:
    """[num_graphs]: the number of nodes in each."""
    return graph.from_edges("graph sizes", lambda: counts_of(membership(graph), graph.num_graphs))


class Padding:
    """Lays a batch's nodes out as [num_graphs, largest], like PyG's `to_dense_batch`, with one wait for a GPU."""

    def __init__(self, graph: Graph) -> None:
        sizes = graph_sizes(graph)
        has_one_size = graph.num_graphs == 1 or graph.members.share_edges
        largest = graph.num_nodes // graph.num_graphs if has_one_size else int(sizes.max())
        self.is_node = torch.arange(largest, device=sizes.device) < sizes[:, None]
        gaps = largest - sizes
        padding_before = (gaps.cumsum(0) - gaps).index_select(0, membership(graph))
        self._places = torch.arange(graph.num_nodes, device=sizes.device) + padding_before

    @classmethod
    def of(cls, graph: Graph) -> "Padding":
        return graph.from_edges("padding", lambda: cls(graph))

    def pad(self, x: Tensor) -> Tensor:
        """[num_nodes, width] -> [num_graphs, largest, width], with zeros where there is no node."""
        rows = x.new_zeros(self.is_node.numel(), x.shape[1]).index_copy_(0, self._places, x)
        return rows.unflatten(0, self.is_node.shape)

    def unpad(self, padded: Tensor) -> Tensor:
        return padded.flatten(0, 1).index_select(0, self._places)


def pair_numbers(graph: Graph) -> Tensor:
    """[num_edges]: a number below `num_edges` that all edges between the same two nodes share, in either direction.

    Index a random draw with it to treat both directions of an edge alike.
    """

    def number_pairs() -> Tensor:
        low, high = graph.edge_index.aminmax(dim=0)
        return group_numbers(low * graph.num_nodes + high)

    return graph.from_edges("pairs", number_pairs)
