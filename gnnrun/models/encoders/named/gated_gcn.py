"""GatedGCN (Bresson and Laurent 2017, "Residual Gated Graph ConvNets")."""

from dataclasses import replace
from typing import Unpack

from torch import nn

from gnnrun.data.graph import Graph
from gnnrun.models.encoders.named.layer import counting_layer, notes_on_types
from gnnrun.models.stack import Activation, Stack, Wiring
from gnnrun.options import Depth, FeatureNorm, Rate, Skip, Width

ROWS_AN_EDGE = 6
"""Key, query, value, the gate before and after its sigmoid, and the message."""
INPUT_ROWS_AN_EDGE = 6
"""With features of edges, key, query and value are each made from a node's row, and a copy with the edge's after it."""


def gated_conv(in_channels: int, out_channels: int, edge_channels: int) -> nn.Module:
    """x'_i = W x_i + b + Σ_j sigmoid(K(x_i ‖ e_ji) + Q(x_j ‖ e_ji)) ⊙ V(x_j ‖ e_ji), with linear K, Q and V.

    [num_nodes, in_channels] -> [num_nodes, out_channels]. This is the paper's layer, as PyG has it. Unlike the later
    variant of Dwivedi et al., it neither updates e from layer to layer nor divides by the sum of the gates.
    """
    from torch_geometric.nn import ResGatedGraphConv  # PyG takes seconds to import.

    return ResGatedGraphConv(in_channels, out_channels, edge_dim=edge_channels or None)


class GatedGCN(Stack):
    """A stack of `gated_conv`s."""

    def __init__(
        self,
        *,
        in_channels: int,
        out_channels: int,
        edge_channels: int = 0,
        layers: Depth = 3,
        hidden: Width = 64,
        dropout: Rate = 0.0,
        skip: Skip = "residual",
        feature_norm: FeatureNorm = "layer",
        drop_edge: Rate = 0.0,
        activation: Activation = "relu",
        **wiring: Unpack[Wiring],
    ) -> None:
        def make_layer(in_channels: int, out_channels: int, is_output: bool) -> nn.Module:
            return counting_layer(gated_conv(in_channels, out_channels, edge_channels))

        super().__init__(
            make_layer,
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
        floats_per_edge = ROWS_AN_EDGE * self.widths.mean_output
        if edge_channels:
            floats_per_edge += INPUT_ROWS_AN_EDGE * self.widths.mean_input
        self.capabilities = replace(
            self.capabilities, floats_per_edge=floats_per_edge, floats_per_node=4 * self.widths.mean_output
        )

    def notes(self, graph: Graph) -> list[str]:
        return notes_on_types("GatedGCN", graph)
