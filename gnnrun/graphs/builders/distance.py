"""`graph=knn` and `graph=radius`: edges between points that are near each other."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np
from scipy import sparse

from gnnrun.data.arrays import merge_links
from gnnrun.data.records import Links
from gnnrun.errors import InputError
from gnnrun.graphs.builders.builder import Builder, no_links
from gnnrun.graphs.builders.nodes import Points
from gnnrun.options import Count, Positive
from gnnrun.system.cores import usable_threads
from gnnrun.system.memory import require_memory

Metric = Literal["euclidean", "cosine", "manhattan"]
Coordinates: TypeAlias = np.ndarray | sparse.csr_array
BYTES_PER_EDGE = 120
POINTS_IN_A_CHUNK = 256
"""As many as scikit-learn compares at a time."""
CHUNKS_PER_THREAD = 5
"""With more than four for each thread, it shares out the queries."""


@dataclass(frozen=True, kw_only=True)
class Nearest(Builder[Points]):
    """Each node hears from its `k` nearest others and, unless `directed`, they hear from it."""

    k: Count = 10
    metric: Metric = "euclidean"
    directed: bool = True

    takes = (Points,)

    def links(self, nodes: Points) -> Links:
        num_nodes = _coordinates_of(nodes).shape[0]
        # One graph of a collection may be too small for k neighbours, and then has fewer.
        if self.k >= num_nodes and nodes.graph_sizes is None:
            raise InputError(f"graph.k={self.k} needs more than {self.k} nodes, and there are {num_nodes}. Lower it.")
        return _in_each_graph(nodes, self._join)

    def _join(self, coordinates: Coordinates) -> Links:
        num_nodes = coordinates.shape[0]
        k = min(self.k, num_nodes - 1)
        require_memory(BYTES_PER_EDGE * num_nodes * k, f"A graph with graph.k={k}", "Lower graph.k.")
        search = _search(coordinates, self.metric)
        with _threads_for_a_scan(num_nodes):
            sources = search.kneighbors(n_neighbors=k, return_distance=False)
        index = np.stack([sources.ravel(), np.arange(num_nodes).repeat(k)])
        return merge_links(Links(index, self.directed), num_nodes)[0]


@dataclass(frozen=True, kw_only=True)
class Radius(Builder[Points]):
    """Joins every pair of nodes at most `radius` apart."""

    radius: Positive = 1.0
    metric: Metric = "euclidean"

    takes = (Points,)

    def links(self, nodes: Points) -> Links:
        return _in_each_graph(nodes, self._join)

    def _join(self, coordinates: Coordinates) -> Links:
        num_nodes = coordinates.shape[0]
        search = _search(coordinates, self.metric)
        # Too large a radius joins all pairs, so the degree is estimated first.
        sample = coordinates[:: max(1, num_nodes // 100)]
        degree = search.radius_neighbors_graph(sample, self.radius).nnz / sample.shape[0]
        what = f"graph.radius={self.radius}, with about {degree:,.0f} neighbours a node,"
        require_memory(BYTES_PER_EDGE * num_nodes * degree, what, "Lower it, or use graph=knn.")

        pairs = search.radius_neighbors_graph(radius=self.radius).tocoo()
        index = np.stack([pairs.row, pairs.col]).astype(np.int64)
        return merge_links(Links(index), num_nodes)[0]


def _in_each_graph(nodes: Points, join: Callable[[Coordinates], Links]) -> Links:
    coordinates = _coordinates_of(nodes)
    if nodes.graph_sizes is None:
        return join(coordinates)
    starts = nodes.graph_sizes.cumsum() - nodes.graph_sizes
    of_graphs = [
        join(coordinates[start : start + size]) if size > 1 else no_links()
        for start, size in zip(starts, nodes.graph_sizes, strict=True)
    ]
    index = np.concatenate([start + links.index for start, links in zip(starts, of_graphs, strict=True)], axis=1)
    return Links(index, directed=any(links.directed for links in of_graphs))


def _coordinates_of(nodes: Points) -> Coordinates:
    if nodes.coordinates is None:
        raise InputError("graph=knn and graph=radius need node features, and this data has none. Use graph=given.")
    return nodes.coordinates


def _search(coordinates: Coordinates, metric: Metric) -> Any:
    from sklearn.neighbors import NearestNeighbors  # Slow to import, and most runs need none of scikit-learn.

    algorithm = "auto" if coordinates.shape[1] <= 8 else "brute"  # Trees are slower than a scan in more dimensions.
    return NearestNeighbors(metric=metric, algorithm=algorithm).fit(coordinates)


def _threads_for_a_scan(num_points: int) -> AbstractContextManager[Any]:
    """As many as find the same neighbours as one does, whatever torch is set to.

    With few points for each thread, scikit-learn shares out the candidates and not the queries. Which of two equally
    near points it takes would then depend on the machine.
    """
    from threadpoolctl import threadpool_limits  # It comes with scikit-learn, which a served model may lack.

    if num_points <= POINTS_IN_A_CHUNK:  # Setting a limit would take longer than the search.
        return nullcontext()
    num_threads = max(1, num_points // (CHUNKS_PER_THREAD * POINTS_IN_A_CHUNK))
    if num_threads > 1:
        num_threads = min(num_threads, usable_threads())
    return threadpool_limits(num_threads, user_api="openmp")
