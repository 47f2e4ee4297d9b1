"""Indices that group a graph's nodes and edges."""

from torch import Tensor

from gnnrun.data.graph import Graph


def membership(graph: Graph) -> Tensor:
    """PyG's batch vector, [num_nodes]: which graph each node belongs to. For a single graph it is all zeros."""
    if graph.batch is None:
        return graph.edge_index.new_zeros(graph.num_nodes)
    return graph.batch


def pair_numbers(graph: Graph) -> Tensor:
    """[num_edges]: a number below `num_edges` that all edges between the same two nodes share, in either direction.

    Index a random draw with it to treat both directions of an edge alike.
    """

    def number_pairs() -> Tensor:
        low, high = graph.edge_index.aminmax(dim=0)
        _, numbers = (low * graph.num_nodes + high).unique(return_inverse=True)
        return numbers

    return graph.from_edges("pairs", number_pairs)
