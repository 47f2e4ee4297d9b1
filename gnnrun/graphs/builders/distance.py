"""Edges between points that are near each other."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from gnnrun.data.arrays import merge_links
from gnnrun.data.records import Links
from gnnrun.errors import InputError
from gnnrun.graphs.builders.builder import Builder, NoEdges
from gnnrun.options import Count, Positive
from gnnrun.system.memory import require_memory

Metric = Literal["euclidean", "cosine", "manhattan"]
BYTES_PER_EDGE = 120


@dataclass(kw_only=True)
class Nearest(Builder):
    """Each node hears from its `k` nearest others, and, unless `directed`, they hear from it."""

    k: Count = 10
    metric: Metric = "euclidean"
    directed: bool = True

    def links(self, points: np.ndarray | None, given: Links | None) -> Links:
        search, nodes = _search(points, self.metric)
        if self.k >= nodes:
            raise InputError(f"graph.k={self.k} needs more than {self.k} nodes, and there are {nodes}. Lower it.")
        require_memory(BYTES_PER_EDGE * nodes * self.k, f"A graph with graph.k={self.k}", "Lower graph.k.")
        sources = search.kneighbors(n_neighbors=self.k, return_distance=False)
        index = np.stack([sources.ravel(), np.arange(nodes).repeat(self.k)])
        return merge_links(Links(index, self.directed), nodes)[0]

    def for_size(self, nodes: int) -> Builder:
        """A graph of a collection may be too small for `k` neighbours."""
        return replace(self, k=min(self.k, nodes - 1)) if nodes > 1 else NoEdges()


@dataclass(kw_only=True)
class Radius(Builder):
    """Joins every pair of nodes at most `radius` apart."""

    radius: Positive = 1.0
    metric: Metric = "euclidean"

    def links(self, points: np.ndarray | None, given: Links | None) -> Links:
        search, nodes = _search(points, self.metric)
        assert points is not None
        sample = points[:: max(1, nodes // 100)]
        degree = search.radius_neighbors_graph(sample, self.radius).nnz / len(sample)
        what = f"graph.radius={self.radius}, with about {degree:,.0f} neighbours a node,"
        require_memory(BYTES_PER_EDGE * nodes * degree, what, "Lower it, or use graph=knn.")
        pairs = search.radius_neighbors_graph(radius=self.radius).tocoo()
        return merge_links(Links(np.stack([pairs.row, pairs.col]).astype(np.int64)), nodes)[0]


def _search(points: np.ndarray | None, metric: Metric) -> tuple[Any, int]:
    from sklearn.neighbors import NearestNeighbors  # Slow to import, and most runs need none of scikit-learn.

    if points is None:
        raise InputError("graph=knn and graph=radius need node features, and this data has none. Use graph=given.")
    algorithm = "auto" if points.shape[1] <= 8 else "brute"  # Trees are slower than a scan in more dimensions.
    return NearestNeighbors(metric=metric, algorithm=algorithm).fit(points), len(points)
