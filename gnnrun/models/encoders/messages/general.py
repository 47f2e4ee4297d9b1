"""A layer whose message, aggregation and update are each chosen by an option, for comparing designs."""

from dataclasses import replace
from typing import Literal, Unpack

import torch
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.layers.aggregation import Aggregate
from gnnrun.models.layers.mlp import two_layers
from gnnrun.models.layers.neighbourhood import Neighbourhood
from gnnrun.models.operator import at_targets
from gnnrun.models.sparse import Linear, NodeFeatures
from gnnrun.models.stack import Activation, Stack, Wiring
from gnnrun.options import Aggregation, Depth, FeatureNorm, Normalization, Rate, Skip, Width

Message = Literal["linear", "mlp"]
Update = Literal["none", "add", "concat"]


class GeneralLayer(nn.Module):
    """With m_i = message(x_i), a linear map or an MLP, and a_i = aggregate_j(m_j), the `update` is one of these.

        none     x'_i = a_i
        add      x'_i = a_i + m_i
        concat   x'_i = MLP(a_i ‖ m_i)

    The MLPs are `hidden` wide.
    """

    def __init__(
        self,
        in_channels: int,
        hidden: int,
        out_channels: int,
        neighbourhood: Neighbourhood,
        message: Message,
        update: Update,
    ) -> None:
        super().__init__()
        width = hidden if update == "concat" else out_channels
        self.adds_own = update == "add"
        self.message = Linear(in_channels, width) if message == "linear" else two_layers(in_channels, hidden, width)
        self.aggregate = Aggregate(neighbourhood, width)
        self.update = two_layers(2 * width, hidden, out_channels) if update == "concat" else None

    def forward(self, x: NodeFeatures, graph: Graph) -> Tensor:
        """[num_nodes, in_channels] -> [num_targets, out_channels]"""
        messages = self.message(x)
        neighbours = self.aggregate(messages, graph)
        own = at_targets(messages, graph)
        if self.update is not None:
            return self.update(torch.cat([neighbours, own], 1))
        return neighbours + own if self.adds_own else neighbours


class General(Stack):
    """A stack of `GeneralLayer`s."""

    def __init__(
        self,
        *,
        in_channels: int,
        out_channels: int,
        message: Message = "linear",
        update: Update = "concat",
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

        def make_layer(in_channels: int, out_channels: int, is_output: bool) -> GeneralLayer:
            return GeneralLayer(in_channels, hidden, out_channels, neighbourhood, message, update)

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
        self.has_mlp = message == "mlp" or update == "concat"
        message_width = hidden if update == "concat" else self.widths.mean_output
        floats_in_mlps = 5 * hidden if self.has_mlp else 0
        self.capabilities = replace(
            self.capabilities,
            needs_degrees=neighbourhood.needs_degrees,
            allows_shortcuts=not neighbourhood.is_random,
            floats_per_edge=neighbourhood.floats_per_edge(message_width),
            floats_per_node=neighbourhood.floats_per_node(message_width) + floats_in_mlps,
        )

    def unused_options(self) -> dict[str, str]:
        unused = super().unused_options() | self.neighbourhood.unused_options()
        if self.has_mlp:
            unused.pop("hidden", None)
        return unused
