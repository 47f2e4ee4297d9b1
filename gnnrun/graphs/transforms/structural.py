"""Features for nodes that have none, computed from the edges alone.

They are the local degree profile (as in PyG's `LocalDegreeProfile`, but of log degrees), the clustering coefficient and
PageRank. Directions, weights and self-loops are ignored.
"""

import numpy as np
from scipy import sparse

from gnnrun.data.arrays import ArrayFeatures
from gnnrun.data.records import Links

NAMES = (
    "degree",
    "neighbour degree, mean",
    "neighbour degree, sd",
    "neighbour degree, min",
    "neighbour degree, max",
    "clustering",
    "PageRank",
    "constant",
)
DAMPING = 0.85
RESTART = 0.15
PAGERANK_ROUNDS = 20
NODES_AT_ONCE = 20_000
"""Triangles are counted in blocks of nodes, to bound the memory of the products."""


def adjacency(index: np.ndarray, nodes: int) -> sparse.csr_array:
    """The symmetric 0/1 matrix [nodes, nodes] of the edges in `index` [2, num_edges], without self-loops."""
    is_no_loop = index[0] != index[1]
    source, target = index.astype(np.int32)[:, is_no_loop]
    entries = np.ones(len(source), dtype=np.float32)
    matrix = sparse.csr_array((entries, (source, target)), shape=(nodes, nodes))
    return (matrix + matrix.T).sign()


def structural_features(links: Links, nodes: int) -> ArrayFeatures:
    """A column for each of `NAMES`. Degrees d enter as log(1 + d) and PageRank as its logarithm, to tame hubs."""
    matrix = adjacency(links.index, nodes).astype(np.float64)
    degree = np.diff(matrix.indptr)
    log_degree = np.log1p(degree)
    columns = [
        log_degree,
        _mean_of_neighbours(matrix, degree, log_degree),
        _deviation_of_neighbours(matrix, degree, log_degree),
        _extreme_of_neighbours(matrix, degree, log_degree, np.minimum),
        _extreme_of_neighbours(matrix, degree, log_degree, np.maximum),
        _clustering(matrix, degree),
        np.log(_pagerank(matrix, degree)),
        np.ones(nodes),
    ]
    # Nodes in the same position must get equal features, though their sums were taken in another order.
    values = np.stack(columns, axis=1).round(10)
    return ArrayFeatures(values, "standard", NAMES)


def _mean_of_neighbours(matrix: sparse.csr_array, degree: np.ndarray, values: np.ndarray) -> np.ndarray:
    """It is 0 for a node without neighbours, as the deviation and the extremes are."""
    return matrix @ values / degree.clip(min=1)


def _deviation_of_neighbours(matrix: sparse.csr_array, degree: np.ndarray, values: np.ndarray) -> np.ndarray:
    mean = _mean_of_neighbours(matrix, degree, values)
    variance = _mean_of_neighbours(matrix, degree, values**2) - mean**2
    return np.sqrt(variance.clip(min=0).round(12))  # The root would blow up what rounding leaves of a 0.


def _extreme_of_neighbours(
    matrix: sparse.csr_array, degree: np.ndarray, values: np.ndarray, extreme: np.ufunc
) -> np.ndarray:
    out = np.zeros(len(values))
    has_neighbours = degree > 0
    row_starts = matrix.indptr[:-1]
    out[has_neighbours] = extreme.reduceat(values[matrix.indices], row_starts[has_neighbours])
    return out


def _clustering(matrix: sparse.csr_array, degree: np.ndarray) -> np.ndarray:
    """The share of the pairs of a node's neighbours that are linked."""
    num_ordered_pairs = degree.astype(np.int64) * (degree - 1)
    return 2 * _count_triangles(matrix, degree) / num_ordered_pairs.clip(min=1)


def _count_triangles(matrix: sparse.csr_array, degree: np.ndarray) -> np.ndarray:
    """The number of triangles at each node.

    Nodes are ranked by degree and each edge points to its higher end, so that no product joins all neighbours of a hub.
    Each triangle then has a lowest, a middle and a highest corner, and is counted once for each.
    """
    order = np.argsort(degree, kind="stable")
    upward = sparse.triu(matrix[order][:, order], k=1, format="csr")
    downward = upward.T.tocsr()
    counts = np.zeros(len(order))
    for start in range(0, len(order), NODES_AT_ONCE):
        block = slice(start, start + NODES_AT_ONCE)
        by_lowest_and_highest = (upward[block] @ upward).multiply(upward[block])
        by_middle_and_highest = (downward[block] @ upward).multiply(upward[block])
        counts[block] += by_lowest_and_highest.sum(1)
        counts[block] += by_middle_and_highest.sum(1)
        counts += by_lowest_and_highest.sum(0)
    return counts[np.argsort(order)]


def _pagerank(matrix: sparse.csr_array, degree: np.ndarray) -> np.ndarray:
    """Scaled to a mean of 1 over the linked nodes, so that it does not depend on the size of the graph."""
    rank = np.ones(len(degree))
    num_shares = degree.clip(min=1)
    for _ in range(PAGERANK_ROUNDS):
        rank = RESTART + DAMPING * (matrix @ (rank / num_shares))
    return rank
