"""Normalisation of rows and dropping of edges: remedies for depth that suit any layer."""

from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.options import FeatureNorm


class BatchNorm(nn.BatchNorm1d):
    def forward(self, rows: Tensor) -> Tensor:
        if len(rows) > 1:
            return super().forward(rows)
        # One row has no variance: use the running statistics.
        return F.batch_norm(rows, self.running_mean, self.running_var, self.weight, self.bias, False, 0.0, self.eps)


class RowNorm(nn.Module):
    """PairNorm works within each graph of a batch."""

    def __init__(self, kind: FeatureNorm, width: int) -> None:
        super().__init__()
        self.per_graph = kind == "pair"
        if self.per_graph:
            from torch_geometric.nn import PairNorm  # PyG takes seconds to import, and most models need none of it.

            self.norm = PairNorm()
        else:
            self.norm = {"none": nn.Identity, "batch": BatchNorm, "layer": nn.LayerNorm}[kind](width)

    def forward(self, rows: Tensor, graph: Graph) -> Tensor:
        return self.norm(rows, graph.batch, graph.num_graphs) if self.per_graph else self.norm(rows)


def pair_numbers(graph: Graph) -> Tensor:
    """For each edge a number below the count of edges, shared by the edges between the same two nodes."""

    def number() -> Tensor:
        low, high = graph.edge_index.aminmax(dim=0)
        return (low * graph.num_nodes + high).unique(return_inverse=True)[1]

    return graph.from_edges("pairs", number)


def drop_edges(graph: Graph, rate: float) -> Graph:
    """Both directions of an edge go together, and operators are normalised again on what is left."""
    if not rate or not graph.num_edges:
        return graph
    keep = torch.rand(graph.num_edges, device=graph.x.device) >= rate
    keep = keep[pair_numbers(graph)]
    kept = graph.keep_edges(keep.nonzero().squeeze(1))
    if graph.sampled is None:
        return kept
    hops = tuple((nodes, int(keep[:edges].sum())) for nodes, edges in graph.sampled.hops)
    return replace(kept, sampled=graph.sampled._replace(hops=hops))
