"""Blocks of columns, dense or sparse, as one matrix of features."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

Block: TypeAlias = Tensor | sparse.csr_array
"""[num_rows, num_columns]. A tensor may be dense or sparse (COO)."""
Matrix: TypeAlias = np.ndarray | sparse.csr_array

MOST_DENSE_COLUMNS = 256
"""So many columns that are mostly zero are cheap to hold whole, and every model can read a dense tensor."""
COST_OF_AN_ENTRY = 4
"""About how many dense values fit in the memory of one sparse entry."""


def stays_sparse(sparse_width: int, dense_width: int) -> bool:
    """The widths alone decide, so that new data gets the form that training had."""
    return sparse_width > max(MOST_DENSE_COLUMNS, COST_OF_AN_ENTRY * dense_width)


def side_by_side(blocks: Sequence[Block]) -> Tensor:
    """As float32. It is sparse (COO, coalesced) if the sparse blocks are wide, and then no block is ever made dense."""
    sparse_width = sum(block.shape[1] for block in blocks if _is_sparse(block))
    dense_width = sum(block.shape[1] for block in blocks) - sparse_width
    if stays_sparse(sparse_width, dense_width):
        return as_sparse_tensor(sparse.hstack([as_csr(block) for block in blocks], format="csr"))
    return dense_side_by_side(blocks)


def dense_side_by_side(blocks: Sequence[Block]) -> Tensor:
    tensors = [_as_dense(block) for block in blocks]
    return torch.cat(tensors, dim=1) if len(tensors) > 1 else tensors[0]


def as_csr(block: Block) -> sparse.csr_array:
    if not isinstance(block, Tensor):
        return block
    block = block.detach().cpu()
    if not block.is_sparse:
        return sparse.csr_array(block.numpy())
    block = block.coalesce()
    row, column = block.indices().numpy()
    return sparse.csr_array((block.values().numpy(), (row, column)), shape=tuple(block.shape))


def as_matrix(x: Tensor) -> Matrix:
    """A sparse tensor stays sparse, and a dense one on the CPU is not copied."""
    return as_csr(x) if x.is_sparse else x.detach().cpu().numpy()


def as_sparse_tensor(matrix: sparse.csr_array) -> Tensor:
    matrix.sum_duplicates()  # It also sorts each row's entries, as a coalesced tensor needs.
    indices = np.empty((2, matrix.nnz), dtype=np.int64)
    indices[0], indices[1] = matrix.tocoo(copy=False).coords
    values = torch.from_numpy(matrix.data).float()
    return torch.sparse_coo_tensor(
        torch.from_numpy(indices), values, matrix.shape, is_coalesced=True, check_invariants=False
    )


def rows_at(x: Tensor, rows: Tensor) -> Tensor:
    """`x.index_select(0, rows)`, which in torch reads every entry of a sparse `x` however few rows are wanted."""
    if not x.is_sparse or x.sparse_dim() != 2:
        return x.index_select(0, rows)
    rows = rows.long().contiguous()
    x = x.coalesce()
    row, column = x.indices()
    starts = torch.searchsorted(row, rows)
    counts = torch.searchsorted(row, rows, right=True) - starts
    new_row = torch.repeat_interleave(counts)
    shifts = starts - counts.cumsum(0) + counts
    entries = torch.arange(len(new_row), device=x.device) + shifts[new_row]
    indices = torch.stack([new_row, column[entries]])
    shape = (len(rows), x.shape[1])
    return torch.sparse_coo_tensor(indices, x.values()[entries], shape, is_coalesced=True, check_invariants=False)


def _is_sparse(block: Block) -> bool:
    return not isinstance(block, Tensor) or block.is_sparse


def _as_dense(block: Block) -> Tensor:
    tensor = block.to_dense() if isinstance(block, Tensor) else torch.from_numpy(block.toarray())
    return tensor.float()
