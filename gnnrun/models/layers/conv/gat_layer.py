"""The layer of Veličković et al. 2018, "Graph Attention Networks"."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.layers.conv.attention import NEGATIVE_SLOPE, AttentionOptions, MultiHeadAttention
from gnnrun.models.layers.edge_features import edge_features
from gnnrun.models.per_edge.softmax_sum import on_edges
from gnnrun.models.sparse import NodeFeatures, glorot_linear

SOURCE, TARGET, EDGE = range(3)
"""The parts of the attention vector."""


class GATLayer(nn.Module):
    """x'_i = Σ_j α_ij W x_j + b in each head, with α_ij = softmax_j LeakyReLU(a · (W x_j ‖ W x_i ‖ W_e e_ij)).

    It equals PyG's `GATConv`. e_ij is the edge's row of `edge_features`, which is `edge_channels` wide, and includes
    the types of the edge and of its ends if `with_types` is set.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        is_output: bool,
        options: AttentionOptions,
        edge_channels: int,
        with_types: bool = False,
    ) -> None:
        super().__init__()
        self.with_types = with_types
        self.attention = MultiHeadAttention(out_channels, is_output, options)
        self.sender = glorot_linear(in_channels, self.attention.total_width)
        self.edge = glorot_linear(edge_channels, self.attention.total_width) if edge_channels else None
        self.attend = self.attention.new_vectors(3 if edge_channels else 2)
        self.bias = nn.Parameter(torch.zeros(out_channels))

    def forward(self, x: NodeFeatures, graph: Graph) -> Tensor:
        """[num_nodes, in_channels] -> [num_targets, out_channels]"""
        values = self.sender(x)
        return self.attention(self._scores(values, graph), values, graph) + self.bias

    def _scores(self, values: Tensor, graph: Graph) -> Tensor:
        """[heads, num_edges]. The dot product splits into parts, of which two are computed once for each node."""
        edges = self.attention.edges(graph)
        attend = self.attention.as_matrices(self.attend)
        of_nodes = (attend[:EDGE].flatten(0, 1) @ values.T).to(attend.dtype)  # Mixed precision ends here.
        as_source, as_target = of_nodes.chunk(2)
        scores = on_edges(as_source, edges.sources).add_(on_edges(as_target, edges.targets))
        if self.edge is not None:
            edge_attr = edge_features(graph, self.attention.self_loops, self.with_types)
            scores.add_(edges.sort((attend[EDGE] @ self.edge.weight) @ edge_attr.T, dim=1))
        return F.leaky_relu_(scores, NEGATIVE_SLOPE)
