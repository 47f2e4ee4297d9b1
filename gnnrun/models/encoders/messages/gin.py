"""GIN (Xu et al. 2019, "How Powerful are Graph Neural Networks?")."""

from dataclasses import replace
from typing import Unpack

import torch
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.dense import linear
from gnnrun.models.layers.aggregation import Aggregate
from gnnrun.models.layers.conv.propagate import sum_comes_first
from gnnrun.models.layers.drop_edge import DropEdge
from gnnrun.models.layers.neighbourhood import Neighbourhood
from gnnrun.models.operator import at_targets
from gnnrun.models.sparse import Linear, NodeFeatures
from gnnrun.models.stack import Activation, Stack, Wiring
from gnnrun.options import Aggregation, Depth, FeatureNorm, Normalization, Rate, Skip, Width


class GINLayer(nn.Module):
    """x'_i = MLP((1 + ε) x_i + aggregate_j(x_j)), with ε learned or 0. It equals PyG's `GINConv`.

    The MLP is second(ReLU(first(·) + bias)). Its bias is kept apart so that `first` can be applied before the sum,
    which makes wide or sparse features narrow before they are passed along edges.
    """

    def __init__(
        self,
        in_channels: int,
        hidden: int,
        out_channels: int,
        neighbourhood: Neighbourhood,
        learn_epsilon: bool,
        output_bias: bool = True,
    ) -> None:
        super().__init__()
        self.neighbourhood = neighbourhood
        self.first = Linear(in_channels, hidden, bias=False)
        self.bias = nn.Parameter(torch.zeros(hidden))
        self.second = Linear(hidden, out_channels)
        if not output_bias:  # Drawn and then removed, so that the other weights of a seed do not depend on it.
            self.second.register_parameter("bias", None)
        self.epsilon = nn.Parameter(torch.zeros(1)) if learn_epsilon else None
        self.aggregate = Aggregate(neighbourhood, hidden)

    def forward(self, x: NodeFeatures, graph: Graph) -> Tensor:
        """[num_nodes, in_channels] -> [num_targets, out_channels]"""
        if isinstance(x, Tensor) and self._sum_comes_first(x, graph):
            out = self._sum_then_map(x, graph)
        else:
            out = self._map_then_sum(x, graph)
        return self.second(out.relu_())

    def _sum_comes_first(self, x: Tensor, graph: Graph) -> bool:
        if self.neighbourhood.reduction != "sum":
            return False
        widens = self.first.in_features <= self.first.out_features
        return widens or sum_comes_first(x, self.neighbourhood.operator(graph), self.first)

    def _sum_then_map(self, x: Tensor, graph: Graph) -> Tensor:
        total = self.aggregate(x, graph).add_(self._weigh_own(x, graph))
        return linear(total, self.first.weight, self.bias)

    def _map_then_sum(self, x: NodeFeatures, graph: Graph) -> Tensor:
        mapped = self.first(x)
        if self.neighbourhood.takes_extreme:  # A max does not commute with the map.
            neighbours = self.aggregate.with_linear(x, self.first, graph)
        else:
            neighbours = self.aggregate(mapped, graph)
        return (self._weigh_own(mapped, graph) + neighbours).add_(self.bias)

    def _weigh_own(self, x: Tensor, graph: Graph) -> Tensor:
        own = at_targets(x, graph)
        return own if self.epsilon is None else own * (1 + self.epsilon)


class GIN(Stack):
    """A stack of `GINLayer`s, whose MLPs are `hidden` wide."""

    def __init__(
        self,
        *,
        in_channels: int,
        out_channels: int,
        edge_channels: int = 0,
        learn_epsilon: bool = False,
        aggregation: Aggregation = "sum",
        self_loops: bool = False,
        normalization: Normalization | None = None,
        layers: Depth = 2,
        hidden: Width = 16,
        dropout: Rate = 0.0,
        skip: Skip = "none",
        feature_norm: FeatureNorm = "none",
        drop_edge: Rate = 0.0,
        activation: Activation = "relu",
        **wiring: Unpack[Wiring],
    ) -> None:
        neighbourhood = Neighbourhood(aggregation, self_loops, normalization)

        def make_layer(in_channels: int, out_channels: int, is_output: bool) -> GINLayer:
            output_bias = is_output or feature_norm != "batch"  # A batch norm takes the mean out, and a bias with it.
            return GINLayer(in_channels, hidden, out_channels, neighbourhood, learn_epsilon, output_bias)

        super().__init__(
            make_layer,
            activate_in_place=True,
            needs_source_degrees=neighbourhood.needs_source_degrees,
            in_channels=in_channels,
            out_channels=out_channels,
            layers=layers,
            hidden=hidden,
            dropout=dropout,
            skip=skip,
            feature_norm=feature_norm,
            drop_edge=drop_edge,
            activation=activation,
            **wiring,
        )
        self.neighbourhood = neighbourhood
        message_width = hidden
        if edge_channels and neighbourhood.takes_extreme:  # Weights make it copy the layer's input for each edge.
            message_width = max(message_width, self.widths.mean_input)
        if neighbourhood.reduction == "sum":
            self.drop_edge = DropEdge(drop_edge, summed_channels=layers * hidden)
        self.capabilities = replace(
            self.capabilities,
            needs_degrees=neighbourhood.needs_degrees,
            floats_per_edge=neighbourhood.floats_per_edge(message_width),
            floats_per_node=neighbourhood.floats_per_node(message_width),
            allows_shortcuts=not neighbourhood.is_random,
        )

    def unused_options(self) -> dict[str, str]:
        unused = super().unused_options() | self.neighbourhood.unused_options()
        unused.pop("hidden", None)  # Even a single layer has an MLP of that width.
        return unused
