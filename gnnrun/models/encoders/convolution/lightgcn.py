"""LightGCN (He et al. 2020, "LightGCN: Simplifying and Powering Graph Convolution Network for Recommendation")."""

import torch
from torch import nn

from gnnrun.data.graph import Graph
from gnnrun.models.encoder import Capabilities, Encoder, Encoding
from gnnrun.models.features import node_features
from gnnrun.models.layers.drop_edge import DropEdge
from gnnrun.models.layers.dropout import Dropout
from gnnrun.models.operator import propagation
from gnnrun.options import Depth, Normalization, Rate


class LightGCN(Encoder):
    """The mean of E, S E, S² E ... S^K E, with K = `layers` and S without self-loops. It equals PyG's `LightGCN`.

    E = X W, its only weights. Where nodes are known by their ids, that is a learned embedding for each.
    """

    def __init__(
        self,
        *,
        in_channels: int,
        out_channels: int,
        layers: Depth = 3,
        dropout: Rate = 0.0,
        normalization: Normalization = "symmetric",
        drop_edge: Rate = 0.0,
    ) -> None:
        super().__init__()
        self.capabilities = Capabilities(needs_degrees=normalization != "none", reach=layers)
        self.num_rounds = layers
        self.normalization = normalization
        self.drop_edge = DropEdge(drop_edge)
        self.dropout = Dropout(dropout)
        self.table = nn.Parameter(0.1 * torch.randn(in_channels, out_channels))

    def forward(self, graph: Graph) -> Encoding:
        """[num_nodes, in_channels] -> [num_nodes, out_channels]"""
        graph = self.drop_edge(graph)
        operator = propagation(graph, self_loops=False, normalization=self.normalization)
        x = self.dropout(node_features(graph)) @ self.table
        total = x
        embeddings = []
        for _ in range(self.num_rounds):
            x = operator @ x
            total = total + x
            embeddings.append(x)
        return Encoding(total / (self.num_rounds + 1), embeddings)
