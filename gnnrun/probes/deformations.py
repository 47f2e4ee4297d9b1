"""Small changes to a graph's operator S, each of a size ε. Their random draws are the same at every size."""

import torch
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.models.numbering import membership, pair_numbers


def dilate(graph: Graph, size: float) -> Graph:
    """(1 + ε)·S"""
    errors = torch.full((graph.num_nodes,), size / 2, device=graph.x.device)
    return _with_relative_errors(graph, errors)


def perturb(graph: Graph, size: float) -> Graph:
    """S + E·S + S·E, with E diagonal, its entries uniform, and ‖E‖ = ε. The graphs of a batch share one E."""
    place = _place_in_graph(graph)
    draws = 2 * _uniform(int(place.max()) + 1, graph.x.device) - 1
    errors = size * draws / draws.abs().max()
    return _with_relative_errors(graph, errors[place])


def rewire(graph: Graph, size: float) -> Graph:
    """Moves one end of a share ε of the edges to a random node of the same graph. An edge's mirror moves with it."""
    low, high = graph.edge_index.aminmax(dim=0)
    draws = _uniform(2 * graph.num_edges, graph.x.device).view(-1, 2)
    chance, destination = draws[_pair_of_each_edge(graph)].T

    batch = membership(graph)
    graph_size = torch.bincount(batch)[batch[high]]
    first_node = high - _place_in_graph(graph)[high]
    random_node = first_node + (destination * graph_size).long()
    moved = torch.where(chance < size, random_node, high)

    starts_low = graph.edge_index[0] == low
    source = torch.where(starts_low, low, moved)
    target = torch.where(starts_low, moved, low)
    return graph.with_edges(edge_index=torch.stack([source, target]))


def _with_relative_errors(graph: Graph, errors: Tensor) -> Graph:
    """S_ij·(1 + e_i + e_j), given e as [num_nodes]. Edge weights could not do it, as normalising would cancel them."""
    of_both_ends = errors[graph.edge_index].sum(0)
    return graph.with_edges(message_scale=1 + of_both_ends, loop_scale=1 + 2 * errors)


def _pair_of_each_edge(graph: Graph) -> Tensor:
    """[num_edges]: edges with one number are rewired alike."""
    pairs = pair_numbers(graph)
    if not graph.members.share_edges:
        return pairs
    # Copies of a shared graph list their edges alike, and must stay copies.
    edges_per_copy = graph.num_edges // graph.num_graphs
    return pairs[:edges_per_copy].repeat(graph.num_graphs)


def _place_in_graph(graph: Graph) -> Tensor:
    """[num_nodes]: each node's number within its own graph of the batch."""
    batch = membership(graph)
    sizes = torch.bincount(batch)
    starts = sizes.cumsum(0) - sizes
    return torch.arange(len(batch), device=batch.device) - starts[batch]


def _uniform(count: int, device: torch.device) -> Tensor:
    return torch.rand(count, generator=torch.Generator().manual_seed(0)).to(device)
