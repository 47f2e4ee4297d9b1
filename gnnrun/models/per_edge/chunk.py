"""All edges into a run of nodes, and the ways to reduce their messages to a row for each of those nodes."""

from typing import Any, Literal, NamedTuple

import torch
from torch import Tensor

Extreme = Literal["amax", "amin"]


class Chunk(NamedTuple):
    """A part of `SortedEdges`. Each reduction is [num_edges, width] -> [num_nodes, width], and zero without edges."""

    nodes: slice
    edges: slice
    targets: Tensor
    """[num_edges]: counted from the chunk's first node."""
    starts: Tensor
    """[num_nodes + 1]: where the edges into each node start, and where the last node's end."""
    positions: Tensor
    """[num_edges]: 0, 1, 2..."""

    def sum(self, messages: Tensor, weights: Tensor | None = None) -> Tensor:
        """Σ_j w_ij m_ij"""
        return _Sum.apply(self, messages, weights)

    def extreme(self, messages: Tensor, which: Extreme) -> Tensor:
        """The max or min in each channel. Messages that tie share its gradient equally, as in PyG."""
        return _Extreme.apply(self, messages, which)

    def on_edges(self, of_nodes: Tensor) -> Tensor:
        """The row of each edge's target: [num_nodes, width] -> [num_edges, width]."""
        return of_nodes.contiguous().index_select(0, self.targets)


def weighted(messages: Tensor, weights: Tensor | None) -> Tensor:
    """w_ij m_ij, where None stands for weights of 1."""
    return messages if weights is None else messages * weights[:, None]


class _Sum(torch.autograd.Function):
    """`embedding_bag` sums runs of rows ten times as fast as `index_add`, but its own backward pass is slow."""

    @staticmethod
    def forward(ctx: Any, chunk: Chunk, messages: Tensor, weights: Tensor | None) -> Tensor:
        ctx.chunk = chunk
        ctx.save_for_backward(messages if ctx.needs_input_grad[2] else None, weights)
        out, *_ = torch.embedding_bag(
            messages.detach().contiguous(),
            chunk.positions,
            chunk.starts,
            per_sample_weights=None if weights is None else weights.detach(),
            include_last_offset=True,
        )
        return out

    @staticmethod
    def backward(ctx: Any, grad_out: Tensor) -> tuple[None, Tensor, Tensor | None]:
        messages, weights = ctx.saved_tensors
        grad_messages = ctx.chunk.on_edges(grad_out)
        grad_weights = None if messages is None else (grad_messages * messages).sum(1)
        if weights is not None:
            grad_messages.mul_(weights[:, None])
        return None, grad_messages, grad_weights


class _Extreme(torch.autograd.Function):
    """`scatter_reduce`, whose own backward pass takes several times as long as this one."""

    @staticmethod
    def forward(ctx: Any, chunk: Chunk, messages: Tensor, which: Extreme) -> Tensor:
        out = messages.new_zeros(len(chunk.starts) - 1, messages.shape[1])
        out.scatter_reduce_(0, chunk.targets[:, None].expand_as(messages), messages, which, include_self=False)
        ctx.chunk = chunk
        ctx.save_for_backward(messages, out)
        return out

    @staticmethod
    def backward(ctx: Any, grad_out: Tensor) -> tuple[None, Tensor, None]:
        chunk = ctx.chunk
        messages, out = ctx.saved_tensors
        is_extreme = chunk.on_edges(out).eq_(messages)
        shares = grad_out / chunk.sum(is_extreme)
        return None, is_extreme.mul_(chunk.on_edges(shares)), None
