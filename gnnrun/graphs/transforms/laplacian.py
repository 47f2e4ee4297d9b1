"""`transform=laplacian`: the smoothest eigenvectors of the normalised Laplacian, I − D^-½ A D^-½.

PyG's `AddLaplacianEigenvectorPE` fails on a graph with fewer nodes than eigenvectors, draws its signs at random, and on
a graph in several pieces returns vectors that only tell the pieces apart. Here each piece gets its own.
"""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field
from scipy import sparse

from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.graphs.transforms.eigenvectors import (
    NotConverged,
    after_the_first_of_dense,
    after_the_first_of_sparse,
    basis_size,
)
from gnnrun.graphs.transforms.pieces import Pieces, symmetrically_normalized, weight_matrix
from gnnrun.graphs.transforms.transform import Encoding, Outcome, Step
from gnnrun.system.memory import require_memory

MOST_DENSE_NODES = 600
NEARLY_ZERO = 1e-4
BYTES_PER_BASIS_ENTRY = 32
"""The basis, the solver's copy of it, and the vectors that were found before."""


@dataclass(frozen=True)
class Laplacian(Step):
    """Directions are ignored. A piece of n nodes has n − 1 such vectors, and any further columns are zero."""

    k: Annotated[int, Field(ge=1, le=256)] = 8

    def apply(self, graph: Graph, sizes: np.ndarray) -> Outcome:
        weights = weight_matrix(graph, "transform=laplacian")
        weights = weights - sparse.diags_array(weights.diagonal())  # As in PyG, a Laplacian has no self-loops.
        # The Laplacian's smallest eigenvalues are this matrix's largest. The very first only repeats the degrees.
        pieces = Pieces(symmetrically_normalized(weights + weights.T), MOST_DENSE_NODES)
        columns = np.zeros((graph.num_nodes, self.k), dtype=np.float32)
        for nodes, stack in pieces.small():
            vectors = after_the_first_of_dense(stack, self.k)
            columns[nodes, : vectors.shape[2]] = _standard_form(vectors)
        for nodes, matrix in pieces.large():
            columns[nodes] = _standard_form(self._of_large(matrix)[None])[0]
        return Outcome(encodings=[Encoding("Laplacian", columns, is_signed=True)])

    def _of_large(self, matrix: sparse.csr_array) -> np.ndarray:
        num_bytes = BYTES_PER_BASIS_ENTRY * basis_size(self.k + 1) * matrix.shape[0]
        require_memory(num_bytes, "Finding the Laplacian's eigenvectors", "Lower transform.k.")
        try:
            return after_the_first_of_sparse(matrix, self.k)
        except NotConverged as error:
            raise InputError(
                "The Laplacian's eigenvalues are too close together to find its eigenvectors, as happens on a very "
                "long and thin graph. Use transform=random_walk."
            ) from error


def _standard_form(vectors: np.ndarray) -> np.ndarray:
    """[count, size, k] unit vectors, scaled to a mean square of 1 so that pieces of any size are alike, and signed.

    The sign makes the mean cube positive, which does not depend on the order of the nodes. Where that is zero, the
    first entry that is not zero decides.
    """
    vectors = vectors * np.sqrt(vectors.shape[1])
    skew = (vectors**3).mean(1, keepdims=True)
    first_place = (np.abs(vectors) > NEARLY_ZERO).argmax(1, keepdims=True)
    first = np.take_along_axis(vectors, first_place, 1)
    return vectors * np.sign(np.where(np.abs(skew) > NEARLY_ZERO, skew, first))
