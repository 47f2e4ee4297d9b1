"""A graph's node features, in the form that is quickest to multiply."""

import torch
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.models.sparse import NodeFeatures, Pattern, SparseMatrix

SPARSE_FROM_WIDTH = 128
SPARSE_UP_TO_DENSITY = 0.1
CACHE_KEY = "node features"


def node_features(graph: Graph) -> NodeFeatures:
    """`graph.x`, as a sparse matrix where it is wide and mostly zero, like a bag of words. Chosen once a graph."""
    return graph.from_features(CACHE_KEY, lambda: _quickest_form(graph.x))


def scale_features(graph: Graph, rows: Tensor | None = None, columns: Tensor | None = None) -> Graph:
    """The graph with each row and each column of `x` multiplied by a factor. Sparse features stay sparse."""
    x = node_features(graph)
    if isinstance(x, SparseMatrix):
        return _with_sparse_features(graph, _scale_entries(x, rows, columns))
    if rows is not None:
        x = x * rows[:, None]
    if columns is not None:
        x = x * columns
    return graph.with_features(x)


def _quickest_form(x: Tensor) -> NodeFeatures:
    num_nodes, width = x.shape
    if x.is_sparse:
        x = x.coalesce()
        row, column = x.indices()
        return SparseMatrix(Pattern(row, column, (num_nodes, width)), x.values())
    if x.requires_grad:  # Its zeros have gradients too.
        return x
    if width < SPARSE_FROM_WIDTH or x.count_nonzero() > SPARSE_UP_TO_DENSITY * x.numel():
        return x
    row, column = x.nonzero().t().contiguous()
    return SparseMatrix(Pattern(row, column, (num_nodes, width)), x[row, column])


def _scale_entries(x: SparseMatrix, rows: Tensor | None, columns: Tensor | None) -> SparseMatrix:
    values = x.values
    if rows is not None:
        values = values * rows[x.pattern.row]
    if columns is not None:
        values = values * columns[x.pattern.column]
    return SparseMatrix(x.pattern, values)


def _with_sparse_features(graph: Graph, matrix: SparseMatrix) -> Graph:
    """`x` keeps its layout, for encoders that read it directly, and `node_features` gives `matrix` itself."""
    if graph.x.is_sparse:
        indices = torch.stack([matrix.pattern.row, matrix.pattern.column])
        x = torch.sparse_coo_tensor(indices, matrix.values, matrix.shape, is_coalesced=True, check_invariants=False)
    else:
        x = matrix.to_dense()
    changed = graph.with_features(x)
    changed.from_features(CACHE_KEY, lambda: matrix)
    return changed
