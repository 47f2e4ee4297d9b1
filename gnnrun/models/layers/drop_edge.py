"""DropEdge (Rong et al. 2020, "DropEdge: Towards Deep Graph Convolutional Networks on Node Classification")."""

from dataclasses import replace

import torch
from torch import nn

from gnnrun.data.graph import Graph
from gnnrun.models.numbering import pair_numbers


class DropEdge(nn.Module):
    """`drop_edges` in training, and nothing in evaluation."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate

    def forward(self, graph: Graph) -> Graph:
        return drop_edges(graph, self.rate) if self.training else graph


def drop_edges(graph: Graph, rate: float) -> Graph:
    """The graph without a random share of its edges.

    Both directions of an edge go together, and operators are normalised again on what is left.
    """
    if not rate or not graph.num_edges:
        return graph
    keep_pair = torch.rand(graph.num_edges, device=graph.x.device) >= rate
    keep_edge = keep_pair[pair_numbers(graph)]
    thinned = graph.keep_edges(keep_edge.nonzero().squeeze(1))
    if graph.sampled is None:
        return thinned
    # Hop trimming must know how many edges are left within each hop.
    hops = tuple((num_nodes, int(keep_edge[:num_edges].sum())) for num_nodes, num_edges in graph.sampled.hops)
    return replace(thinned, sampled=graph.sampled._replace(hops=hops))
