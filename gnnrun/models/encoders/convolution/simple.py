"""A node's own features plus a fixed sum of its neighbours'."""

from typing import Any

from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.layers.propagate import propagate
from gnnrun.models.sparse import Linear, Rows
from gnnrun.models.stack import Stack
from gnnrun.options import Normalization


class SimpleLayer(nn.Module):
    """H' = H·W_self + S·H·W_neigh + b"""

    def __init__(self, inputs: int, outputs: int, self_loops: bool, normalization: Normalization) -> None:
        super().__init__()
        self.own, self.neighbours = Linear(inputs, outputs), Linear(inputs, outputs, bias=False)
        self.operator = self_loops, normalization

    def forward(self, rows: Rows, graph: Graph) -> Tensor:
        return self.own(rows).add_(propagate(rows, self.neighbours, graph, *self.operator))


class Simple(Stack):
    def __init__(self, *, self_loops: bool = False, normalization: Normalization = "mean", **stack: Any) -> None:
        super().__init__(lambda inputs, outputs, last: SimpleLayer(inputs, outputs, self_loops, normalization), **stack)
        self.needs_degrees = normalization != "none"
        self.activate_in_place()
