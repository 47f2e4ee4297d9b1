"""Models whose messages are a fixed weighted sum, and the baseline without messages."""

from typing import Any

import torch
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.layers.propagate import propagate
from gnnrun.models.sparse import Rows, glorot
from gnnrun.models.stack import Stack
from gnnrun.options import Normalization


class GCNLayer(nn.Module):
    """H' = S·H·W + b"""

    def __init__(self, inputs: int, outputs: int, self_loops: bool, normalization: Normalization) -> None:
        super().__init__()
        self.linear, self.bias = glorot(inputs, outputs), nn.Parameter(torch.zeros(outputs))
        self.operator = self_loops, normalization

    def forward(self, rows: Rows, graph: Graph) -> Tensor:
        return propagate(rows, self.linear, graph, *self.operator).add_(self.bias)


class GCN(Stack):
    def __init__(self, *, self_loops: bool = True, normalization: Normalization = "symmetric", **stack: Any) -> None:
        super().__init__(lambda inputs, outputs, last: GCNLayer(inputs, outputs, self_loops, normalization), **stack)
        self.needs_degrees = normalization != "none"
        self.activate_in_place()
