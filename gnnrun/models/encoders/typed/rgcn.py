"""R-GCN (Schlichtkrull et al. 2018, "Modeling Relational Data with Graph Convolutional Networks")."""

from dataclasses import replace
from typing import Unpack

import torch
from torch import Tensor, nn

from gnnrun.data.gpu.indexing import group_numbers
from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.models.encoders.typed import NEEDS_TYPES
from gnnrun.models.operator import at_targets, edge_weights
from gnnrun.models.sparse import Linear, NodeFeatures, Pattern, SparseMatrix
from gnnrun.models.speedups.relation_messages import MOST_WASTE, Messages, messages_of
from gnnrun.models.stack import Activation, Stack, Wiring
from gnnrun.options import Count, Depth, FeatureNorm, Rate, Skip, Width


class RGCNLayer(nn.Module):
    """x'_i = W_own x_i + Σ_r W_r mean_j(x_j) + b, with each mean over the neighbours under relation r.

    It equals PyG's `RGCNConv`. With `bases`, the relations share that many matrices V_b, and W_r = Σ_b a_rb V_b.
    """

    def __init__(self, in_channels: int, out_channels: int, relations: int, bases: int | None) -> None:
        super().__init__()
        self.own = Linear(in_channels, out_channels)
        num_matrices = relations if bases is None else bases
        glorot_bound = (6 / (in_channels + out_channels)) ** 0.5
        matrices = torch.empty(in_channels, num_matrices, out_channels).uniform_(-glorot_bound, glorot_bound)
        self.weights = nn.Parameter(matrices)
        self.mix = None if bases is None else nn.Parameter(nn.init.xavier_uniform_(torch.empty(relations, bases)))

    def forward(self, x: NodeFeatures, graph: Graph) -> Tensor:
        """[num_nodes, in_channels] -> [num_targets, out_channels]"""
        messages = graph.from_edges("relation messages", lambda: messages_of(graph))
        operator = graph.from_edges(("relational", graph.num_targets), lambda: _relational_operator(graph, messages))
        return self.own(at_targets(x, graph)) + operator @ messages(x, self.weights, self.mix)


def _relational_operator(graph: Graph, messages: Messages) -> SparseMatrix:
    """[num_targets, messages.num_rows]: adds up the weighted means over each relation's neighbours."""
    assert graph.edge_type is not None
    target = graph.edge_index[1]
    mean_of_edge = group_numbers(target * graph.num_relations + graph.edge_type)

    weight = edge_weights(graph)
    degree = torch.zeros_like(weight).index_add(0, mean_of_edge, weight)
    weight = weight / degree.index_select(0, mean_of_edge).clamp(min=1e-30)
    if graph.message_scale is not None:
        weight = weight * graph.message_scale
    return SparseMatrix(Pattern(target, messages.row_of_edge, (graph.num_targets, messages.num_rows)), weight)


class RGCN(Stack):
    """A stack of `RGCNLayer`s."""

    def __init__(
        self,
        *,
        in_channels: int,
        out_channels: int,
        relations: int,
        bases: Count | None = None,
        layers: Depth = 2,
        hidden: Width = 16,
        dropout: Rate = 0.0,
        skip: Skip = "none",
        feature_norm: FeatureNorm = "none",
        drop_edge: Rate = 0.0,
        activation: Activation = "relu",
        **wiring: Unpack[Wiring],
    ) -> None:
        if not relations:
            raise InputError(f"model=rgcn {NEEDS_TYPES}")

        def make_layer(in_channels: int, out_channels: int, is_output: bool) -> RGCNLayer:
            return RGCNLayer(in_channels, out_channels, relations, bases)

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
            needs_degrees=True,
            floats_per_node=2 * relations * self.widths.typical,
            node_floats_per_edge=2 * MOST_WASTE * self.widths.typical,
            allows_shortcuts=True,
        )
