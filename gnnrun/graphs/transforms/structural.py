"""Features for nodes that have none, computed from the edges."""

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


def adjacency(index: np.ndarray, nodes: int) -> sparse.csr_array:
    """Symmetric, 0/1 and without self-loops."""
    source, target = index.astype(np.int32)[:, index[0] != index[1]]
    matrix = sparse.csr_array((np.ones(len(source), dtype=np.float32), (source, target)), shape=(nodes, nodes))
    return (matrix + matrix.T).sign()


def structural_features(links: Links, nodes: int) -> ArrayFeatures:
    matrix = adjacency(links.index, nodes).astype(np.float64)
    degree = np.diff(matrix.indptr)
    safe, log_degree = degree.clip(1), np.log1p(degree)
    mean = matrix @ log_degree / safe
    deviation = np.sqrt((matrix @ log_degree**2 / safe - mean**2).clip(0).round(12))
    low, high = np.zeros(nodes), np.zeros(nodes)
    linked = degree > 0
    low[linked] = np.minimum.reduceat(log_degree[matrix.indices], matrix.indptr[:-1][linked])
    high[linked] = np.maximum.reduceat(log_degree[matrix.indices], matrix.indptr[:-1][linked])
    clustering = 2 * _triangles(matrix, degree) / (safe * (safe - 1)).clip(1)
    rank = np.ones(nodes)
    for _ in range(20):
        rank = 0.15 + 0.85 * (matrix @ (rank / safe))
    columns = [log_degree, mean, deviation, low, high, clustering, np.log(rank), np.ones(nodes)]
    return ArrayFeatures(np.stack(columns, axis=1).round(10), "standard", NAMES)


def _triangles(matrix: sparse.csr_array, degree: np.ndarray) -> np.ndarray:
    """Edges point towards the higher degree, so that a hub does not square its neighbours."""
    order = np.argsort(degree, kind="stable")
    upward = sparse.triu(matrix[order][:, order], k=1, format="csr")
    downward = upward.T.tocsr()
    counts = np.zeros(len(order))
    for start in range(0, len(order), 20_000):
        rows = slice(start, start + 20_000)
        lowest_highest = (upward[rows] @ upward).multiply(upward[rows])
        counts[rows] += lowest_highest.sum(1) + (downward[rows] @ upward).multiply(upward[rows]).sum(1)
        counts += lowest_highest.sum(0)
    return counts[np.argsort(order)]
