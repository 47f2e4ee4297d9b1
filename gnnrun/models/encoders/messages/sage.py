"""GraphSAGE."""

from typing import Any

from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.encoders.messages.aggregating import Aggregating
from gnnrun.models.layers.aggregation import Aggregate, Neighbourhood
from gnnrun.models.sparse import Linear, Rows


class SAGELayer(nn.Module):
    """h' = W_self·h + W_neigh·aggregate(h_j) + b"""

    def __init__(self, inputs: int, inner: int, outputs: int, around: Neighbourhood) -> None:
        super().__init__()
        self.own, self.neighbours = Linear(inputs, outputs), Linear(inputs, outputs, bias=False)
        self.aggregate = Aggregate(around, outputs)

    def forward(self, rows: Rows, graph: Graph) -> Tensor:
        return self.own(rows).add_(self.aggregate.projected(rows, self.neighbours, graph))


class SAGE(Aggregating):
    def __init__(self, *, edge_channels: int = 0, **stack: Any) -> None:
        super().__init__(SAGELayer, **stack)
        self._count_weighted_extremes(edge_channels)
        self.activate_in_place()
