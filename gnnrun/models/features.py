"""A graph's node features, in the form that is quickest to multiply."""

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.gpu.sending import send_together
from gnnrun.data.graph import Graph
from gnnrun.models.sparse import NodeFeatures, Pattern, SparseMatrix

SPARSE_FROM_WIDTH = 128
SPARSE_UP_TO_DENSITY = 0.1
LASTING_UP_TO_DENSITY = 0.4
"""Fuller features still multiply faster on the CPU, if sorting their entries once serves many epochs."""
MOST_LASTING_ENTRIES = 4 * 10**6
"""They take more memory than the dense ones, at about 40 bytes an entry."""
CACHE_KEY = "node features"


def node_features(graph: Graph) -> NodeFeatures:
    """`graph.x`, as a sparse matrix where it is wide and mostly zero, like a bag of words. Chosen once a graph."""
    return graph.from_features(CACHE_KEY, lambda: _quickest_form(graph))


def features_at(graph: Graph, nodes: Tensor) -> NodeFeatures:
    """Some rows of `node_features`. If that is sparse so are they, which spares a copy of all their zeros."""
    return rows_of(node_features(graph), nodes)


def rows_of(x: NodeFeatures, nodes: Tensor) -> NodeFeatures:
    if isinstance(x, Tensor):
        return x.index_select(0, nodes)
    row, entries = x.pattern.entries_in_rows(nodes)
    pattern = Pattern(row.int(), x.pattern.column.index_select(0, entries), (len(nodes), x.shape[1]), in_row_order=True)
    return SparseMatrix(pattern, x.values.index_select(0, entries))


def with_node_features(graph: Graph, features: NodeFeatures) -> Graph:
    """The graph with other `node_features`, for an encoder that takes shortcuts and so never reads `x` itself.

    Sparse ones are not held a second time as a tensor. `x` then only has their shape, and a NaN in every row.
    """
    if isinstance(features, Tensor):
        return graph.with_features(features)
    rows = torch.arange(features.shape[0], device=features.values.device)
    not_numbers = features.values.new_full(rows.shape, torch.nan)
    stand_in = SparseMatrix(Pattern(rows, torch.zeros_like(rows), features.shape), not_numbers)
    return _with_both(graph, _as_tensor(stand_in), features)


def scale_features(graph: Graph, rows: Tensor | None = None, columns: Tensor | None = None) -> Graph:
    """The graph with each row and each column of `x` multiplied by a factor. Sparse features stay sparse."""
    x = node_features(graph)
    if isinstance(x, Tensor):
        return graph.with_features(_scale_dense(x, rows, columns))
    # `x` keeps its layout, for encoders that read it directly.
    matrix = _scale_entries(x, rows, columns)
    return _with_both(graph, _as_tensor(matrix) if graph.x.is_sparse else _scale_dense(graph.x, rows, columns), matrix)


def _with_both(graph: Graph, x: Tensor, features: NodeFeatures) -> Graph:
    changed = graph.with_features(x)
    changed.from_features(CACHE_KEY, lambda: features)
    return changed


def _quickest_form(graph: Graph) -> NodeFeatures:
    x = graph.x
    num_nodes, width = x.shape
    if x.is_sparse:
        x = x.coalesce()
        row, column = x.indices()
        return SparseMatrix(Pattern(row, column, (num_nodes, width), in_row_order=True), x.values())
    if x.requires_grad:  # Its zeros have gradients too.
        return x
    if width < SPARSE_FROM_WIDTH:
        return x
    is_entry = x.bool().cpu().numpy()
    if np.count_nonzero(is_entry) > _most_sparse_entries(graph):
        return x
    found = np.flatnonzero(is_entry)  # Up to ten times as fast as torch's.
    row, column, places = send_together(
        [(found // width).astype(np.int32), (found % width).astype(np.int32), found], x.device
    )
    values = x.flatten().index_select(0, places)
    return SparseMatrix(Pattern(row, column, (num_nodes, width), in_row_order=True), values)


def _most_sparse_entries(graph: Graph) -> float:
    size = graph.x.numel()
    is_for_one_step = graph.batch is not None or graph.sampled is not None
    if is_for_one_step or not graph.x.is_cpu:
        return SPARSE_UP_TO_DENSITY * size
    return max(SPARSE_UP_TO_DENSITY * size, min(LASTING_UP_TO_DENSITY * size, MOST_LASTING_ENTRIES))


def _scale_dense(x: Tensor, rows: Tensor | None, columns: Tensor | None) -> Tensor:
    if rows is not None:
        x = x * rows[:, None]
    return x if columns is None else x * columns


def _scale_entries(x: SparseMatrix, rows: Tensor | None, columns: Tensor | None) -> SparseMatrix:
    values = x.values
    if rows is not None:
        values = values * rows[x.pattern.row]
    if columns is not None:
        values = values * columns[x.pattern.column]
    return SparseMatrix(x.pattern, values)


def _as_tensor(matrix: SparseMatrix) -> Tensor:
    indices = torch.stack([matrix.pattern.row, matrix.pattern.column]).long()
    return torch.sparse_coo_tensor(indices, matrix.values, matrix.shape, is_coalesced=True, check_invariants=False)
