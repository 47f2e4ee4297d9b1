"""From the rows of a batch's nodes to one row a graph."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.layers.selection import membership
from gnnrun.models.sparse import Pattern, SparseMatrix


class Pooled(NamedTuple):
    rows: Tensor
    penalty: Tensor | float = 0.0
    """Added to the training loss."""


def pool(rows: Tensor, graph: Graph, reduction: str) -> Tensor:
    batch = membership(graph)
    if reduction in ("max", "min"):
        empty = rows.new_zeros(graph.num_graphs, rows.shape[1])
        return empty.scatter_reduce(0, batch[:, None].expand_as(rows), rows, f"a{reduction}", include_self=False)

    def build() -> SparseMatrix:
        weights = torch.ones_like(batch) / (torch.bincount(batch)[batch] if reduction == "mean" else 1)
        nodes = torch.arange(len(batch), device=batch.device)
        return SparseMatrix(Pattern(batch, nodes, (graph.num_graphs, len(batch))), weights)

    return graph.from_edges(("pool", reduction), build) @ rows


class FlatPooling(nn.Module):
    def __init__(self, reduction: str, width: int) -> None:
        super().__init__()
        self.reduction, self.width = reduction, width

    def forward(self, rows: Tensor, graph: Graph) -> Pooled:
        return Pooled(pool(rows, graph, self.reduction))


class AttentionPooling(nn.Module):
    """A mean weighted by a softmax, within each graph, of a learned score."""

    def __init__(self, width: int) -> None:
        from torch_geometric.nn import aggr  # PyG takes seconds to import, and most runs need none of it.

        super().__init__()
        self.attend, self.width = aggr.AttentionalAggregation(nn.Linear(width, 1)), width

    def forward(self, rows: Tensor, graph: Graph) -> Pooled:
        return Pooled(self.attend(rows, membership(graph), dim_size=graph.num_graphs))
