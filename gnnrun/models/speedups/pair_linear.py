"""The first linear map of an MLP on pairs of nodes, without a table of its inputs.

Those are three times as wide as the embeddings, for every pair. Here the terms that are linear in either end are
mapped once for each node. The others are made a chunk of pairs at a time, and again in the backward pass.
"""

from collections.abc import Iterator
from typing import Any

import torch
from torch import Tensor

from gnnrun.models.second_order import require_first_order
from gnnrun.models.sparse import CSR, Pattern
from gnnrun.models.speedups.row_chunks import chunks_of


def pair_linear(pairs: Pattern, z: Tensor, weight: Tensor, bias: Tensor, directed: bool) -> Tensor:
    """W (s ⊙ t ‖ s + t ‖ s − t) + b, with |s − t| unless `directed`: [num_nodes, width] -> [num_pairs, outputs]."""
    of_product, of_sum, of_difference = weight.chunk(3, 1)
    with torch.autocast(z.device.type, enabled=False):
        z = z.to(weight.dtype).contiguous()
        if directed:
            at_source = torch.addmm(bias, z, (of_sum + of_difference).T)
            at_target = z @ (of_sum - of_difference).T
            return _PairLinear.apply(pairs, z, at_source, at_target, of_product, None)
        at_either = torch.addmm(bias / 2, z, of_sum.T)
        return _PairLinear.apply(pairs, z, at_either, at_either, of_product, of_difference)


class _PairLinear(torch.autograd.Function):
    """at_source[i] + at_target[j] + P (z_i ⊙ z_j) + D |z_i − z_j|, where D may be None."""

    @staticmethod
    def forward(
        ctx: Any,
        pairs: Pattern,
        z: Tensor,
        at_source: Tensor,
        at_target: Tensor,
        of_product: Tensor,
        of_distance: Tensor | None,
    ) -> Tensor:
        ctx.pairs = pairs
        ctx.save_for_backward(z, of_product, of_distance)
        out = at_source.index_select(0, pairs.row)
        for chunk, source, target in _ends(pairs, z):
            part = out[chunk].add_(at_target.index_select(0, pairs.column[chunk]))
            part.addmm_(source * target, of_product.T)
            if of_distance is not None:
                part.addmm_(source.sub_(target).abs_(), of_distance.T)
        return out

    @staticmethod
    def backward(ctx: Any, grad_out: Tensor) -> tuple[Tensor | None, ...]:
        require_first_order("The MLP on pairs of nodes", "Give your task a head of its own.")
        pairs = ctx.pairs
        z, of_product, of_distance = ctx.saved_tensors
        grad_out = grad_out.contiguous()
        grad_product = torch.zeros_like(of_product)
        grad_distance = None if of_distance is None else torch.zeros_like(of_distance)
        grad_sources, grad_targets = (z.new_empty(len(grad_out), z.shape[1]) for _ in range(2))

        for chunk, source, target in _ends(pairs, z):
            grad_part = grad_out[chunk]
            grad_product.addmm_(grad_part.T, source * target)
            through_product = grad_part @ of_product
            grad_source = torch.mul(through_product, target, out=grad_sources[chunk])
            grad_target = torch.mul(through_product, source, out=grad_targets[chunk])
            if grad_distance is not None:
                difference = source.sub_(target)
                through_distance = (grad_part @ of_distance).mul_(difference.sign())
                grad_distance.addmm_(grad_part.T, difference.abs_())
                grad_source.add_(through_distance)
                grad_target.sub_(through_distance)

        by_source, by_target = pairs.csr(), pairs.csr(transposed=True)
        grad_z = _sums(grad_sources, by_source).add_(_sums(grad_targets, by_target))
        return None, grad_z, _sums(grad_out, by_source), _sums(grad_out, by_target), grad_product, grad_distance


def _ends(pairs: Pattern, z: Tensor) -> Iterator[tuple[slice, Tensor, Tensor]]:
    """Each chunk of the pairs, with copies of the embeddings of their sources and targets."""
    for chunk in chunks_of(len(pairs.row), 2 * z.shape[1], z.device):
        yield chunk, z.index_select(0, pairs.row[chunk]), z.index_select(0, pairs.column[chunk])


def _sums(of_pairs: Tensor, csr: CSR) -> Tensor:
    """For each node, over the pairs that it is one end of: [num_pairs, width] -> [num_nodes, width]."""
    order = torch.arange(len(of_pairs), dtype=torch.int32, device=of_pairs.device) if csr.order is None else csr.order
    out, *_ = torch.embedding_bag(of_pairs, order, csr.row_starts, include_last_offset=True)
    return out
