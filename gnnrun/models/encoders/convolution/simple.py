"""The basic GNN: a node's own embedding plus a fixed sum of its neighbours', each through its own weights."""

from dataclasses import replace
from typing import Unpack

from gnnrun.models.layers.conv.simple_layer import SimpleLayer
from gnnrun.models.stack import Activation, Stack, Wiring
from gnnrun.options import Depth, FeatureNorm, Normalization, Rate, Skip, Width


class Simple(Stack):
    """A stack of `SimpleLayer`s: X' = X W_own + S X W_neighbours + b."""

    def __init__(
        self,
        *,
        in_channels: int,
        out_channels: int,
        self_loops: bool = False,
        normalization: Normalization = "mean",
        layers: Depth = 2,
        hidden: Width = 16,
        dropout: Rate = 0.0,
        skip: Skip = "none",
        feature_norm: FeatureNorm = "none",
        drop_edge: Rate = 0.0,
        activation: Activation = "relu",
        **wiring: Unpack[Wiring],
    ) -> None:
        def make_layer(in_channels: int, out_channels: int, is_output: bool) -> SimpleLayer:
            return SimpleLayer(in_channels, out_channels, self_loops, normalization)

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
        self.capabilities = replace(self.capabilities, needs_degrees=normalization != "none", allows_shortcuts=True)
