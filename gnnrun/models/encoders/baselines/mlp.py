"""An MLP of each node's own features: the baseline that shows what the edges add."""

from dataclasses import replace
from typing import Unpack

from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.models.layers.norm import reach_with_norm
from gnnrun.models.sparse import Linear, NodeFeatures
from gnnrun.models.stack import Activation, Stack, Wiring
from gnnrun.options import Depth, FeatureNorm, Rate, Skip, Width


class LinearLayer(nn.Module):
    """X' = X W + b"""

    def __init__(self, in_channels: int, out_channels: int) -> None:
        super().__init__()
        self.linear = Linear(in_channels, out_channels)

    def forward(self, x: NodeFeatures, graph: Graph) -> Tensor:
        """[num_nodes, in_channels] -> [num_nodes, out_channels]"""
        return self.linear(x)


class MLP(Stack):
    """A stack of `LinearLayer`s."""

    def __init__(
        self,
        *,
        in_channels: int,
        out_channels: int,
        layers: Depth = 2,
        hidden: Width = 16,
        dropout: Rate = 0.0,
        skip: Skip = "none",
        feature_norm: FeatureNorm = "none",
        drop_edge: Rate = 0.0,
        activation: Activation = "relu",
        **wiring: Unpack[Wiring],
    ) -> None:
        if drop_edge:
            raise InputError("drop_edge has no effect on model=mlp, which reads no edges. Leave it out.")

        def make_layer(in_channels: int, out_channels: int, is_output: bool) -> LinearLayer:
            return LinearLayer(in_channels, out_channels)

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
        self.capabilities = replace(
            self.capabilities, reads_edges=False, reach=reach_with_norm(0, feature_norm), allows_shortcuts=True
        )
