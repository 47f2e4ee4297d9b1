"""A sparse matrix with a fast product, and a linear layer that accepts one as its input.

Message passing and wide input features both come down to a sparse matrix times a dense one. On the CPU, the product
here is several times faster than torch's own, because it sorts the entries once and then calls `embedding_bag`, whose
weighted sum of looked-up rows is the same arithmetic.
"""

from typing import Any, NamedTuple, TypeVar

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gnnrun.data.gpu.indexing import counts_of
from gnnrun.models.dense import linear
from gnnrun.models.row_dots import sorted_row_dots


class CSR(NamedTuple):
    """The positions of a matrix's entries, sorted by row."""

    order: Tensor | None
    """[num_entries]: the permutation that sorts the entries, or None if they were sorted already."""
    columns: Tensor
    """[num_entries]: the column of each sorted entry."""
    row_starts: Tensor
    """[num_rows + 1]: where each row's entries start, and where the last one's end."""


class Pattern:
    """Where the entries of a matrix are. Matrices that differ only in their values share one, and so sort it once."""

    def __init__(self, row: Tensor, column: Tensor, shape: tuple[int, int], in_row_order: bool = False) -> None:
        """Entries that are known to be `in_row_order` are not sorted."""
        self.in_row_order = in_row_order
        self.row = row
        self.column = column
        self.shape = shape
        self._csr: dict[bool, CSR] = {}
        self._first_rows: dict[int, Pattern] = {}

    def csr(self, transposed: bool = False) -> CSR:
        """Of the matrix or of its transpose. Each is sorted when first needed, the transpose only for a gradient."""
        if transposed not in self._csr:
            if transposed:
                self._csr[transposed] = _sort_by_row(self.column, self.row, self.shape[1], is_sorted=False)
            else:
                self._csr[transposed] = _sort_by_row(self.row, self.column, self.shape[0], self.in_row_order)
        return self._csr[transposed]

    def first_rows(self, num_rows: int) -> "Pattern":
        """Of a pattern whose entries are in the order of their rows. It is kept, with its sorted forms."""
        if num_rows not in self._first_rows:
            end = int(self.csr().row_starts[num_rows])
            shape = (num_rows, self.shape[1])
            self._first_rows[num_rows] = Pattern(self.row[:end], self.column[:end], shape, in_row_order=True)
        return self._first_rows[num_rows]

    def entries_in_rows(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """For each entry of each of `rows`, which may repeat: the place in `rows`, and the entry's number."""
        csr = self.csr()
        starts = csr.row_starts[rows]
        counts = csr.row_starts[rows + 1] - starts
        owner = torch.repeat_interleave(counts)
        shifts = (starts - counts.cumsum(0) + counts).int()
        places = torch.arange(len(owner), dtype=torch.int32, device=owner.device).add_(shifts.index_select(0, owner))
        return owner, places if csr.order is None else csr.order.index_select(0, places)


class SparseMatrix:
    """A matrix with `values[k]` at `(pattern.row[k], pattern.column[k])`. Entries at the same place add up.

    `matrix @ dense` has gradients for both `values` and `dense`. A matrix that is declared `symmetric` is its own
    transpose, so the backward pass need not sort the entries a second time.
    """

    def __init__(self, pattern: Pattern, values: Tensor, symmetric: bool = False) -> None:
        self.pattern = pattern
        self.values = values
        self.shape = pattern.shape
        self.symmetric = symmetric
        self._sorted_values: dict[bool, Tensor] = {}
        self._scaled: dict[float, SparseMatrix] = {}
        self._fixed_input: Tensor | None = None
        self._fixed_output: Tensor | None = None

    @property
    def num_entries(self) -> int:
        return len(self.values)

    def __matmul__(self, dense: Tensor) -> Tensor:
        """[num_columns, width] -> [num_rows, width]"""
        if self.values.requires_grad or (dense.requires_grad and torch.is_grad_enabled()):
            return _Product.apply(self, self.values, dense)
        return self.product(dense)

    def scaled(self, factor: float) -> "SparseMatrix":
        """`factor` times the matrix, which is cheaper than `factor` times its product. It is made once."""
        if factor == 1:
            return self
        if factor not in self._scaled:
            self._scaled[factor] = SparseMatrix(self.pattern, factor * self.values, self.symmetric)
        return self._scaled[factor]

    def fixed_product(self, constant: Tensor) -> Tensor:
        """`self @ constant`, remembered for as long as the same tensor is given. It must need no gradient."""
        if self.values.requires_grad:
            return self @ constant
        if self._fixed_output is None or self._fixed_input is not constant:
            self._fixed_output = self.product(constant)
            self._fixed_input = constant
        return self._fixed_output

    def product(self, dense: Tensor, transposed: bool = False) -> Tensor:
        """The matrix, or its transpose, times `dense`, without gradients."""
        transposed = transposed and not self.symmetric
        csr = self.pattern.csr(transposed)
        if transposed not in self._sorted_values:
            self._sorted_values[transposed] = _reordered(self.values.detach(), csr.order)
        out, *_ = torch.embedding_bag(
            dense.detach().contiguous(),
            csr.columns,
            csr.row_starts,
            per_sample_weights=self._sorted_values[transposed].to(dense.dtype),
            include_last_offset=True,
        )
        return out

    def first_rows(self, num_rows: int) -> "SparseMatrix":
        """Of a matrix whose entries are in the order of their rows, as those of sparse features are."""
        pattern = self.pattern.first_rows(num_rows)
        return SparseMatrix(pattern, self.values[: len(pattern.row)])

    def to_dense(self) -> Tensor:
        num_rows, num_columns = self.shape
        places = self.pattern.column.add(self.pattern.row.long(), alpha=num_columns)
        return self.values.new_zeros(num_rows * num_columns).scatter_add_(0, places, self.values).view(self.shape)


NodeFeatures = Tensor | SparseMatrix
"""[num_nodes, channels]. Only the input of a first layer can be sparse, and `to_dense()` works on both."""
Rows = TypeVar("Rows", bound=NodeFeatures)


def first_rows(x: Rows, num_rows: int) -> Rows:
    if x.shape[0] == num_rows:  # Even a slice of all rows would cost a copy in the backward pass.
        return x
    return x[:num_rows] if isinstance(x, Tensor) else x.first_rows(num_rows)  # type: ignore[return-value]


class Linear(nn.Linear):
    """A `torch.nn.Linear` that also accepts the sparse features that a first layer may get."""

    def forward(self, x: NodeFeatures) -> Tensor:
        """X W + b: [num_nodes, in_channels] -> [num_nodes, out_channels]."""
        return linear_map(x, self.weight, self.bias)


def linear_map(x: NodeFeatures, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`F.linear`, of dense or sparse features."""
    if isinstance(x, Tensor):
        return linear(x, weight, bias)
    out = x @ weight.t()
    return out if bias is None else out.add_(bias)


def glorot_linear(in_channels: int, out_channels: int) -> Linear:
    """A `Linear` without a bias and with Glorot's initial weights, as in PyG's `GCNConv` and `GATConv`."""
    layer = Linear(in_channels, out_channels, bias=False)
    nn.init.xavier_uniform_(layer.weight)
    return layer


class _Product(torch.autograd.Function):
    """`matrix @ dense`. The matrix's `values` are passed beside it so that autograd can see them."""

    @staticmethod
    def forward(ctx: Any, matrix: SparseMatrix, values: Tensor, dense: Tensor) -> Tensor:
        ctx.matrix = matrix
        ctx.save_for_backward(dense if values.requires_grad else None)
        return matrix.product(dense)

    @staticmethod
    def backward(ctx: Any, grad_out: Tensor) -> tuple[None, Tensor | None, Tensor | None]:
        if torch.is_grad_enabled():
            return None, *_differentiable_gradients(ctx.matrix, ctx.saved_tensors[0], grad_out)
        _, values_need_grad, dense_needs_grad = ctx.needs_input_grad
        grad_values = None
        grad_dense = None
        if values_need_grad:
            (dense,) = ctx.saved_tensors
            csr = ctx.matrix.pattern.csr()
            grad_values = sorted_row_dots(grad_out.contiguous(), dense.contiguous(), csr.row_starts, csr.columns)
            if csr.order is not None:
                grad_values = torch.empty_like(grad_values).index_put_((csr.order,), grad_values)
        if dense_needs_grad:
            grad_dense = ctx.matrix.product(grad_out, transposed=True)
        return None, grad_values, grad_dense


def _differentiable_gradients(
    matrix: SparseMatrix, dense: Tensor | None, grad_out: Tensor
) -> tuple[Tensor | None, Tensor]:
    """Those of the values and of `dense`, for `create_graph=True`: slower, but autograd can follow them."""
    pattern = matrix.pattern
    at_entries = grad_out.index_select(0, pattern.row)
    grad_values = None if dense is None else (at_entries * dense.index_select(0, pattern.column)).sum(1)
    grad_dense = grad_out.new_zeros(pattern.shape[1], grad_out.shape[1])
    return grad_values, grad_dense.index_add(0, pattern.column, at_entries * matrix.values[:, None].to(grad_out.dtype))


def _sort_by_row(row: Tensor, column: Tensor, num_rows: int, is_sorted: bool) -> CSR:
    if not is_sorted and row.is_cpu:  # A GPU would rather sort than wait for the answer.
        is_sorted = bool((row[1:] >= row[:-1]).all())
    order = None if is_sorted else row.int().argsort(stable=True).int()  # 32 bits sort several times faster.
    row_ends = counts_of(row, num_rows).cumsum(0)
    row_starts = F.pad(row_ends, (1, 0))
    return CSR(order, _reordered(column.int(), order), row_starts.int())


def _reordered(values: Tensor, order: Tensor | None) -> Tensor:
    return values if order is None else values.index_select(0, order)
