"""The baseline that passes no messages."""

from typing import Any

from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.models.sparse import Linear, Rows
from gnnrun.models.stack import Stack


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
