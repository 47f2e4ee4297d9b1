"""A sparse matrix with a fast product, and a linear layer that accepts one as input."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gnnrun.data.graph import Graph

SPARSE_BELOW = 0.1


class Pattern:
    """Where the entries of a matrix are, grouped by row and, once a gradient is needed, by column."""

    def __init__(self, row: Tensor, column: Tensor, shape: tuple[int, int]) -> None:
        self.row, self.column, self.shape = row, column, shape
        self._groups: dict[bool, tuple[Tensor | None, Tensor, Tensor]] = {}

    def groups(self, transposed: bool) -> tuple[Tensor | None, Tensor, Tensor]:
        """The order that groups the entries (None if they are grouped), their other index, and each group's start."""
        if transposed not in self._groups:
            major, minor = (self.column, self.row) if transposed else (self.row, self.column)
            order = None if bool((major[1:] >= major[:-1]).all()) else major.argsort(stable=True).int()
            starts = F.pad(torch.bincount(major, minlength=self.shape[transposed]).cumsum(0), (1, 0))
            self._groups[transposed] = order, _ordered(minor.int(), order), starts.int()
        return self._groups[transposed]

    def largest(self, dense: Tensor) -> Tensor:
        """For each row, the largest of `dense` over its entries' columns, and zero if it has none."""
        _, indices, starts = self.groups(False)
        return F.embedding_bag(indices, dense.contiguous(), starts, mode="max", include_last_offset=True)


class SparseMatrix:
    """A `symmetric` one is its own transpose, so its backward pass needs no second ordering of the entries."""

    def __init__(self, pattern: Pattern, values: Tensor, symmetric: bool = False) -> None:
        self.pattern, self.values, self.shape, self.symmetric = pattern, values, pattern.shape, symmetric
        self._ordered: dict[bool, Tensor] = {}
        self._fixed: tuple[Tensor, Tensor] | None = None

    def __matmul__(self, dense: Tensor) -> Tensor:
        if self.values.requires_grad or (dense.requires_grad and torch.is_grad_enabled()):
            return _Product.apply(self, self.values, dense)
        return self.product(dense)

    def fixed_product(self, features: Tensor) -> Tensor:
        """The first propagation is the same every epoch, unless dropout comes before it."""
        if self.values.requires_grad:
            return self @ features
        if self._fixed is None or self._fixed[0] is not features:
            self._fixed = features, self.product(features)
        return self._fixed[1]

    def product(self, dense: Tensor, transposed: bool = False) -> Tensor:
        """A weighted embedding bag is a CSR product, and several times faster than torch's own on CPU."""
        transposed = transposed and not self.symmetric
        order, indices, starts = self.pattern.groups(transposed)
        if transposed not in self._ordered:
            self._ordered[transposed] = _ordered(self.values.detach(), order)
        weights = self._ordered[transposed].to(dense.dtype)
        return torch.embedding_bag(dense.detach().contiguous(), indices, starts, False, 0, False, weights, True)[0]

    def to_dense(self) -> Tensor:
        at = (self.pattern.row, self.pattern.column)
        return self.values.new_zeros(self.shape).index_put_(at, self.values, accumulate=True)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx, matrix: SparseMatrix, values: Tensor, dense: Tensor) -> Tensor:  # type: ignore[no-untyped-def]
        ctx.matrix = matrix
        ctx.save_for_backward(dense if values.requires_grad else None)
        return matrix.product(dense)

    @staticmethod
    def backward(ctx, gradient: Tensor) -> tuple[None, Tensor | None, Tensor | None]:  # type: ignore[no-untyped-def]
        matrix, (dense,) = ctx.matrix, ctx.saved_tensors
        of_values = None
        if ctx.needs_input_grad[1]:
            at = matrix.pattern
            of_values = (gradient.index_select(0, at.row) * dense.index_select(0, at.column)).sum(1)
        return None, of_values, matrix.product(gradient, transposed=True) if ctx.needs_input_grad[2] else None


Rows = Tensor | SparseMatrix


class Linear(nn.Linear):
    """A linear map of dense or sparse rows."""

    def forward(self, rows: Rows) -> Tensor:
        if isinstance(rows, Tensor):
            return F.linear(rows, self.weight, self.bias)
        product = rows @ self.weight.t()
        return product if self.bias is None else product.add_(self.bias)


def glorot(inputs: int, outputs: int) -> Linear:
    linear = Linear(inputs, outputs, bias=False)
    nn.init.xavier_uniform_(linear.weight)
    return linear


def features(graph: Graph) -> Rows:
    """The graph's features, as a sparse matrix where they are wide and mostly zero."""

    def choose() -> Rows:
        x = graph.x
        if x.is_sparse:
            x = x.coalesce()
            return SparseMatrix(Pattern(x.indices()[0], x.indices()[1], (x.shape[0], x.shape[1])), x.values())
        if x.requires_grad or x.shape[1] < 128 or x.count_nonzero() > SPARSE_BELOW * x.numel():
            return x
        row, column = x.nonzero().t().contiguous()
        return SparseMatrix(Pattern(row, column, (x.shape[0], x.shape[1])), x[row, column])

    return graph.from_features("rows", choose)


def scale_features(graph: Graph, rows: Tensor | None = None, columns: Tensor | None = None) -> Graph:
    """The graph with each row and each column of its features multiplied by a factor. Sparse features stay sparse."""
    x, matrix = graph.x, features(graph)
    if isinstance(matrix, Tensor):
        return graph.with_features(x * (1 if rows is None else rows[:, None]) * (1 if columns is None else columns))
    at = matrix.pattern
    values = matrix.values * (1 if rows is None else rows[at.row]) * (1 if columns is None else columns[at.column])
    scaled = SparseMatrix(at, values)
    as_sparse = torch.sparse_coo_tensor(
        torch.stack([at.row, at.column]), values, at.shape, is_coalesced=True, check_invariants=False
    )
    result = graph.with_features(as_sparse if x.is_sparse else scaled.to_dense())
    result.from_features("rows", lambda: scaled)
    return result


def dense(rows: Rows) -> Tensor:
    return rows if isinstance(rows, Tensor) else rows.to_dense()


def _ordered(values: Tensor, order: Tensor | None) -> Tensor:
    return values if order is None else values.index_select(0, order)
