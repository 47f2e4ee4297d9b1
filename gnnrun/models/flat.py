"""Baselines that take a graph as one long vector. They depend on how its nodes are numbered."""

from itertools import pairwise

import torch
from torch import nn
from torch_geometric.utils import to_dense_adj, to_dense_batch

from gnnrun.data.graph import Graph
from gnnrun.data.memory import require_memory
from gnnrun.errors import InputError
from gnnrun.models.encoder import Encoder, Encoding
from gnnrun.options import Depth, Rate, Width


def _mlp(widths: list[int], dropout: float, name: str) -> nn.Sequential:
    require_memory(
        20 * sum(a * b for a, b in pairwise(widths)),
        f"model={name} on graphs of this size",
        "Use a graph model.",
    )
    modules: list[nn.Module] = []
    for inputs, outputs in pairwise(widths):
        modules += [nn.Dropout(dropout), nn.Linear(inputs, outputs), nn.ReLU()]
    return nn.Sequential(*modules[:-1])


class Dense(Encoder):
    """An MLP from the whole signal to the whole output."""

    reads_edges = False

    def __init__(
        self,
        *,
        nodes: int,
        in_channels: int,
        out_channels: int,
        layers: Depth = 2,
        hidden: Width = 64,
        dropout: Rate = 0.0,
    ) -> None:
        super().__init__()
        self.nodes = nodes
        self.mlp = _mlp([nodes * in_channels, *[hidden] * (layers - 1), nodes * out_channels], dropout, "dense")
        if layers == 1:
            self.idle["hidden"] = "with layers=1 there is no hidden layer"

    def forward(self, graph: Graph) -> Encoding:
        rows = self.mlp(graph.x.to_dense().reshape(graph.num_graphs, -1)).view(graph.num_nodes, -1)
        return Encoding(rows, [rows])

    def conflicts(self, graph: Graph) -> list[str]:
        if graph.shared:
            return []
        return [
            "model=linear and model=dense need signals on one shared graph: sensors or ratings, without "
            "task.drop_nodes. Use model=mlp."
        ]


class LinearMap(Dense):
    """One matrix from the whole signal to the whole output."""

    def __init__(self, *, nodes: int, in_channels: int, out_channels: int, dropout: Rate = 0.0) -> None:
        super().__init__(nodes=nodes, in_channels=in_channels, out_channels=out_channels, layers=1, dropout=dropout)
        self.idle.clear()


class FlatMLP(Encoder):
    """An MLP of the adjacency matrix and the features, padded and flattened. Each node gets its graph's row."""

    def __init__(
        self,
        *,
        nodes: int,
        in_channels: int,
        out_channels: int,
        layers: Depth = 2,
        hidden: Width = 64,
        dropout: Rate = 0.0,
    ) -> None:
        super().__init__()
        self.nodes = nodes
        self.mlp = _mlp([nodes * (nodes + in_channels), *[hidden] * (layers - 1), out_channels], dropout, "flat_mlp")

    def forward(self, graph: Graph) -> Encoding:
        assert graph.batch is not None
        if graph.most_nodes > self.nodes:
            raise InputError(
                f"model=flat_mlp was trained on graphs of at most {self.nodes} nodes, and cannot read larger ones."
            )
        weights = graph.edge_weight
        if graph.message_scale is not None:
            weights = graph.message_scale * (1 if weights is None else weights)
        sizes = {"max_num_nodes": self.nodes, "batch_size": graph.num_graphs}
        blocks = (
            to_dense_adj(graph.edge_index, graph.batch, weights, **sizes),
            to_dense_batch(graph.x.to_dense(), graph.batch, **sizes)[0],
        )
        rows = self.mlp(torch.cat(blocks, 2).flatten(1))[graph.batch]
        return Encoding(rows, [rows])

    def conflicts(self, graph: Graph) -> list[str]:
        return [] if graph.batch is not None else ["model=flat_mlp is for whole graphs. For nodes, use model=mlp."]
