"""GATv2 (Brody et al. 2022, "How Attentive are Graph Attention Networks?")."""

from dataclasses import replace
from typing import Unpack

import torch
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.layers.conv.attention import NEGATIVE_SLOPE, AttentionOptions, MultiHeadAttention
from gnnrun.models.layers.edge_features import edge_features
from gnnrun.models.operator import at_targets
from gnnrun.models.per_edge.recompute import EdgeInputs
from gnnrun.models.per_edge.rectified import scores_of_leaky_relus
from gnnrun.models.sparse import NodeFeatures, glorot_linear, linear_map
from gnnrun.models.stack import Activation, Stack, Wiring
from gnnrun.options import Count, Depth, FeatureNorm, Rate, Skip, Width

TINY = 1e-15
"""Where a is exactly 0, this keeps the sign of z, on which the gradient of a depends."""


class GATv2Layer(nn.Module):
    """x'_i = Σ_j α_ij W x_j + b in each head, with α_ij = softmax_j a · LeakyReLU(W x_j + W_t x_i + W_e e_ij).

    It equals PyG's `GATv2Conv`. With `a` after the nonlinearity, nodes can differ in how they rank the same neighbours,
    which in GAT they cannot.
    """

    def __init__(
        self, in_channels: int, out_channels: int, is_output: bool, options: AttentionOptions, edge_channels: int
    ) -> None:
        super().__init__()
        self.attention = MultiHeadAttention(out_channels, is_output, options)
        self.sender = glorot_linear(in_channels, self.attention.total_width)
        self.receiver = glorot_linear(in_channels, self.attention.total_width)
        self.edge = glorot_linear(edge_channels, self.attention.total_width) if edge_channels else None
        self.attend = self.attention.new_vectors(1)
        self.bias = nn.Parameter(torch.zeros(out_channels))

    def forward(self, x: NodeFeatures, graph: Graph) -> Tensor:
        """[num_nodes, in_channels] -> [num_targets, out_channels]"""
        values = self.sender(x)
        return self.attention(self._scores(x, values, graph), values, graph) + self.bias

    def _scores(self, x: NodeFeatures, values: Tensor, graph: Graph) -> Tensor:
        """[heads, num_edges]. a LeakyReLU(z) = sign(a) LeakyReLU(|a| z), so `a` is applied to nodes, and not edges."""
        signs = torch.ones_like(self.attend).copysign(self.attend.detach())
        sizes = (self.attend * signs).flatten() + TINY
        as_target = linear_map(at_targets(x, graph), sizes[:, None] * self.receiver.weight)
        inputs = EdgeInputs(values * sizes, as_target)
        if self.edge is not None:
            edge_attr = edge_features(graph, self.attention.self_loops)
            inputs = inputs.with_features(edge_attr, sizes[:, None] * self.edge.weight)
        (mixing,) = self.attention.as_matrices(signs)
        return scores_of_leaky_relus(self.attention.edges(graph), inputs, mixing, NEGATIVE_SLOPE)


class GATv2(Stack):
    """A stack of `GATv2Layer`s. `hidden` is the width of all `heads` together."""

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

        def make_layer(in_channels: int, out_channels: int, is_output: bool) -> GATv2Layer:
            return GATv2Layer(in_channels, out_channels, is_output, options, edge_channels)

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
