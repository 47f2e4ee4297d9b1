"""The shift operator of a graph filter, and its spectrum."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from gnnrun.data.gpu.sending import send
from gnnrun.data.graph import Graph
from gnnrun.models.layers.conv.copies import with_copies_found
from gnnrun.models.numbering import graph_sizes, membership
from gnnrun.models.operator import in_degree, message_scales, propagation
from gnnrun.models.sparse import Pattern, SparseMatrix
from gnnrun.options import Normalization

MOST_NODES_FOR_EXACT_NORM = 100
MOST_NODES_FOR_SPECTRUM = 3000


@dataclass(frozen=True)
class Shift:
    """The adjacency A, or the Laplacian: D − A, or I − A when A is normalised. Degrees sum absolute weights.

    `scaled` divides each graph's operator by its spectral norm, which for an undirected graph is its largest
    |eigenvalue|.
    """

    laplacian: bool
    self_loops: bool
    normalization: Normalization
    scaled: bool

    def operator(self, graph: Graph) -> SparseMatrix:
        """S [num_nodes, num_nodes]. It is built once for each graph."""
        return graph.from_edges(self, lambda: self._build(graph))

    def eigenvalue_range(self, radius: float) -> tuple[float, float]:
        """Where the eigenvalues of an operator with this spectral norm lie. A Laplacian has no negative ones."""
        lowest = 0.0 if self.laplacian else -radius
        return lowest, radius

    def _build(self, graph: Graph) -> SparseMatrix:
        # The scales of messages apply last, since dividing by the norm would cancel a dilation.
        without_scales = graph if graph.message_scale is None else graph.with_edges(message_scale=None)
        matrix = propagation(without_scales, self.self_loops, self.normalization)
        if self.laplacian:
            matrix = self._laplacian_of(matrix)
        values = matrix.values
        if self.scaled:
            graph_of_entry = membership(graph)[matrix.pattern.row]
            values = values / send(spectral_norms(matrix, graph), values.device).to(values.dtype)[graph_of_entry]
        scales = self._message_scales(graph)
        if scales is not None:
            values = values * scales
        return with_copies_found(SparseMatrix(matrix.pattern, values), graph)

    def _laplacian_of(self, adjacency: SparseMatrix) -> SparseMatrix:
        """Its entries are those of the adjacency, then the diagonal. An isolated node's diagonal entry is zero."""
        edges = adjacency.pattern
        degree = in_degree(edges, adjacency.values)
        diagonal = degree if self.normalization == "none" else degree.sign()
        nodes = torch.arange(len(degree), device=degree.device)
        pattern = Pattern(torch.cat([edges.row, nodes]), torch.cat([edges.column, nodes]), edges.shape)
        return SparseMatrix(pattern, torch.cat([-adjacency.values, diagonal]))

    def _message_scales(self, graph: Graph) -> Tensor | None:
        scales = message_scales(graph, self.self_loops)
        if scales is None or not self.laplacian:
            return scales
        diagonal_scales = scales.new_ones(graph.num_nodes) if graph.loop_scale is None else graph.loop_scale
        return torch.cat([scales, diagonal_scales])


def spectral_norms(operator: SparseMatrix, graph: Graph) -> Tensor:
    """[num_graphs]: the largest singular value of each graph's part of the operator, or 1 where that part is zero."""
    norms = [_spectral_norm(matrix) for matrix in _matrix_of_each_graph(operator, graph)]
    return torch.tensor(norms).expand(graph.num_graphs)


def first_spectrum(operator: SparseMatrix, graph: Graph) -> np.ndarray:
    """The real parts of the eigenvalues of a batch's first graph, in ascending order. Of a large graph, none."""
    matrix = _matrix_of_each_graph(operator, graph)[0]
    if matrix.shape[0] > MOST_NODES_FOR_SPECTRUM:
        return np.empty(0)
    is_symmetric = (matrix != matrix.T).nnz == 0
    eigenvalues = np.linalg.eigvalsh if is_symmetric else np.linalg.eigvals
    return np.sort(eigenvalues(matrix.toarray()).real)


def _matrix_of_each_graph(operator: SparseMatrix, graph: Graph) -> list[sparse.csr_array]:
    """The blocks on the diagonal of a batch's operator, or only the first where they are all the same."""
    sizes = graph_sizes(graph).tolist()
    if graph.members.share_edges:
        sizes = sizes[:1]
    num_nodes = sum(sizes)
    row, column = torch.stack([operator.pattern.row, operator.pattern.column]).cpu().numpy()
    values = operator.values.detach().cpu().numpy().astype(np.float64)
    wanted = row < num_nodes
    matrix = sparse.csr_array((values[wanted], (row[wanted], column[wanted])), shape=(num_nodes, num_nodes))
    ends = np.cumsum(sizes)
    return [matrix[start:end, start:end] for start, end in zip(ends - sizes, ends, strict=True)]


def _spectral_norm(matrix: sparse.csr_array) -> float:
    if not matrix.count_nonzero():
        return 1.0
    if matrix.shape[0] <= MOST_NODES_FOR_EXACT_NORM:
        return float(np.linalg.norm(matrix.toarray(), 2))
    start = np.random.default_rng(0).random(matrix.shape[0])  # A fixed start gives the same norm each time.
    (largest,) = sparse.linalg.svds(matrix, 1, v0=start, tol=1e-4, return_singular_vectors=False)
    return float(largest)
