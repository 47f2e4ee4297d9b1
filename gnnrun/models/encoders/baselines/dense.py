"""Baselines that take a graph as one long vector. They depend on how its nodes are numbered."""

from itertools import pairwise

from torch import nn

from gnnrun.data.graph import Graph
from gnnrun.models.encoder import Encoder, Encoding
from gnnrun.options import Depth, Rate, Width
from gnnrun.system.memory import require_memory


def plain_mlp(widths: list[int], dropout: float, name: str) -> nn.Sequential:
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
        self.mlp = plain_mlp([nodes * in_channels, *[hidden] * (layers - 1), nodes * out_channels], dropout, "dense")
        if layers == 1:
            self.idle["hidden"] = "with layers=1 there is no hidden layer"

    def forward(self, graph: Graph) -> Encoding:
        rows = self.mlp(graph.x.to_dense().reshape(graph.num_graphs, -1)).view(graph.num_nodes, -1)
        return Encoding(rows, [rows])

    def conflicts(self, graph: Graph) -> list[str]:
        if graph.members.share_edges:
            return []
        return [
            "model=linear and model=dense need signals on one shared graph: sensors or ratings, without "
            "task.drop_nodes. Use model=mlp."
        ]
