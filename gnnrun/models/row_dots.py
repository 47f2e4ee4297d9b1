"""Dot products of many pairs of rows, without a copy of both rows for every pair. Neither function has gradients.

They score links, and they are the gradient of a sparse matrix's values. The plain `(left[i] * right[j]).sum(1)` fills
three tensors of [num_pairs, width], and spends its time on fresh memory and not on arithmetic.
"""

import warnings

import torch
from torch import Tensor

from gnnrun.models.chunk_sizes import items_per_chunk

FLOATS_PER_CHUNK = 2**17


@torch.no_grad()
def row_dots(left: Tensor, right: Tensor, rows: Tensor, columns: Tensor) -> Tensor:
    """left[rows[k]] · right[columns[k]] for each k, a chunk of pairs at a time: [num_pairs]."""
    size = items_per_chunk(left.shape[1], FLOATS_PER_CHUNK, left.device)
    chunks = zip(rows.split(size), columns.split(size), strict=True)
    return torch.cat([left.index_select(0, row).mul_(right.index_select(0, column)).sum(1) for row, column in chunks])


def sorted_row_dots(left: Tensor, right: Tensor, row_starts: Tensor, columns: Tensor) -> Tensor:
    """The same for pairs that are sorted by row, as in a `CSR`. On the CPU that is three times as fast again."""
    # `sampled_addmm` is missing on MPS, and only the CPU's takes repeated pairs. Even that writes out of bounds if
    # they outnumber the cells of the matrix.
    if not left.is_cpu or len(columns) > len(left) * len(right):
        places = torch.arange(len(columns), dtype=row_starts.dtype, device=row_starts.device)
        rows = torch.searchsorted(row_starts[1:], places, right=True)
        return row_dots(left, right, rows, columns)

    dtype = torch.promote_types(left.dtype, torch.float32)  # It has no kernel for half precision.
    zeros = torch.zeros(len(columns), dtype=dtype)
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # torch says that CSR is in beta.
        dots = torch.sparse_csr_tensor(row_starts, columns, zeros, (len(left), len(right)), check_invariants=False)
    torch.sparse.sampled_addmm(dots, left.detach().to(dtype), right.detach().to(dtype).T, out=dots)
    return dots.values().to(left.dtype)
