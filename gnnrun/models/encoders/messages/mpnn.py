"""MPNN."""

from typing import Any

import torch.nn.functional as F
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.encoders.messages.aggregating import Aggregating
from gnnrun.models.layers.aggregation import NARROWEST_MLP, Aggregate, Neighbourhood
from gnnrun.models.layers.edge_features import edge_features
from gnnrun.models.sparse import Linear, Rows


class MPNNLayer(nn.Module):
    """m_ij = MLP(h_i ‖ h_j ‖ e_ij) and h' = MLP(h_i ‖ aggregate(m_ij)).

    A map of a concatenation is a sum of maps of its parts, which are computed for each node and not for each edge.
    """

    def __init__(self, inputs: int, inner: int, outputs: int, around: Neighbourhood, edge_channels: int) -> None:
        super().__init__()
        self.ends = Linear(inputs, 3 * inner)
        self.edge = Linear(edge_channels, inner, bias=False) if edge_channels else None
        self.message, self.aggregate = Linear(inner, inner), Aggregate(around, inner)
        self.received, self.update = Linear(inner, inner, bias=False), Linear(inner, outputs)

    def forward(self, rows: Rows, graph: Graph) -> Tensor:
        around = self.aggregate.neighbourhood
        operator = around.operator(graph)
        receiver, sender, own = self.ends(rows).chunk(3, dim=1)
        mixed = receiver.index_select(0, operator.pattern.row) + sender.index_select(0, operator.pattern.column)
        if self.edge is not None:
            mixed = mixed + self.edge(edge_features(graph, around.self_loops))
        received = self.aggregate.over_edges(self.message(F.relu(mixed)), operator)
        return self.update(F.relu(own + self.received(received)))


class MPNN(Aggregating):
    def __init__(self, *, edge_channels: int = 0, **stack: Any) -> None:
        super().__init__(lambda i, h, o, around: MPNNLayer(i, h, o, around, edge_channels), **stack)
        hidden = stack.get("hidden", 16)
        self.floats_per_node += 6 * hidden
        self.floats_per_edge += 5 * hidden
        if self.neighbourhood.reduction == "set":
            self.floats_per_edge += 2 * max(hidden, NARROWEST_MLP)
        self.idle.pop("hidden", None)
