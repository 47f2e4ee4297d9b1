"""PointNet's layer, for nodes that have positions.

Qi et al. 2017, "PointNet++: Deep Hierarchical Feature Learning on Point Sets in a Metric Space".
"""

from dataclasses import replace
from typing import Unpack

from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.models.layers.aggregation import Aggregate
from gnnrun.models.layers.neighbourhood import Neighbourhood
from gnnrun.models.per_edge.recompute import EdgeInputs
from gnnrun.models.sparse import Linear, NodeFeatures
from gnnrun.models.stack import Activation, Stack, Wiring
from gnnrun.options import Aggregation, Depth, FeatureNorm, Normalization, Rate, Skip, Width


class PointNetLayer(nn.Module):
    """x'_i = aggregate_j(MLP(x_j ‖ p_j − p_i)), with p from `graph.pos`. It equals PyG's `PointNetConv`."""

    def __init__(
        self, in_channels: int, hidden: int, out_channels: int, neighbourhood: Neighbourhood, dimensions: int
    ) -> None:
        super().__init__()
        self.neighbourhood = neighbourhood
        self.sender = Linear(in_channels, hidden)
        self.offset = Linear(dimensions, hidden, bias=False)
        self.message = Linear(hidden, out_channels)
        self.aggregate = Aggregate(neighbourhood, out_channels)

    def forward(self, x: NodeFeatures, graph: Graph) -> Tensor:
        """[num_nodes, in_channels] -> [num_targets, out_channels]"""
        assert graph.pos is not None
        edges = self.neighbourhood.operator(graph).pattern
        offsets = graph.pos.index_select(0, edges.column) - graph.pos.index_select(0, edges.row)
        inputs = EdgeInputs(self.sender(x)).with_features(offsets, self.offset.weight)
        return self.aggregate.of_mlp(inputs, self.message, graph)


class PointNet(Stack):
    """A stack of `PointNetLayer`s, whose MLPs are `hidden` wide."""

    def __init__(
        self,
        *,
        in_channels: int,
        out_channels: int,
        dimensions: int,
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
        if not dimensions:
            raise InputError("model=pointnet needs node positions. Name their columns with dataset.coordinates=x,y,z.")
        neighbourhood = Neighbourhood(aggregation, self_loops, normalization)

        def make_layer(in_channels: int, out_channels: int, is_output: bool) -> PointNetLayer:
            return PointNetLayer(in_channels, hidden, out_channels, neighbourhood, dimensions)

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
        floats_in_offsets = 3 * dimensions
        self.capabilities = replace(
            self.capabilities,
            needs_degrees=neighbourhood.needs_degrees,
            allows_shortcuts=not neighbourhood.is_random,
            floats_per_edge=neighbourhood.floats_per_own_message(self.widths.mean_output) + floats_in_offsets,
            floats_per_node=neighbourhood.floats_per_node(self.widths.mean_output) + hidden,
        )

    def unused_options(self) -> dict[str, str]:
        unused = super().unused_options() | self.neighbourhood.unused_options()
        unused.pop("hidden", None)  # Even a single layer has an MLP of that width.
        return unused
