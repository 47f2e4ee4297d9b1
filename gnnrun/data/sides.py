"""Finding the two sides of a graph that is bipartite, or nearly: users and items, say, with a few stray edges.

A link task needs them. If it drew unlinked pairs from one side, a model could score well by telling the sides apart.
"""

import numpy as np
import pandas as pd
from scipy import sparse

FEWEST_EDGES = 20
"""With fewer, two sides could be chance."""
STRAY_SHARE = 0.05
"""The share of edges that may lie within a side."""
MOST_COMPONENTS = 100
"""Only the largest components get sides of their own."""
VOTING_ROUNDS = 4

SOURCE = 0
TARGET = 1
UNLINKED = 2


def sides_by_role(index: np.ndarray, nodes: int) -> np.ndarray | None:
    """The side of each of `nodes` nodes, from which end of its edges it usually is: SOURCE, TARGET or UNLINKED.

    It is None unless nearly all edges in `index` [2, num_edges] run from the first side to the second.
    """
    source, target = index
    num_edges = len(source)
    if num_edges < FEWEST_EDGES:
        return None
    out_degree = np.bincount(source, minlength=nodes)
    in_degree = np.bincount(target, minlength=nodes)
    side = np.select([out_degree > in_degree, in_degree > 0], [SOURCE, TARGET], default=UNLINKED)
    num_strays = np.count_nonzero((side[source] != SOURCE) | (side[target] != TARGET))
    if num_strays > STRAY_SHARE * num_edges:
        return None
    return side


def sides_by_colour(matrix: sparse.csr_array) -> np.ndarray | None:
    """A code for each node's side, from a symmetric 0/1 adjacency matrix, whose edges have no direction to go by.

    It is None unless the nodes take two colours such that nearly every edge joins both. Any tree can be coloured so,
    whatever its nodes are, so only the edges beyond a spanning tree count as evidence.
    """
    num_components, component = sparse.csgraph.connected_components(matrix, directed=False)
    num_tree_edges = len(component) - num_components
    num_further_edges = matrix.nnz // 2 - num_tree_edges
    if num_further_edges < FEWEST_EDGES // 2:
        return None
    colour = _colour_by_distance(matrix, component)
    colour = _let_neighbours_vote(matrix, colour)
    # An edge has two entries. Each adds 1 to the product if its ends have one colour, and −1 otherwise.
    num_strays = (matrix.nnz + colour @ (matrix @ colour)) / 4
    if num_strays > STRAY_SHARE * num_further_edges:
        return None
    return _side_codes(component, colour)


def _colour_by_distance(matrix: sparse.csr_array, component: np.ndarray) -> np.ndarray:
    """1 for nodes at an even distance from the first node of their component, and −1 for the others."""
    _, first_nodes = np.unique(component, return_index=True)
    distance = sparse.csgraph.dijkstra(matrix, indices=first_nodes, unweighted=True, min_only=True)
    return 1 - 2 * (distance % 2)


def _let_neighbours_vote(matrix: sparse.csr_array, colour: np.ndarray) -> np.ndarray:
    """A stray edge miscolours the nodes behind it. So a node changes if most of its neighbours share its colour."""
    for _ in range(VOTING_ROUNDS):
        for own in (1, -1):  # One colour at a time, or two neighbours would swap for ever.
            is_outvoted = (colour == own) & (own * (matrix @ colour) > 0)
            colour = np.where(is_outvoted, -own, colour)
    return colour


def _side_codes(component: np.ndarray, colour: np.ndarray) -> np.ndarray:
    """Two codes for each large component, since nothing says which side of one goes with which of another.

    All other nodes share one further code.
    """
    sizes = np.bincount(component)
    largest = np.argsort(-sizes, kind="stable")[:MOST_COMPONENTS]
    has_sides = np.isin(component, largest[sizes[largest] > 1])
    side = 2 * component + (colour > 0)
    codes, _ = pd.factorize(np.where(has_sides, side, -1))
    return codes
