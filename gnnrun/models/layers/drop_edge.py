"""DropEdge (Rong et al. 2020, "DropEdge: Towards Deep Graph Convolutional Networks on Node Classification")."""

from dataclasses import replace

import torch
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.numbering import pair_numbers
from gnnrun.models.operator import edge_weights, reweighted

MOST_WASTED_CHANNELS = 64
"""Summing so many channels along each edge for nothing costs less than sorting the edges that are left."""


class DropEdge(nn.Module):
    """`drop_edges` in training, and nothing in evaluation.

    An encoder that reads the edges only in sums weighted by the operator of `propagation` may say how many channels
    all its layers sum. To it an edge of weight 0 is as good as none, so the edges can stay, sorted as they are.
    """

    def __init__(self, rate: float, summed_channels: int | None = None) -> None:
        super().__init__()
        self.rate = rate
        self.zeroes_weights = summed_channels is not None and 0 < rate * summed_channels <= MOST_WASTED_CHANNELS

    def forward(self, graph: Graph) -> Graph:
        if not self.training:
            return graph
        if self.zeroes_weights and _suits_zeroes(graph):
            return reweighted(graph, edge_weights(graph) * _draw_kept(graph, self.rate))
        return drop_edges(graph, self.rate)


def drop_edges(graph: Graph, rate: float) -> Graph:
    """The graph without a random share of its edges.

    Both directions of an edge go together, and operators are normalised again on what is left.
    """
    if not rate or not graph.num_edges:
        return graph
    is_kept = _draw_kept(graph, rate)
    kept = is_kept.nonzero().squeeze(1)
    thinned = replace(graph.keep_edges(kept), undirected=graph.undirected)
    if graph.sampled is None or not graph.sampled.hops:
        return thinned
    # Hop trimming must know how many edges are left within each hop.
    nodes_by_hop, edges_by_hop = zip(*graph.sampled.hops, strict=True)
    left_by_hop = torch.stack([is_kept[:num_edges].sum() for num_edges in edges_by_hop]).tolist()
    return replace(thinned, sampled=graph.sampled._replace(hops=tuple(zip(nodes_by_hop, left_by_hop, strict=True))))


def _draw_kept(graph: Graph, rate: float) -> Tensor:
    """[num_edges] of bool"""
    keep_pair = torch.rand(graph.num_edges, device=graph.x.device) >= rate
    return keep_pair.index_select(0, pair_numbers(graph))


def _suits_zeroes(graph: Graph) -> bool:
    """Not a graph that serves one step, nor one with loops: `self_loops` would give a dropped loop the weight 1."""
    if graph.sampled is not None or graph.batch is not None:
        return False
    source, target = graph.edge_index
    return not graph.from_edges("has loops", lambda: bool((source == target).any()))
