"""From the embeddings of a batch's nodes to one embedding for each of its graphs, in a single step.

Every pooling module is called as `pooling(x, graph)` and returns `Pooled`. Its `width` is that of the result.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.numbering import graph_sizes, membership
from gnnrun.models.sparse import Pattern, SparseMatrix


class Pooled(NamedTuple):
    rows: Tensor
    """[num_graphs, width]"""
    penalty: Tensor | float = 0.0
    """A term to add to the training loss."""


def pool(x: Tensor, graph: Graph, reduction: str) -> Tensor:
    """The `sum`, `mean`, `max` or `min` over each graph's nodes: [num_nodes, channels] -> [num_graphs, channels]."""
    if reduction in ("max", "min"):
        index = membership(graph)[:, None].expand_as(x)
        zeros = x.new_zeros(graph.num_graphs, x.shape[1])
        return zeros.scatter_reduce(0, index, x, "amax" if reduction == "max" else "amin", include_self=False)
    matrix = graph.from_edges(("pool", reduction), lambda: _pooling_matrix(graph, reduction))
    return matrix @ x


def mean_and_max(x: Tensor, graph: Graph) -> Tensor:
    """[num_nodes, channels] -> [num_graphs, 2 × channels]"""
    return torch.cat([pool(x, graph, "mean"), pool(x, graph, "max")], 1)


def structure_only(graph: Graph) -> Graph:
    """Which nodes are joined, and nothing else. Pooling that passes messages reads no weights: they may be negative."""
    return Graph(
        x=torch.empty(graph.num_nodes, 0, device=graph.x.device),
        edge_index=graph.edge_index,
        batch=graph.batch,
        num_graphs=graph.num_graphs,
        message_scale=graph.message_scale,
    )


class FlatPooling(nn.Module):
    """`pool`, as a module."""

    def __init__(self, reduction: str, width: int) -> None:
        super().__init__()
        self.reduction = reduction
        self.width = width

    def forward(self, x: Tensor, graph: Graph) -> Pooled:
        """[num_nodes, width] -> [num_graphs, width]"""
        return Pooled(pool(x, graph, self.reduction))


class AttentionPooling(nn.Module):
    """Σ_i softmax_i(w · x_i + b) x_i over each graph's nodes: a mean in which the model chooses the weights."""

    def __init__(self, width: int) -> None:
        from torch_geometric.nn import aggr  # PyG takes seconds to import, and most runs need none of it.

        super().__init__()
        self.width = width
        self.attend = aggr.AttentionalAggregation(nn.Linear(width, 1))

    def forward(self, x: Tensor, graph: Graph) -> Pooled:
        """[num_nodes, width] -> [num_graphs, width]"""
        return Pooled(self.attend(x, membership(graph), dim_size=graph.num_graphs))


def _pooling_matrix(graph: Graph, reduction: str) -> SparseMatrix:
    """[num_graphs, num_nodes]"""
    batch = membership(graph)
    weight = torch.ones(len(batch), device=batch.device)
    if reduction == "mean":
        weight = weight / graph_sizes(graph)[batch]
    nodes = torch.arange(len(batch), device=batch.device)
    return SparseMatrix(Pattern(batch, nodes, (graph.num_graphs, len(batch)), in_row_order=True), weight)
