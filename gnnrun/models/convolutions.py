"""Models whose messages are a fixed weighted sum, and the baseline without messages."""

from typing import Any

import torch
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.models.operator import propagation
from gnnrun.models.sparse import Linear, Rows, glorot
from gnnrun.models.stack import Stack
from gnnrun.options import Normalization


def propagate(rows: Rows, linear: Linear, graph: Graph, self_loops: bool, normalization: Normalization) -> Tensor:
    """S·rows·W for a map without bias, with the sparse product on the narrower side."""
    operator = propagation(graph, self_loops, normalization)
    if isinstance(rows, Tensor) and linear.in_features < linear.out_features:
        return linear(operator.fixed_product(rows) if rows is graph.x and not rows.requires_grad else operator @ rows)
    return operator @ linear(rows)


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


class DenseLayer(nn.Module):
    """H' = H·W + b"""

    def __init__(self, inputs: int, outputs: int, last: bool) -> None:
        super().__init__()
        self.linear = Linear(inputs, outputs)

    def forward(self, rows: Rows, graph: Graph) -> Tensor:
        return self.linear(rows)


class MLP(Stack):
    reads_edges = False

    def __init__(self, **stack: Any) -> None:
        if stack.get("drop_edge"):
            raise InputError("drop_edge has no effect on model=mlp, which reads no edges. Leave it out.")
        super().__init__(DenseLayer, **stack)
        self.reach = self.reach and 0
