"""What a graph adds to a node's row: its degree, and one and two rounds of means over its neighbours.

Tang et al. 2023, "GADBench: Revisiting and Benchmarking Supervised Graph Anomaly Detection".
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from gnnrun.data.features.blocks import Matrix, as_matrix
from gnnrun.data.features.states import IdentityState
from gnnrun.data.graph import Graph
from gnnrun.graphs.preprocessors.network_state import NetworkState
from gnnrun.tasks.boosting.matrices import column_stack, dense

MOST_RELATIONS = 8
"""More are not told apart."""
MOST_DERIVED = 32
MOST_EDGE_FEATURES = 16


class FeatureLayout(NamedTuple):
    """Which columns of `graph.x` are the data's own. Structural features and encodings are derived from the edges."""

    own: slice
    derived: slice

    @classmethod
    def of(cls, state: NetworkState) -> "FeatureLayout":
        num_own = len(state.own_feature_names)
        if state.is_structural:
            return cls(slice(0, 0), slice(0, MOST_DERIVED))
        only_name_nodes = isinstance(state.features, IdentityState)
        return cls(slice(0, 0 if only_name_nodes else num_own), slice(num_own, num_own + MOST_DERIVED))

    def has_own(self, graph: Graph) -> bool:
        return self.own.stop > 0 or graph.pos is not None

    def own_of(self, graph: Graph) -> Matrix:
        """With the nodes' coordinates and types."""
        blocks = [as_matrix(graph.x)[:, self.own]]
        if graph.pos is not None:
            blocks.append(as_matrix(graph.pos))
        if graph.node_type is not None:
            blocks.append(as_matrix(graph.node_type)[:, None])
        return column_stack(blocks)

    def derived_of(self, graph: Graph) -> np.ndarray:
        return dense(as_matrix(graph.x)[:, self.derived])


def neighbour_columns(graph: Graph, x: np.ndarray, most: int) -> np.ndarray:
    """[nodes, columns], with at most `most` means, which are those of the first columns of `x`.

    Means are weighted by the edges' weights, and leave out a node's loop. Each relation has its own, and so do the two
    directions of a directed graph.
    """
    kinds = _adjacencies(graph)
    x = np.ascontiguousarray(x[:, : most // (2 * len(kinds))])
    # A film's actors have no actors, so the second round of a relation is over all that its neighbours hear.
    of_all_relations = _averaging(_adjacency(graph)) @ x if _has_relations(graph) else None

    blocks = []
    for adjacency in kinds:
        averaging = _averaging(adjacency)
        once = averaging @ x
        blocks += [once, averaging @ (once if of_all_relations is None else of_all_relations)]
        blocks.append(np.diff(adjacency.indptr)[:, None])
        if graph.edge_weight is not None:
            blocks.append(adjacency.sum(axis=1)[:, None])
    if graph.edge_attr is not None:
        blocks.append(_mean_edge_features(graph))
    return np.concatenate(blocks, axis=1, dtype=np.float32)


def averagings(graph: Graph) -> list[sparse.csr_array]:
    """For each kind of neighbour, the matrix whose product with the nodes' rows is their mean."""
    return [_averaging(adjacency) for adjacency in _adjacencies(graph)]


def _has_relations(graph: Graph) -> bool:
    return graph.edge_type is not None and 1 < graph.num_relations <= MOST_RELATIONS


def _adjacencies(graph: Graph) -> list[sparse.csr_array]:
    if _has_relations(graph):  # A directed relation has its inverse among them.
        return [_adjacency(graph, relation) for relation in range(graph.num_relations)]
    adjacency = _adjacency(graph)
    return [adjacency] if graph.undirected else [adjacency, adjacency.T.tocsr()]


def _adjacency(graph: Graph, relation: int | None = None) -> sparse.csr_array:
    """[target, source]"""
    source, target = as_matrix(graph.edge_index)
    weight = np.ones(len(source), dtype=np.float32) if graph.edge_weight is None else as_matrix(graph.edge_weight)
    keep = source != target
    if relation is not None and graph.edge_type is not None:
        keep &= as_matrix(graph.edge_type) == relation
    return sparse.csr_array((weight[keep], (target[keep], source[keep])), shape=(graph.num_nodes,) * 2)


def _averaging(adjacency: sparse.csr_array) -> sparse.csr_array:
    """A node without neighbours gets 0, and its degree tells that from a true 0."""
    totals = abs(adjacency).sum(axis=1)
    return sparse.diags_array(1 / np.where(totals > 0, totals, 1)) @ adjacency


def _mean_edge_features(graph: Graph) -> np.ndarray:
    assert graph.edge_attr is not None
    target = as_matrix(graph.edge_index[1])
    places = (target, np.arange(len(target)))
    incidence = sparse.csr_array((np.ones(len(target), dtype=np.float32), places), (graph.num_nodes, len(target)))
    return dense(_averaging(incidence) @ as_matrix(graph.edge_attr)[:, :MOST_EDGE_FEATURES])
