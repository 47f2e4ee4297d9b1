"""Evaluating a layer on a large graph a chunk of nodes at a time, with the same result.

Attention and learned messages make a vector for each edge. A graph that trains on samples is still evaluated whole, and
those vectors may not fit in memory at once. But a one-hop layer can embed any set of nodes from the edges into them.
"""

import math

import torch
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.sparse import NodeFeatures

FLOATS_PER_CHUNK = 2 * 10**8


def count_chunks(graph: Graph, floats_per_edge: int, needs_source_degrees: bool) -> int:
    """Into how many chunks to divide the graph for one layer."""
    if torch.is_grad_enabled():  # The backward pass would keep all chunks in memory anyway.
        return 1
    if needs_source_degrees:  # A chunk lacks the edges into its neighbours.
        return 1
    return max(1, math.ceil(graph.num_edges * floats_per_edge / FLOATS_PER_CHUNK))


def apply_in_chunks(layer: nn.Module, x: NodeFeatures, graph: Graph, num_chunks: int) -> Tensor:
    """`layer(x, graph)`, for a layer that reaches one hop."""
    if num_chunks == 1:
        return layer(x, graph)
    x = x.to_dense()
    chunk_size = math.ceil(graph.num_targets / num_chunks)
    outputs = []
    for start in range(0, graph.num_targets, chunk_size):
        stop = min(start + chunk_size, graph.num_targets)
        nodes, subgraph = incoming_subgraph(graph, start, stop)
        # A view would keep the neighbours' rows in memory too.
        outputs.append(layer(x.index_select(0, nodes), subgraph)[: stop - start].clone())
    return torch.cat(outputs)


def incoming_subgraph(graph: Graph, start: int, stop: int) -> tuple[Tensor, Graph]:
    """The nodes from `start` to `stop` and then their neighbours, and a featureless graph of the former's edges."""
    source, target = graph.edge_index
    device = target.device
    edges = ((target >= start) & (target < stop)).nonzero().squeeze(1)

    is_neighbour = torch.zeros(graph.num_nodes, dtype=torch.bool, device=device)
    is_neighbour[source[edges]] = True
    is_neighbour[start:stop] = False
    nodes = torch.cat([torch.arange(start, stop, device=device), is_neighbour.nonzero().squeeze(1)])

    new_number = torch.empty(graph.num_nodes, dtype=torch.long, device=device)
    new_number[nodes] = torch.arange(len(nodes), device=device)
    without_features = graph.with_features(torch.empty(graph.num_nodes, 0, device=device))
    return nodes, without_features.select(nodes, edges, new_number[graph.edge_index[:, edges]])
