"""GIN."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.encoders.messages.aggregating import Aggregating
from gnnrun.models.layers.aggregation import Aggregate, Neighbourhood
from gnnrun.models.sparse import Linear, Rows
from gnnrun.options import Aggregation


class GINLayer(nn.Module):
    """h' = MLP((1 + ε)·h + aggregate(h_j)), with the MLP's first map taken inside so that sparse input stays sparse."""

    def __init__(self, inputs: int, inner: int, outputs: int, around: Neighbourhood, learn_epsilon: bool) -> None:
        super().__init__()
        self.first, self.bias = Linear(inputs, inner, bias=False), nn.Parameter(torch.zeros(inner))
        self.second = Linear(inner, outputs)
        self.epsilon = nn.Parameter(torch.zeros(1)) if learn_epsilon else None
        self.aggregate = Aggregate(around, inner)

    def forward(self, rows: Rows, graph: Graph) -> Tensor:
        if self.aggregate.reduction == "sum" and isinstance(rows, Tensor) and rows.shape[1] <= len(self.bias):
            total = self.aggregate(rows, graph).add_(self._own(rows))  # Summing first saves a pass over the rows.
            return self.second(F.linear(total, self.first.weight, self.bias).relu_())
        own = self.first(rows)
        if self.aggregate.reduction in ("max", "min"):
            around = self.aggregate.projected(rows, self.first, graph)
        else:
            around = self.aggregate(own, graph)
        return self.second((self._own(own) + around).add_(self.bias).relu_())

    def _own(self, rows: Tensor) -> Tensor:
        return rows if self.epsilon is None else rows * (1 + self.epsilon)


class GIN(Aggregating):
    def __init__(
        self, *, learn_epsilon: bool = False, aggregation: Aggregation = "sum", edge_channels: int = 0, **stack: Any
    ) -> None:
        super().__init__(
            lambda i, h, o, around: GINLayer(i, h, o, around, learn_epsilon), aggregation=aggregation, **stack
        )
        self._count_weighted_extremes(edge_channels)
        self.idle.pop("hidden", None)
        self.activate_in_place()
        if stack.get("feature_norm") == "batch":  # The norm takes the mean out, and any bias with it.
            for layer in self.layers[: len(self.norms)]:
                layer.get_submodule("second").register_parameter("bias", None)
