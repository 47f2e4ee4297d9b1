"""Message, aggregation and update, each of your choice."""

from typing import Any, Literal

import torch
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.encoders.messages.aggregating import Aggregating
from gnnrun.models.layers.aggregation import Aggregate, Neighbourhood, two_layers
from gnnrun.models.sparse import Linear, Rows

Message = Literal["linear", "mlp"]
Update = Literal["none", "add", "concat"]


class GeneralLayer(nn.Module):
    """m = message(h) and a = aggregate(m_j); then h' is a, a + m, or MLP(a ‖ m)."""

    def __init__(
        self, inputs: int, inner: int, outputs: int, around: Neighbourhood, message: Message, update: Update
    ) -> None:
        super().__init__()
        width = inner if update == "concat" else outputs
        self.message = Linear(inputs, width) if message == "linear" else two_layers(inputs, inner, width)
        self.aggregate = Aggregate(around, width)
        self.adds_own = update == "add"
        self.update = two_layers(2 * width, inner, outputs) if update == "concat" else None

    def forward(self, rows: Rows, graph: Graph) -> Tensor:
        own = self.message(rows)
        around = self.aggregate(own, graph)
        if self.update is not None:
            return self.update(torch.cat([around, own], 1))
        return around + own if self.adds_own else around


class General(Aggregating):
    def __init__(self, *, message: Message = "linear", update: Update = "concat", **stack: Any) -> None:
        super().__init__(lambda i, h, o, around: GeneralLayer(i, h, o, around, message, update), **stack)
        if message == "mlp" or update == "concat":
            self.idle.pop("hidden", None)
            self.floats_per_node += 5 * stack.get("hidden", 16)
