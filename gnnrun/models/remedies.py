"""Normalisation of rows and dropping of edges: remedies for depth that suit any layer."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch_geometric.nn import PairNorm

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
        kinds = {"none": nn.Identity, "batch": BatchNorm, "layer": nn.LayerNorm, "pair": lambda width: PairNorm()}
        self.norm = kinds[kind](width)  # type: ignore[operator]
        self.per_graph = kind == "pair"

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
    return graph.keep_edges(keep[pair_numbers(graph)].nonzero().squeeze(1))
