"""A graph's connected components, in the forms that linear algebra is quick on.

Encodings are computed for each component alone. So a graph of a collection never depends on the others, and thousands
of molecules take a few calls of batched routines.
"""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from gnnrun.data.graph import Graph
from gnnrun.errors import InputError

ENTRIES_AT_ONCE = 2_000_000


def weight_matrix(graph: Graph, label: str) -> sparse.csr_array:
    """[source, target], with the weights of parallel edges summed. `label` names the transform for messages."""
    source, target = graph.edge_index.numpy()
    weights = np.ones(graph.num_edges) if graph.edge_weight is None else graph.edge_weight.double().numpy()
    if (weights < 0).any():
        raise InputError(f"{label} divides by sums of edge weights, and some are negative. Make them positive.")
    matrix = sparse.csr_array((weights, (source, target)), shape=(graph.num_nodes, graph.num_nodes))
    matrix.eliminate_zeros()
    return matrix


def degrees_or_one(matrix: sparse.csr_array) -> np.ndarray:
    """The sums of the rows, in a form that is safe to divide by."""
    degrees = matrix.sum(1)
    return np.where(degrees > 0, degrees, 1)


def symmetrically_normalized(matrix: sparse.csr_array) -> sparse.csr_array:
    """D^-½ A D^-½"""
    scale = sparse.diags_array(degrees_or_one(matrix) ** -0.5)
    return (scale @ matrix @ scale).tocsr()


class Pieces:
    """The components of a square matrix. Those of up to `most_dense` nodes count as small."""

    def __init__(self, matrix: sparse.csr_array, most_dense: int) -> None:
        _, component = sparse.csgraph.connected_components(matrix, directed=False)
        size = np.bincount(component)[component]
        self._nodes = np.lexsort((component, size))
        self._sizes = size[self._nodes]
        self._matrix = matrix[self._nodes][:, self._nodes]
        self._most_dense = most_dense

    def small(self) -> Iterator[tuple[np.ndarray, np.ndarray]]:
        """Stacks of components of one size: their nodes [count, size], and their matrices [count, size, size]."""
        for size, start, end in self._runs_of_one_size():
            if size > self._most_dense:
                return
            nodes_at_once = size * max(1, ENTRIES_AT_ONCE // size**2)
            for first in range(start, end, nodes_at_once):
                rows = slice(first, min(first + nodes_at_once, end))
                entries = self._matrix[rows, rows].tocoo()
                stack = np.zeros((rows.stop - rows.start, size))
                stack[entries.row, entries.col % size] = entries.data
                yield self._nodes[rows].reshape(-1, size), stack.reshape(-1, size, size)

    def large(self) -> Iterator[tuple[np.ndarray, sparse.csr_array]]:
        """Each of the other components: its nodes, and its matrix."""
        for size, start, end in self._runs_of_one_size():
            if size > self._most_dense:
                for first in range(start, end, size):
                    rows = slice(first, first + size)
                    yield self._nodes[rows], self._matrix[rows, rows]

    def _runs_of_one_size(self) -> Iterator[tuple[int, int, int]]:
        sizes, starts, counts = np.unique(self._sizes, return_index=True, return_counts=True)
        return zip(sizes.tolist(), starts.tolist(), (starts + counts).tolist(), strict=True)
