"""GatedGCN (Bresson and Laurent 2017, "Residual Gated Graph ConvNets")."""

from dataclasses import replace
from typing import Any, Unpack

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.encoders.named.layer import notes_on_types, rewritten, weights_in_sum
from gnnrun.models.layers.edge_features import edge_features
from gnnrun.models.layers.neighbourhood import FLOATS_TO_SORT
from gnnrun.models.operator import at_targets
from gnnrun.models.per_edge.chunk import Chunk
from gnnrun.models.per_edge.recompute import EdgeInputs, map_edges
from gnnrun.models.per_edge.sorted_edges import sorted_edges
from gnnrun.models.sparse import NodeFeatures, linear_map
from gnnrun.models.stack import Activation, Stack, Wiring
from gnnrun.options import Depth, FeatureNorm, Rate, Skip, Width

ROWS_PER_NODE = 8
"""The values, queries and keys, and the table of twice their width in which the edges look them up."""


def gated_conv(in_channels: int, out_channels: int, edge_channels: int) -> nn.Module:
    """x'_i = W x_i + b + Σ_j sigmoid(K(x_i ‖ e_ji) + Q(x_j ‖ e_ji)) ⊙ V(x_j ‖ e_ji), with linear K, Q and V.

    [num_nodes, in_channels] -> [num_nodes, out_channels]. This is the paper's layer, as PyG has it. Unlike the later
    variant of Dwivedi et al., it neither updates e from layer to layer nor divides by the sum of the gates.
    """
    from torch_geometric.nn import ResGatedGraphConv  # PyG takes seconds to import.

    return ResGatedGraphConv(in_channels, out_channels, edge_dim=edge_channels or None)


def convolve(conv: Any, x: NodeFeatures, graph: Graph) -> Tensor:
    """Applies a `gated_conv`: [num_nodes, in_channels] -> [num_targets, out_channels].

    Each edge's vector is its value followed by its gate, which is the input that `glu` takes.
    """
    key, query, value = conv.lin_key, conv.lin_query, conv.lin_value
    of_node = slice(None, conv.in_channels)
    of_edge = slice(conv.in_channels, None)
    targets = at_targets(x, graph)

    source_map = torch.cat([value.weight, query.weight])[:, of_node]
    of_sources = linear_map(x, source_map, torch.cat([value.bias, query.bias]))
    of_targets = F.pad(linear_map(targets, key.weight[:, of_node], key.bias), (conv.out_channels, 0))
    inputs = EdgeInputs(of_sources, of_targets)
    if conv.edge_dim:
        edge_map = torch.cat([value.weight, query.weight + key.weight])[:, of_edge]
        inputs = inputs.with_features(edge_features(graph, self_loops=False), edge_map)

    received = map_edges(_sum_of_gated, sorted_edges(graph, self_loops=False), inputs, weights_in_sum(graph))
    return received.add_(linear_map(targets, conv.lin_skip.weight, conv.bias))


def _sum_of_gated(z: Tensor, chunk: Chunk, weights: Tensor | None) -> Tensor:
    return chunk.sum(F.glu(z), weights)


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
            return rewritten(gated_conv(in_channels, out_channels, edge_channels), convolve)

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
            self.capabilities,
            floats_per_edge=FLOATS_TO_SORT + edge_channels,
            floats_per_node=ROWS_PER_NODE * self.widths.mean_output,
            allows_shortcuts=True,
        )

    def notes(self, graph: Graph) -> list[str]:
        return notes_on_types("GatedGCN", graph)
