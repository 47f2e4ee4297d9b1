"""Graph attention, written out because PyG's layers take neither sparse features nor a scale for each message."""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch_geometric.utils import softmax

from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.models.layers.dropout import Dropout
from gnnrun.models.layers.edge_features import edge_features
from gnnrun.models.operator import message_scales, propagation
from gnnrun.models.sparse import Linear, Pattern, Rows, glorot
from gnnrun.models.stack import Stack
from gnnrun.options import Count, Rate


class AttentionLayer(nn.Module):
    """h' = Σ_j α_ij·W·h_j + b for each head, with α the softmax over a node's neighbours of a score.

    GAT scores LeakyReLU(a·(W·h_i ‖ W·h_j ‖ W_e·e_ij)), and GATv2 a·LeakyReLU(W_t·h_i + W·h_j + W_e·e_ij).
    Hidden layers concatenate their heads, and the output layer averages them.
    """

    def __init__(
        self, inputs: int, outputs: int, last: bool, heads: int, rate: float, self_loops: bool, edges: int, v2: bool
    ) -> None:
        super().__init__()
        self.heads = heads
        self.width = outputs if last else outputs // heads
        self.last = last
        self.self_loops = self_loops
        total = heads * self.width
        self.sender = glorot(inputs, total)
        self.receiver: Linear | None = glorot(inputs, total) if v2 else None
        self.edge = glorot(edges, total) if edges else None
        self.attend = nn.Parameter(torch.empty(1 if v2 else 2 + bool(edges), heads, self.width))
        for vectors in self.attend.data:
            nn.init.xavier_uniform_(vectors)
        self.bias, self.dropout = nn.Parameter(torch.zeros(outputs)), Dropout(rate)

    def forward(self, rows: Rows, graph: Graph) -> Tensor:
        pattern = propagation(graph, self.self_loops, "none").pattern
        sent = self._by_head(self.sender(rows))
        weights = self.dropout(softmax(self._scores(rows, sent, graph, pattern), pattern.row, num_nodes=len(sent)))
        if (scales := message_scales(graph, self.self_loops)) is not None:
            weights = weights * scales[:, None]
        messages = sent.index_select(0, pattern.column) * weights[:, :, None]
        summed = messages.new_zeros(sent.shape).index_add(0, pattern.row, messages)
        return (summed.mean(1) if self.last else summed.flatten(1)) + self.bias

    def _scores(self, rows: Rows, sent: Tensor, graph: Graph, pattern: Pattern) -> Tensor:
        edge = None if self.edge is None else self._by_head(self.edge(edge_features(graph, self.self_loops)))
        if self.receiver is not None:
            mixed = sent.index_select(0, pattern.column) + self._by_head(self.receiver(rows)).index_select(
                0, pattern.row
            )
            return (F.leaky_relu(mixed if edge is None else mixed + edge, 0.2) * self.attend[0]).sum(2)
        scores = (sent * self.attend[0]).sum(2).index_select(0, pattern.column)
        scores = scores + (sent * self.attend[1]).sum(2).index_select(0, pattern.row)
        return F.leaky_relu(scores if edge is None else scores + (edge * self.attend[2]).sum(2), 0.2)

    def _by_head(self, rows: Tensor) -> Tensor:
        return rows.view(len(rows), self.heads, self.width)


class GAT(Stack):
    """`hidden` is the width of all heads together."""

    v2 = False

    def __init__(
        self,
        *,
        heads: Count = 8,
        output_heads: Count = 1,
        attention_dropout: Rate = 0.0,
        self_loops: bool = True,
        edge_channels: int = 0,
        **stack: Any,
    ) -> None:
        def make_layer(inputs: int, outputs: int, last: bool) -> AttentionLayer:
            if not last and outputs % heads:
                raise InputError(
                    f"hidden={outputs} is shared among model.heads={heads}. Make it a multiple of {heads}."
                )
            count = output_heads if last else heads
            return AttentionLayer(inputs, outputs, last, count, attention_dropout, self_loops, edge_channels, self.v2)

        super().__init__(make_layer, **stack)
        layers = [layer for layer in self.layers if isinstance(layer, AttentionLayer)]
        width = max(self.typical_width, sum(layer.heads * layer.width for layer in layers) // len(layers))
        self.floats_per_edge = (6 if self.v2 else 4) * width
        if self_loops:  # Each node gains an edge.
            self.floats_per_node = self.floats_per_edge
        if self.head is not None:
            self.idle["model.output_heads"] = "with a skip connection the output layer is linear"
        elif len(self.layers) == 1:
            self.idle["model.heads"] = "with layers=1 the only layer has model.output_heads"
