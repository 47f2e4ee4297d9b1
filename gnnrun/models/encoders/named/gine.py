"""GINE (Hu et al. 2020, "Strategies for Pre-training Graph Neural Networks"): GIN that reads the edges' features."""

from dataclasses import replace
from typing import Any, Unpack

from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.encoders.named.layer import notes_on_types, rewritten, weights_in_sum
from gnnrun.models.encoders.pyg.layer import dense
from gnnrun.models.layers.edge_features import edge_features
from gnnrun.models.layers.mlp import two_layers
from gnnrun.models.layers.neighbourhood import FLOATS_TO_SORT
from gnnrun.models.operator import at_targets, propagation
from gnnrun.models.per_edge.recompute import EdgeInputs
from gnnrun.models.per_edge.rectified import sum_of_relus
from gnnrun.models.per_edge.sorted_edges import sorted_edges
from gnnrun.models.sparse import NodeFeatures
from gnnrun.models.stack import Activation, Stack, Wiring
from gnnrun.options import Depth, FeatureNorm, Rate, Skip, Width


def gine_conv(
    in_channels: int, hidden: int, out_channels: int, edge_channels: int, learn_epsilon: bool = False
) -> nn.Module:
    """x'_i = MLP((1 + ε) x_i + Σ_j ReLU(x_j + W e_ji + b)): [num_nodes, in_channels] -> [num_nodes, out_channels].

    Where the edges have no features, the message is x_j itself, which is plain GIN.
    """
    from torch_geometric.nn import GINConv, GINEConv  # PyG takes seconds to import.

    mlp = two_layers(in_channels, hidden, out_channels)
    if not edge_channels:
        return GINConv(mlp, train_eps=learn_epsilon)
    return GINEConv(mlp, train_eps=learn_epsilon, edge_dim=edge_channels)


def convolve(conv: Any, x: NodeFeatures, graph: Graph) -> Tensor:
    """Applies a `gine_conv`: [num_nodes, in_channels] -> [num_targets, out_channels]."""
    x = dense(x, graph)
    edge_map = getattr(conv, "lin", None)
    if edge_map is None:
        received = propagation(graph, self_loops=False, normalization="none") @ x
    else:
        inputs = EdgeInputs(x + edge_map.bias).with_features(edge_features(graph, self_loops=False), edge_map.weight)
        received = sum_of_relus(sorted_edges(graph, self_loops=False), inputs, weights_in_sum(graph))
    return conv.nn(received.addcmul_(at_targets(x, graph), 1 + conv.eps))


class GINE(Stack):
    """A stack of `gine_conv`s, whose MLPs are `hidden` wide."""

    def __init__(
        self,
        *,
        in_channels: int,
        out_channels: int,
        edge_channels: int = 0,
        learn_epsilon: bool = False,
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
            return rewritten(gine_conv(in_channels, hidden, out_channels, edge_channels, learn_epsilon), convolve)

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
            floats_per_edge=FLOATS_TO_SORT + edge_channels if edge_channels else 0,
            floats_per_node=4 * self.widths.mean_input + hidden,
            allows_shortcuts=True,
        )

    def unused_options(self) -> dict[str, str]:
        unused = super().unused_options()
        unused.pop("hidden", None)  # Even a single layer has an MLP of that width.
        return unused

    def notes(self, graph: Graph) -> list[str]:
        return notes_on_types("GINE", graph)
