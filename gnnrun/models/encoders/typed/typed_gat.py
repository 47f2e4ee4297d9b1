"""Graph attention that knows the types of edges and nodes."""

from dataclasses import replace
from typing import Unpack

from gnnrun.errors import InputError
from gnnrun.models.encoders.typed import NEEDS_TYPES
from gnnrun.models.layers.conv.attention import AttentionOptions
from gnnrun.models.layers.conv.gat_layer import GATLayer
from gnnrun.models.stack import Activation, Stack, Wiring
from gnnrun.options import Count, Depth, FeatureNorm, Rate, Skip, Width


class TypedGAT(Stack):
    """A stack of `GATLayer`s whose scores also have learned terms for the edge's type and the types of both its ends.

    `hidden` is the width of all `heads` together.
    """

    def __init__(
        self,
        *,
        in_channels: int,
        out_channels: int,
        relations: int,
        node_types: int,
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
        if not relations and not node_types:
            raise InputError(f"model=typed_gat {NEEDS_TYPES}")
        options = AttentionOptions(heads, output_heads, attention_dropout, self_loops)
        typed_edge_channels = edge_channels + relations + 2 * node_types

        def make_layer(in_channels: int, out_channels: int, is_output: bool) -> GATLayer:
            return GATLayer(in_channels, out_channels, is_output, options, typed_edge_channels, with_types=True)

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
