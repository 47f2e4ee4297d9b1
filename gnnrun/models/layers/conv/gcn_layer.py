"""The layer of Kipf and Welling 2017, "Semi-Supervised Classification with Graph Convolutional Networks"."""

import torch
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.layers.conv.propagate import propagate
from gnnrun.models.sparse import NodeFeatures, glorot_linear
from gnnrun.options import Normalization


class GCNLayer(nn.Module):
    """X' = S X W + b, with S the normalised adjacency.

    It equals PyG's `GCNConv`, whose `improved` is a `loop_weight` of 2.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        self_loops: bool,
        normalization: Normalization,
        loop_weight: float = 1.0,
    ) -> None:
        super().__init__()
        self.self_loops = self_loops
        self.normalization = normalization
        self.loop_weight = loop_weight
        self.linear = glorot_linear(in_channels, out_channels)
        self.bias = nn.Parameter(torch.zeros(out_channels))

    def forward(self, x: NodeFeatures, graph: Graph) -> Tensor:
        """[num_nodes, in_channels] -> [num_targets, out_channels]"""
        out = propagate(x, self.linear, graph, self.self_loops, self.normalization, self.loop_weight)
        return out.add_(self.bias)
