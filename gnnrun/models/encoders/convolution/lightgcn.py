"""LightGCN (He et al. 2020, "LightGCN: Simplifying and Powering Graph Convolution Network for Recommendation")."""

import torch
from torch import Tensor, nn

from gnnrun.data.gpu.indexing import counts_of
from gnnrun.data.graph import Graph
from gnnrun.models.encoder import Capabilities, Encoder, Encoding
from gnnrun.models.features import node_features
from gnnrun.models.layers.drop_edge import DropEdge
from gnnrun.models.layers.dropout import Dropout
from gnnrun.models.operator import propagation
from gnnrun.options import Depth, NonNegative, Normalization, Rate


class LightGCN(Encoder):
    """The mean of E, S E, S² E ... S^K E, with K = `layers` and S without self-loops. It equals PyG's `LightGCN`.

    E = X W, its only weights. Where nodes are known by their ids, that is a learned embedding for each.

    The `penalty` on ‖E‖² is what the paper's is on average: each node counts as often as a step of BPR would meet it.
    Unlike `weight_decay`, it so suits graphs of any size.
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
        penalty: NonNegative = 0.001,
    ) -> None:
        super().__init__()
        self.capabilities = Capabilities(needs_degrees=normalization != "none", reach=layers)
        self.num_rounds = layers
        self.penalty_weight = penalty
        self._penalty: Tensor | None = None
        self.normalization = normalization
        self.drop_edge = DropEdge(drop_edge)
        self.dropout = Dropout(dropout)
        self.table = nn.Parameter(0.1 * torch.randn(in_channels, out_channels))

    def forward(self, graph: Graph) -> Encoding:
        """[num_nodes, in_channels] -> [num_nodes, out_channels]"""
        x = self.dropout(node_features(graph)) @ self.table
        if self.training and self.penalty_weight:
            shares = graph.from_edges("shares in BPR", lambda: _shares_in_bpr(graph))
            self._penalty = self.penalty_weight / 2 * (shares * x.square().sum(1)).sum()
        operator = propagation(self.drop_edge(graph), self_loops=False, normalization=self.normalization)
        total = x
        embeddings = []
        for _ in range(self.num_rounds):
            x = operator @ x
            total = total + x
            embeddings.append(x)
        return Encoding(total / (self.num_rounds + 1), embeddings)

    def penalty(self) -> Tensor | None:
        """Of the last `forward` in training. It is given once, so that its graph of gradients can be freed."""
        penalty, self._penalty = self._penalty, None
        return penalty


def _shares_in_bpr(graph: Graph) -> Tensor:
    """[num_nodes]: how often each is among the two ends of an edge and one node drawn at random."""
    degrees = counts_of(graph.edge_index[1], graph.num_nodes)
    return 2 * degrees / max(1, graph.num_edges) + 1 / graph.num_nodes
