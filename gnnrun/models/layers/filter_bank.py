"""Graph filters: polynomials in a shift operator."""

from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse
from scipy.sparse.linalg import svds
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.layers.selection import membership
from gnnrun.models.operator import message_scales, propagation
from gnnrun.models.sparse import Pattern, Rows, SparseMatrix
from gnnrun.options import Normalization

MOST_SPECTRUM_NODES = 3000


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
        return graph.from_edges(self, lambda: self._build(graph))

    def _build(self, graph: Graph) -> SparseMatrix:
        # Scales apply last: dividing by the norm would cancel a dilation.
        adjacency = propagation(
            graph if graph.message_scale is None else graph.with_edges(message_scale=None),
            self.self_loops,
            self.normalization,
        )
        pattern, values, scales = adjacency.pattern, adjacency.values, message_scales(graph, self.self_loops)
        if self.laplacian:
            nodes = torch.arange(graph.num_nodes, device=values.device)
            degree = values.new_zeros(len(nodes)).index_add(0, pattern.row, values.abs())
            values = torch.cat([-values, degree if self.normalization == "none" else degree.sign()])
            pattern = Pattern(torch.cat([pattern.row, nodes]), torch.cat([pattern.column, nodes]), pattern.shape)
            if scales is not None:
                scales = torch.cat([scales, torch.ones_like(degree) if graph.loop_scale is None else graph.loop_scale])
        if self.scaled:
            values = (
                values / spectral_norms(SparseMatrix(pattern, values), graph).to(values)[membership(graph)[pattern.row]]
            )
        return SparseMatrix(pattern, values if scales is None else values * scales)


def blocks(operator: SparseMatrix, graph: Graph) -> list[sparse.csr_array]:
    """The operator of each graph in a batch, or only the first where they are all the same."""
    sizes = torch.bincount(membership(graph)).tolist()[: 1 if graph.members.share_edges else None]
    inside = operator.pattern.row < sum(sizes)
    values, row, column = (
        part[inside].detach().cpu().numpy() for part in (operator.values, operator.pattern.row, operator.pattern.column)
    )
    matrix = sparse.csr_array((values.astype(np.float64), (row, column)), shape=(sum(sizes), sum(sizes)))
    return [matrix[end - size : end, end - size : end] for size, end in zip(sizes, np.cumsum(sizes), strict=True)]


def spectral_norms(operator: SparseMatrix, graph: Graph) -> Tensor:
    def norm(matrix: sparse.csr_array) -> float:
        if not matrix.count_nonzero():
            return 1.0
        if matrix.shape[0] <= 100:
            return float(np.linalg.norm(matrix.toarray(), 2))
        start = np.random.default_rng(0).random(matrix.shape[0])
        return float(svds(matrix, 1, v0=start, tol=1e-4, return_singular_vectors=False)[0])

    return torch.tensor([norm(matrix) for matrix in blocks(operator, graph)]).expand(graph.num_graphs)


class FilterBank(nn.Module):
    """H' = Σ_k S^k·H·W_k + b, for k from 0 to `taps` − 1. The shifts are done on the narrower side."""

    def __init__(self, inputs: int, outputs: int, taps: int, shift: Shift) -> None:
        super().__init__()
        self.shift = shift
        bound = (taps * inputs) ** -0.5
        self.weights = nn.Parameter(torch.empty(taps, inputs, outputs).uniform_(-bound, bound))
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, rows: Rows, graph: Graph) -> Tensor:
        operator, (taps, inputs, outputs) = self.shift.operator(graph), self.weights.shape
        if isinstance(rows, Tensor) and inputs <= outputs:
            powers = [rows]
            while len(powers) < taps:
                powers.append(operator @ powers[-1])
            return torch.addmm(self.bias, torch.cat(powers, 1), self.weights.flatten(0, 1))
        total = rows @ self.weights[-1]
        for tap in reversed(range(taps - 1)):
            total = operator @ total + rows @ self.weights[tap]
        return total + self.bias

    def response(self, eigenvalues: Tensor, log_slope: bool = False) -> Tensor:
        """h(λ) [λ, inputs, outputs], or λ·h′(λ)."""
        orders = torch.arange(len(self.weights), device=eigenvalues.device)
        return torch.tensordot(eigenvalues[:, None] ** orders * (orders if log_slope else 1), self.weights, 1)
