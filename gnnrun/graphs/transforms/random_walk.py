"""`transform=random_walk`: the chance that a walk from a node is back there after 1, 2... steps.

PyG's `AddRandomWalkPE` takes powers of the whole matrix, which fill up to num_nodes² entries. Here small components are
done in batches, and a large one a block of starting nodes at a time, so memory stays linear.
"""

from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import numpy as np
from pydantic import Field
from scipy import sparse

from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.graphs.transforms.pieces import (
    ENTRIES_AT_ONCE,
    Pieces,
    degrees_or_one,
    symmetrically_normalized,
    weight_matrix,
)
from gnnrun.graphs.transforms.transform import Encoding, Outcome, Step

MOST_DENSE_NODES = 200
DENSE_FROM_SHARE = 0.02
"""Once walks have reached this share of the nodes, dense rows are quicker."""
COST_OF_A_SPARSE_PRODUCT = 20
"""In products of dense rows."""
TRIAL_STARTS = 8
MOST_PRODUCTS = 3e11
"""About five minutes of one core."""


@dataclass(frozen=True)
class RandomWalk(Step):
    walk_length: Annotated[int, Field(ge=1, le=1000)] = 20

    def apply(self, graph: Graph, sizes: np.ndarray) -> Outcome:
        weights = weight_matrix(graph, "transform=random_walk")
        is_symmetric = (weights != weights.T).nnz == 0
        # The powers of D^-½ A D^-½ have the same diagonals as those of D⁻¹A, and being symmetric halves the work.
        if is_symmetric:
            transition = symmetrically_normalized(weights)
        else:
            transition = (sparse.diags_array(1 / degrees_or_one(weights)) @ weights).tocsr()

        chances = np.zeros((graph.num_nodes, self.walk_length))
        pieces = Pieces(transition, MOST_DENSE_NODES)
        for nodes, stack in pieces.small():
            chances[nodes] = self._of_small(stack)
        for nodes, matrix in pieces.large():
            chances[nodes] = self._of_large(matrix, is_symmetric)
        # Nodes in the same position must get equal values, though their sums were taken in another order.
        return Outcome(encodings=[Encoding("random walk", chances.round(12).astype(np.float32))])

    def _of_small(self, stack: np.ndarray) -> np.ndarray:
        """[count, size, size] -> [count, size, walk_length]"""
        chances = np.empty((*stack.shape[:2], self.walk_length))
        power = stack
        for step in range(self.walk_length):
            if step:
                power = power @ stack
            chances[:, :, step] = power.diagonal(axis1=1, axis2=2)
        return chances

    def _of_large(self, matrix: sparse.csr_array, is_symmetric: bool) -> np.ndarray:
        """Walks from a few nodes tell what the rest will cost, and how many fit in a block."""
        num_nodes = matrix.shape[0]
        backwards = None if is_symmetric else matrix.T.tocsr()
        trial = _walk(np.linspace(0, num_nodes - 1, TRIAL_STARTS).astype(int), matrix, backwards, self.walk_length)
        if trial.products * num_nodes / TRIAL_STARTS > MOST_PRODUCTS:
            raise InputError(
                f"Walks of {self.walk_length} steps from each of {num_nodes:,} connected nodes would take too long, "
                "since each reaches much of the graph. Lower transform.walk_length, or use transform=laplacian."
            )
        num_blocks = -(-trial.most_entries * num_nodes // (TRIAL_STARTS * ENTRIES_AT_ONCE))
        blocks = np.array_split(np.arange(num_nodes), min(num_blocks, num_nodes))
        return np.concatenate([_walk(starts, matrix, backwards, self.walk_length).chances for starts in blocks])


class _Walks(NamedTuple):
    chances: np.ndarray
    """[num_starts, walk_length]"""
    products: float
    most_entries: int


def _walk(starts: np.ndarray, forwards: sparse.csr_array, backwards: sparse.csr_array | None, length: int) -> _Walks:
    """A walk is back after a + b steps if it is, after a, at a node from which b more lead to its start.

    `backwards` is the transposed matrix, or None if that is the same.
    """
    num_nodes = forwards.shape[0]
    entries = (np.ones(len(starts)), (np.arange(len(starts)), starts))
    away: Any = sparse.csr_array(entries, shape=(len(starts), num_nodes))
    home = away
    chances = np.empty((len(starts), length))
    products = 0.0
    most_entries = len(starts)
    for step in range(length):
        if step % 2 == 0:
            products += _cost_of_step(away, forwards)
            away = _step(away, forwards)
        elif backwards is None:
            home = away
        else:
            products += _cost_of_step(home, backwards)
            home = _step(home, backwards)
        chances[:, step] = (away * home).sum(1)
        most_entries = max(most_entries, away.size, home.size)  # The size of a sparse array is its number of entries.
    return _Walks(chances, products, most_entries)


def _step(places: Any, transition: sparse.csr_array) -> Any:
    """`places` is [num_starts, num_nodes], sparse or dense."""
    places = places @ transition
    num_starts, num_nodes = places.shape
    if sparse.issparse(places) and places.nnz > DENSE_FROM_SHARE * num_starts * num_nodes:
        return places.toarray()
    return places


def _cost_of_step(places: Any, transition: sparse.csr_array) -> float:
    if sparse.issparse(places):
        return COST_OF_A_SPARSE_PRODUCT * float(np.diff(transition.indptr)[places.indices].sum())
    return float(len(places) * transition.nnz)
