"""Multilayer perceptrons."""

from itertools import pairwise

from torch import nn

from gnnrun.models.sparse import Linear
from gnnrun.system.memory import require_memory

BYTES_PER_WEIGHT = 20
"""The weight itself, its gradient, Adam's two moments and the best epoch's copy."""


def two_layers(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    """Linear, ReLU, linear: [rows, inputs] -> [rows, outputs]. It accepts sparse features."""
    return nn.Sequential(Linear(inputs, hidden), nn.ReLU(), Linear(hidden, outputs))


def whole_graph_mlp(
    in_channels: int, out_channels: int, *, layers: int, hidden: int, dropout: float, model_name: str
) -> nn.Sequential:
    """An MLP for a whole graph as one vector: [num_graphs, in_channels] -> [num_graphs, out_channels].

    Its weights grow with the graph, so it is refused before they are allocated if they cannot fit in memory.
    """
    between_layers = [hidden] * (layers - 1)
    shapes = list(pairwise([in_channels, *between_layers, out_channels]))
    num_weights = sum(inputs * outputs for inputs, outputs in shapes)
    require_memory(BYTES_PER_WEIGHT * num_weights, f"model={model_name} on graphs of this size", "Use a graph model.")

    mlp = nn.Sequential()
    for index, (inputs, outputs) in enumerate(shapes):
        if index > 0:
            mlp.append(nn.ReLU())
        mlp.append(nn.Dropout(dropout))
        mlp.append(nn.Linear(inputs, outputs))
    return mlp
