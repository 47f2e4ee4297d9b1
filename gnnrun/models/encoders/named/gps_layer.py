"""The arithmetic of PyG's `GPSConv`, with the quicker local layers and dropout, and no maps of the padding."""

from typing import Any

import torch.nn.functional as F
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.encoders.named.layer import Convolve
from gnnrun.models.layers.dropout import Dropout
from gnnrun.models.numbering import Padding


def convolve(conv: Any, x: Any, graph: Graph, local: Convolve | None, dropout: Dropout) -> Tensor:
    """[num_nodes, hidden] -> [num_nodes, hidden]. `local` applies the layer inside `conv`, if it has one."""
    out = _normed(conv.norm2, x + dropout(_attend(conv.attn, x, graph)))
    if local is not None:
        out = out + _normed(conv.norm1, x + dropout(local(conv.conv, x, graph)))
    widen, activation, _, narrow, _ = conv.mlp
    return _normed(conv.norm3, out + dropout(narrow(dropout(activation(widen(out))))))


def _attend(attention: nn.MultiheadAttention, x: Tensor, graph: Graph) -> Tensor:
    """Each node attends to all nodes of its own graph."""
    padding = Padding.of(graph)
    padded = padding.pad(F.linear(x, attention.in_proj_weight, attention.in_proj_bias))
    queries, keys, values = (
        part.unflatten(2, (attention.num_heads, -1)).transpose(1, 2) for part in padded.chunk(3, 2)
    )
    out = F.scaled_dot_product_attention(
        queries,
        keys,
        values,
        attn_mask=None if graph.batch is None else padding.is_node[:, None, None],
        dropout_p=attention.dropout if attention.training else 0.0,
    )
    return attention.out_proj(padding.unpad(out.transpose(1, 2).flatten(2)))


def _normed(norm: nn.Module | None, x: Tensor) -> Tensor:
    return x if norm is None else norm(x)
