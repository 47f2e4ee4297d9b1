"""What the attention layers share: their heads, and the step from scores to new embeddings.

They are written out because PyG's take neither sparse features nor a scale for each message.
"""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch_geometric.utils import softmax

from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.models.layers.dropout import Dropout
from gnnrun.models.operator import message_scales, propagation
from gnnrun.models.sparse import Pattern

NEGATIVE_SLOPE = 0.2


@dataclass(frozen=True)
class AttentionOptions:
    """The options of an attention encoder that its layers need."""

    heads: int
    output_heads: int
    dropout: float
    self_loops: bool

    def mean_message_width(self, hidden: int, out_channels: int, layers: int, projects_output: bool) -> int:
        """The width of all heads together, for estimates of memory. A wide output layer can outweigh the others."""
        if projects_output:
            return hidden
        mean = (hidden * (layers - 1) + self.output_heads * out_channels) // layers
        return max(hidden, mean)

    def unused_options(self, layers: int, projects_output: bool) -> dict[str, str]:
        if projects_output:
            return {"model.output_heads": "with a skip connection the output layer is linear"}
        if layers == 1:
            return {"model.heads": "with layers=1 the only layer has model.output_heads"}
        return {}


class MultiHeadAttention(nn.Module):
    """x'_i = Σ_j α_ij v_j in each head, with α_ij the softmax of the scores of the edges into i.

    A hidden layer shares its `out_channels` among its heads, and concatenates them. The output layer averages its
    heads, so each is `out_channels` wide.
    """

    def __init__(self, out_channels: int, is_output: bool, options: AttentionOptions) -> None:
        super().__init__()
        if not is_output and out_channels % options.heads:
            raise InputError(
                f"hidden={out_channels} is shared among model.heads={options.heads}. "
                f"Make it a multiple of {options.heads}."
            )
        self.averages_heads = is_output
        self.heads = options.output_heads if is_output else options.heads
        self.head_width = out_channels if is_output else out_channels // options.heads
        self.total_width = self.heads * self.head_width
        self.self_loops = options.self_loops
        self.dropout = Dropout(options.dropout)

    def forward(self, scores: Tensor, values: Tensor, graph: Graph) -> Tensor:
        """`scores` [num_edges, heads] and `values` [num_nodes, heads, head_width] -> [num_nodes, out_channels]"""
        edges = self.edges(graph)
        alpha = self.dropout(softmax(scores, edges.row, num_nodes=graph.num_nodes))
        scales = message_scales(graph, self.self_loops)
        if scales is not None:
            alpha = alpha * scales[:, None]
        messages = values.index_select(0, edges.column) * alpha[:, :, None]
        out = messages.new_zeros(values.shape).index_add(0, edges.row, messages)
        return out.mean(1) if self.averages_heads else out.flatten(1)

    def edges(self, graph: Graph) -> Pattern:
        """The edges to score, with any added self-loops. Each goes from its `column` to its `row`."""
        return propagation(graph, self.self_loops, "none").pattern

    def split_heads(self, x: Tensor) -> Tensor:
        """[rows, total_width] -> [rows, heads, head_width]"""
        return x.view(len(x), self.heads, self.head_width)

    def new_vectors(self, count: int) -> nn.Parameter:
        """`count` attention vectors for each head, with Glorot's initial values: [count, heads, head_width]."""
        vectors = torch.empty(count, self.heads, self.head_width)
        for of_all_heads in vectors:
            nn.init.xavier_uniform_(of_all_heads)
        return nn.Parameter(vectors)
