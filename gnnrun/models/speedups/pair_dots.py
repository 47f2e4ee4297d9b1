"""The dot products of pairs of rows, whose gradients are sparse products.

With G the sparse matrix of the dots' gradients, `left` has the gradient G right, and `right` has Gᵀ left. So neither
pass makes or keeps anything of [num_pairs, width].
"""

from typing import Any

import torch
from torch import Tensor

from gnnrun.models.row_dots import sorted_row_dots
from gnnrun.models.sparse import Pattern, SparseMatrix


def pair_dots(pattern: Pattern, left: Tensor, right: Tensor) -> Tensor:
    """left[i] · right[j] for each entry (i, j): [num_rows, width] and [num_columns, width] -> [num_entries]."""
    return _PairDots.apply(pattern, left, right)


class _PairDots(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, pattern: Pattern, left: Tensor, right: Tensor) -> Tensor:
        ctx.pattern = pattern
        ctx.save_for_backward(left, right)
        csr = pattern.csr()
        dots = sorted_row_dots(left, right, csr.row_starts, csr.columns)
        return dots if csr.order is None else torch.empty_like(dots).scatter_(0, csr.order.long(), dots)

    @staticmethod
    def backward(ctx: Any, grad_out: Tensor) -> tuple[None, Tensor | None, Tensor | None]:
        left, right = ctx.saved_tensors
        _, left_needs_grad, right_needs_grad = ctx.needs_input_grad
        gradients = SparseMatrix(ctx.pattern, grad_out.contiguous())
        if torch.is_grad_enabled():  # For `create_graph=True`, in steps that autograd can follow.
            transposed = Pattern(ctx.pattern.column, ctx.pattern.row, (len(right), len(left)))
            return None, gradients @ right, SparseMatrix(transposed, gradients.values) @ left
        grad_left = gradients.product(right) if left_needs_grad else None
        grad_right = gradients.product(left, transposed=True) if right_needs_grad else None
        return None, grad_left, grad_right
