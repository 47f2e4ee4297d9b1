"""PointNet's layer, for nodes that have positions."""

from typing import Any

import torch.nn.functional as F
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.models.encoders.messages.aggregating import Aggregating
from gnnrun.models.layers.aggregation import NARROWEST_MLP, Aggregate, Neighbourhood
from gnnrun.models.sparse import Linear, Rows


class PointNetLayer(nn.Module):
    """h' = aggregate(MLP(h_j ‖ p_j − p_i))"""

    def __init__(self, inputs: int, inner: int, outputs: int, around: Neighbourhood, dimensions: int) -> None:
        super().__init__()
        self.sender, self.offset = Linear(inputs, inner), Linear(dimensions, inner, bias=False)
        self.message, self.aggregate = Linear(inner, outputs), Aggregate(around, outputs)

    def forward(self, rows: Rows, graph: Graph) -> Tensor:
        assert graph.pos is not None
        operator = self.aggregate.neighbourhood.operator(graph)
        source, target = operator.pattern.column, operator.pattern.row
        mixed = self.sender(rows).index_select(0, source) + self.offset(graph.pos[source] - graph.pos[target])
        return self.aggregate.over_edges(self.message(F.relu(mixed)), operator)


class PointNet(Aggregating):
    def __init__(self, *, dimensions: int, **stack: Any) -> None:
        if not dimensions:
            raise InputError("model=pointnet needs node positions. Name their columns with dataset.coordinates=x,y,z.")
        super().__init__(lambda i, h, o, around: PointNetLayer(i, h, o, around, dimensions), **stack)
        self.floats_per_edge += 3 * self.typical_width
        if self.neighbourhood.reduction == "set":
            self.floats_per_edge += 2 * max(self.typical_width, NARROWEST_MLP)
        self.idle.pop("hidden", None)
