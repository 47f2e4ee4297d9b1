"""What the attention layers share: their heads, and the step from scores to new embeddings.

They are written out because PyG's keep several vectors for each edge, and take neither sparse features nor a scale for
each message.
"""

import math
from dataclasses import dataclass
from statistics import fmean

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.models.layers.dropout import Dropout
from gnnrun.models.operator import message_scales
from gnnrun.models.per_edge.softmax_sum import softmax_denominators, softmax_numerators, weighted_sums
from gnnrun.models.per_edge.sorted_edges import SortedEdges, growth_by_count, sorted_edges

NEGATIVE_SLOPE = 0.2
FLOATS_PER_SCORE = 4
"""How many numbers a layer holds for each edge and head at its peak, by measurement."""
FLOATS_OF_DROPOUT = 2
"""The mask, and the weights after it."""
ROWS_PER_NODE = 3
"""The values, and their sums before and after the division."""


@dataclass(frozen=True)
class AttentionOptions:
    """The options of an attention encoder that its layers need."""

    heads: int
    output_heads: int
    dropout: float
    self_loops: bool

    def floats_kept(self, encoder: nn.Module) -> tuple[int, int]:
        """How many numbers one of its layers keeps on average, for each edge and for each node."""
        layers = [module for module in encoder.modules() if isinstance(module, MultiHeadAttention)]
        floats_per_score = FLOATS_PER_SCORE + (FLOATS_OF_DROPOUT if self.dropout else 0)
        floats_per_edge = math.ceil(floats_per_score * fmean(layer.heads for layer in layers))
        floats_per_node = math.ceil(ROWS_PER_NODE * fmean(layer.total_width for layer in layers))
        if self.self_loops:  # Each node gains an edge.
            floats_per_node += floats_per_edge
        return floats_per_edge, floats_per_node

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

    In a sampled neighbourhood, each drawn edge counts in the softmax for all that it stands for. An added self-loop,
    which is always there, then gets the share that it has in the whole graph.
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
        """`scores` [heads, num_edges] and `values` [num_nodes, total_width] -> [num_targets, out_channels]"""
        edges = self.edges(graph)
        weights = softmax_numerators(scores, edges)
        growth = growth_by_count(graph)
        if growth is not None:
            num_added_loops = len(edges) - graph.num_edges
            weights = weights * edges.sort(F.pad(growth, (0, num_added_loops), value=1))
        totals = softmax_denominators(weights, edges)

        if self.dropout.is_active:
            weights = weights * self._draw_mask(weights, edges)
            totals = totals / self.dropout.scale
        scales = message_scales(graph, self.self_loops)
        if scales is not None:
            weights = weights * edges.sort(scales)
        sums = weighted_sums(weights, values.unflatten(1, (self.heads, self.head_width)), edges)
        out = sums * totals.reciprocal().T.contiguous()[:, :, None]  # There are fewer nodes to divide than edges.
        return out.mean(1) if self.averages_heads and self.heads > 1 else out.flatten(1)

    def edges(self, graph: Graph) -> SortedEdges:
        """The edges to score, with any added self-loops."""
        return sorted_edges(graph, self.self_loops)

    def as_matrices(self, vectors: Tensor) -> Tensor:
        """[count, heads, head_width] -> [count, heads, total_width], with each head's vector in that head's columns.

        One matrix product then takes the dot products of all heads, much faster than many short sums would.
        """
        is_own_head = torch.eye(self.heads, dtype=vectors.dtype, device=vectors.device)
        return (is_own_head[:, :, None] * vectors[:, None]).flatten(2)

    def new_vectors(self, count: int) -> nn.Parameter:
        """`count` attention vectors for each head, with Glorot's initial values: [count, heads, head_width]."""
        vectors = torch.empty(count, self.heads, self.head_width)
        for of_all_heads in vectors:
            nn.init.xavier_uniform_(of_all_heads)
        return nn.Parameter(vectors)

    def _draw_mask(self, weights: Tensor, edges: SortedEdges) -> Tensor:
        """Dropout's 0 or 1 for each weight. Drawn in the graph's own order of edges, it depends on no sorting."""
        mask = self.dropout.draw_compact_mask((len(edges), self.heads), weights.device)
        by_head = torch.stack(edges.sort(mask).unbind(1))  # Twice as fast as a contiguous transpose.
        return by_head.to(weights.dtype)
