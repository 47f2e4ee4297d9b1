"""GAT (Veličković et al. 2018, "Graph Attention Networks")."""

from dataclasses import replace
from typing import Unpack

from gnnrun.models.layers.conv.attention import AttentionOptions
from gnnrun.models.layers.conv.gat_layer import GATLayer
from gnnrun.models.stack import Activation, Stack, Wiring
from gnnrun.options import Count, Depth, FeatureNorm, Rate, Skip, Width


class GAT(Stack):
    """A stack of `GATLayer`s: x'_i = Σ_j α_ij W x_j + b. `hidden` is the width of all `heads` together."""

    def __init__(
        self,
        *,
        in_channels: int,
        out_channels: int,
        edge_channels: int = 0,
        heads: Count = 8,
        output_heads: Count = 1,
        attention_dropout: Rate = 0.0,
        self_loops: bool = True,
        layers: Depth = 2,
        hidden: Width = 16,
        dropout: Rate = 0.0,
        skip: Skip = "none",
        feature_norm: FeatureNorm = "none",
        drop_edge: Rate = 0.0,
        activation: Activation = "relu",
        **wiring: Unpack[Wiring],
    ) -> None:
        options = AttentionOptions(heads, output_heads, attention_dropout, self_loops)

        def make_layer(in_channels: int, out_channels: int, is_output: bool) -> GATLayer:
            return GATLayer(in_channels, out_channels, is_output, options, edge_channels)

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
        self.options = options
        per_edge, per_node = options.floats_kept(self)
        self.capabilities = replace(
            self.capabilities, floats_per_edge=per_edge, floats_per_node=per_node, allows_shortcuts=True
        )

    def unused_options(self) -> dict[str, str]:
        unused_heads = self.options.unused_options(len(self.blocks), self.output_projection is not None)
        return super().unused_options() | unused_heads
