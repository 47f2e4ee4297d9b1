"""Models that take an `aggregation`."""

from collections.abc import Callable
from typing import Any, Literal

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.aggregation import NARROWEST_MLP, Aggregate, Neighbourhood, two_layers
from gnnrun.models.edge_features import edge_features
from gnnrun.models.sparse import Linear, Rows
from gnnrun.models.stack import Stack
from gnnrun.options import Aggregation, Normalization

Message = Literal["linear", "mlp"]
Update = Literal["none", "add", "concat"]


class Aggregating(Stack):
    """A stack of layers made from input width, inner width, output width and neighbourhood."""

    def __init__(
        self,
        make_layer: Callable[[int, int, int, Neighbourhood], nn.Module],
        *,
        aggregation: Aggregation = "mean",
        self_loops: bool = False,
        normalization: Normalization | None = None,
        **stack: Any,
    ) -> None:
        around, hidden = Neighbourhood(aggregation, self_loops, normalization), stack.get("hidden", 16)
        super().__init__(lambda inputs, outputs, last: make_layer(inputs, hidden, outputs, around), **stack)
        self.needs_degrees, self.needs_source_degrees = around.weights != "none", around.weights == "symmetric"
        self.neighbourhood = around
        widths = [module.width for module in self.modules() if isinstance(module, Aggregate)] or [hidden]
        mean_width = sum(widths) // len(widths)
        self.floats_per_edge = around.floats_per_edge(mean_width)
        self.floats_per_node = around.floats_per_node(mean_width)
        if normalization:
            self.idle["aggregation"] = f"normalization={normalization} sums the neighbours with its own weights"

    def _count_weighted_extremes(self, edge_channels: int) -> None:
        """For layers that take a max or min before their map. With weights, that copies the input for each edge."""
        if edge_channels and self.neighbourhood.reduction in ("max", "min"):
            self.floats_per_edge = max(self.floats_per_edge, self.neighbourhood.floats_per_edge(self.mean_input_width))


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
