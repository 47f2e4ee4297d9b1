"""MPNN (Gilmer et al. 2017, "Neural Message Passing for Quantum Chemistry"), with MLPs for message and update."""

from dataclasses import replace
from typing import Unpack

from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.layers.aggregation import Aggregate
from gnnrun.models.layers.edge_features import edge_features
from gnnrun.models.layers.neighbourhood import Neighbourhood
from gnnrun.models.operator import at_targets
from gnnrun.models.per_edge.recompute import EdgeInputs
from gnnrun.models.sparse import Linear, NodeFeatures, linear_map
from gnnrun.models.stack import Activation, Stack, Wiring
from gnnrun.options import Aggregation, Depth, FeatureNorm, Normalization, Rate, Skip, Width


class MPNNLayer(nn.Module):
    """m_ij = MLP(x_i ‖ x_j ‖ e_ij) and x'_i = MLP(x_i ‖ aggregate_j(m_ij)), with e_ij from `edge_features`.

    A linear map of a concatenation is a sum of maps of its parts. So `ends` maps each node once for its three roles,
    as target, as source and in its own update, and no concatenation is made for each edge.
    """

    def __init__(
        self, in_channels: int, hidden: int, out_channels: int, neighbourhood: Neighbourhood, edge_channels: int
    ) -> None:
        super().__init__()
        self.neighbourhood = neighbourhood
        self.ends = Linear(in_channels, 3 * hidden)
        self.edge = Linear(edge_channels, hidden, bias=False) if edge_channels else None
        self.message = Linear(hidden, hidden)
        self.aggregate = Aggregate(neighbourhood, hidden)
        self.received = Linear(hidden, hidden, bias=False)
        self.update = Linear(hidden, out_channels)

    def forward(self, x: NodeFeatures, graph: Graph) -> Tensor:
        """[num_nodes, in_channels] -> [num_targets, out_channels]"""
        as_target, as_source, as_own = self.ends.weight.chunk(3)
        target_bias, source_bias, own_bias = self.ends.bias.chunk(3)
        targets = at_targets(x, graph)
        inputs = EdgeInputs(linear_map(x, as_source, source_bias), linear_map(targets, as_target, target_bias))
        if self.edge is not None:
            inputs = inputs.with_features(edge_features(graph, self.neighbourhood.self_loops), self.edge.weight)
        received = self.aggregate.of_mlp(inputs, self.message, graph, then=self.received)
        hidden = received.add_(linear_map(targets, as_own, own_bias))
        return self.update(hidden.relu_())


class MPNN(Stack):
    """A stack of `MPNNLayer`s, whose messages and MLPs are `hidden` wide."""

    def __init__(
        self,
        *,
        in_channels: int,
        out_channels: int,
        edge_channels: int = 0,
        aggregation: Aggregation = "mean",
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

        def make_layer(in_channels: int, out_channels: int, is_output: bool) -> MPNNLayer:
            return MPNNLayer(in_channels, hidden, out_channels, neighbourhood, edge_channels)

        super().__init__(
            make_layer,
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
        self.capabilities = replace(
            self.capabilities,
            needs_degrees=neighbourhood.needs_degrees,
            allows_shortcuts=not neighbourhood.is_random,
            floats_per_edge=neighbourhood.floats_per_own_message(hidden),
            floats_per_node=neighbourhood.floats_per_node(hidden) + 6 * hidden,
        )

    def unused_options(self) -> dict[str, str]:
        unused = super().unused_options() | self.neighbourhood.unused_options()
        unused.pop("hidden", None)  # Even a single layer has an MLP of that width.
        return unused
