"""GCN (Kipf and Welling 2017, "Semi-Supervised Classification with Graph Convolutional Networks")."""

from dataclasses import replace
from typing import Unpack

from gnnrun.models.layers.conv.gcn_layer import GCNLayer
from gnnrun.models.layers.drop_edge import DropEdge
from gnnrun.models.stack import Activation, Stack, Wiring
from gnnrun.options import Depth, FeatureNorm, Normalization, Rate, Skip, Width


class GCN(Stack):
    """A stack of `GCNLayer`s: X' = S X W + b."""

    def __init__(
        self,
        *,
        in_channels: int,
        out_channels: int,
        self_loops: bool = True,
        normalization: Normalization = "symmetric",
        layers: Depth = 2,
        hidden: Width = 16,
        dropout: Rate = 0.0,
        skip: Skip = "none",
        feature_norm: FeatureNorm = "none",
        drop_edge: Rate = 0.0,
        activation: Activation = "relu",
        **wiring: Unpack[Wiring],
    ) -> None:
        def make_layer(in_channels: int, out_channels: int, is_output: bool) -> GCNLayer:
            return GCNLayer(in_channels, out_channels, self_loops, normalization)

        super().__init__(
            make_layer,
            activate_in_place=True,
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
        self.drop_edge = DropEdge(drop_edge, summed_channels=layers * hidden)
        self.capabilities = replace(self.capabilities, needs_degrees=normalization != "none", allows_shortcuts=True)
