"""GraphSAGE (Hamilton et al. 2017, "Inductive Representation Learning on Large Graphs")."""

from dataclasses import replace
from typing import Unpack

from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.layers.aggregation import Aggregate
from gnnrun.models.layers.drop_edge import DropEdge
from gnnrun.models.layers.neighbourhood import Neighbourhood
from gnnrun.models.operator import at_targets
from gnnrun.models.sparse import Linear, NodeFeatures
from gnnrun.models.stack import Activation, Stack, Wiring
from gnnrun.options import Aggregation, Depth, FeatureNorm, Normalization, Rate, Skip, Width


class SAGELayer(nn.Module):
    """x'_i = W_own x_i + W_neighbours aggregate_j(x_j) + b. It equals PyG's `SAGEConv`."""

    def __init__(self, in_channels: int, out_channels: int, neighbourhood: Neighbourhood) -> None:
        super().__init__()
        self.own = Linear(in_channels, out_channels)
        self.neighbours = Linear(in_channels, out_channels, bias=False)
        self.aggregate = Aggregate(neighbourhood, out_channels)

    def forward(self, x: NodeFeatures, graph: Graph) -> Tensor:
        """[num_nodes, in_channels] -> [num_targets, out_channels]"""
        out = self.own(at_targets(x, graph))
        return out.add_(self.aggregate.with_linear(x, self.neighbours, graph))


class SAGE(Stack):
    """A stack of `SAGELayer`s."""

    layer_class: type[SAGELayer] = SAGELayer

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

        def make_layer(in_channels: int, out_channels: int, is_output: bool) -> SAGELayer:
            return self.layer_class(in_channels, out_channels, neighbourhood)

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
        message_width = self.widths.mean_output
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
        return super().unused_options() | self.neighbourhood.unused_options()
