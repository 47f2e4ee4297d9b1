"""Choosing the best-scored nodes of each graph."""

import torch
from torch import Tensor

from gnnrun.data.graph import Graph

TIE = 1e-5
"""Scores this close are equal but for the order in which their sums were rounded."""


def membership(graph: Graph) -> Tensor:
    """The graph that each node belongs to."""
    return graph.edge_index.new_zeros(graph.num_nodes) if graph.batch is None else graph.batch


def top_nodes(score: Tensor, graph: Graph, ratio: float) -> Tensor:
    """The top `ratio` of each graph's nodes, in their order.

    Nodes that tie with the last one are kept too. PyG's `topk` breaks ties by number, and symmetric nodes always tie,
    so its result depends on how the nodes were numbered.
    """
    score, batch = score.detach(), membership(graph)
    order = score.argsort(descending=True)
    order = order[batch[order].argsort(stable=True)]
    sizes = torch.bincount(batch, minlength=graph.num_graphs)
    cut = score[order[sizes.cumsum(0) - sizes + (sizes * ratio).ceil().long() - 1]][batch]
    return (score >= cut - TIE * cut.abs()).nonzero().squeeze(1)
