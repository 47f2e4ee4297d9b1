"""Finding the two sides of a graph that is bipartite, or nearly: users and items, say, with a few stray edges."""

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.sparse.csgraph import connected_components, dijkstra

FEWEST_EDGES = 20
"""With fewer, two sides could be chance."""
STRAY_SHARE = 0.05
MOST_COMPONENTS = 100
SOURCE, TARGET, UNLINKED = range(3)


def sides_by_role(index: np.ndarray, nodes: int) -> np.ndarray | None:
    """Each node's side, if nearly all edges run from nodes that are mostly sources to nodes that are mostly targets."""
    as_source, as_target = (np.bincount(end, minlength=nodes) for end in index)
    side = np.select([as_source > as_target, as_target > 0], [SOURCE, TARGET], UNLINKED)
    strays = np.count_nonzero((side[index[0]] != SOURCE) | (side[index[1]] != TARGET))
    return side if index.shape[1] >= FEWEST_EDGES and strays <= STRAY_SHARE * index.shape[1] else None


def sides_by_colour(matrix: sparse.csr_array) -> np.ndarray | None:
    """A code for each side of each large component, if nearly all cycles of this symmetric matrix have even length.

    A tree has two colours whatever its nodes are, so only the edges beyond a spanning tree are evidence.
    """
    count, component = connected_components(matrix, directed=False)
    beyond_a_tree = matrix.nnz // 2 - (len(component) - count)
    if beyond_a_tree < FEWEST_EDGES // 2:
        return None
    roots = np.unique(component, return_index=True)[1]
    colour = 1 - 2 * (dijkstra(matrix, indices=roots, unweighted=True, min_only=True) % 2)
    for _ in range(4):  # A stray edge miscolours the nodes behind it, and their other neighbours outvote it.
        for turn in (1, -1):
            colour = np.where((colour == turn) & (turn * (matrix @ colour) > 0), -turn, colour)
    strays = (matrix.nnz + colour @ (matrix @ colour)) / 4
    if strays > STRAY_SHARE * beyond_a_tree:
        return None
    # Nothing says which side of one component goes with which of another, so each has two codes of its own.
    sizes = np.bincount(component)
    largest = np.argsort(-sizes, kind="stable")[:MOST_COMPONENTS]
    has_sides = np.isin(component, largest[sizes[largest] > 1])
    return pd.factorize(np.where(has_sides, 2 * component + (colour > 0), -1))[0]
