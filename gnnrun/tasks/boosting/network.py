"""The nodes or the edges of one network, as rows for boosting."""

import functools
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from gnnrun.data.features.blocks import as_matrix
from gnnrun.data.graph import Graph
from gnnrun.data.records import PARTS
from gnnrun.tasks.boosting.labels import LabelRival
from gnnrun.tasks.boosting.matrices import content_of, edge_content
from gnnrun.tasks.boosting.narrowing import fit_with_labels, fit_without_labels
from gnnrun.tasks.boosting.neighbours import FeatureLayout, neighbour_columns
from gnnrun.tasks.objectives.supervision import Supervision
from gnnrun.tasks.predictors.edge import EdgeData
from gnnrun.tasks.splitting import pair_keys

MOST_MEANS = 256
MOST_MEANS_AT_AN_END = 64


class Seen(NamedTuple):
    """The graph that a part may see."""

    graph: Graph
    nodes: np.ndarray | None
    """Which of the network's nodes it has, in order. None for all of them."""

    def places_of(self, nodes: np.ndarray) -> np.ndarray:
        return nodes if self.nodes is None else np.searchsorted(self.nodes, nodes)


class NodeTable:
    """The columns of all nodes of one graph. Those that need its edges are made when they are first asked for."""

    def __init__(self, graph: Graph, own: np.ndarray, layout: FeatureLayout, most_means: int) -> None:
        self._graph = graph
        self._own = own
        self._layout = layout
        self._most_means = most_means

    def at(self, nodes: np.ndarray, with_graph: bool) -> np.ndarray:
        return np.hstack([self._own[nodes], self._of_graph[nodes]]) if with_graph else self._own[nodes]

    @functools.cached_property
    def _of_graph(self) -> np.ndarray:
        derived = self._layout.derived_of(self._graph)
        means = neighbour_columns(self._graph, np.hstack([self._own, derived]), self._most_means)
        return np.hstack([derived, means])


class NodeRival(LabelRival):
    def __init__(
        self, seen: Mapping[str, Seen], layout: FeatureLayout, supervision: Supervision, is_asked_for: bool
    ) -> None:
        super().__init__(supervision, is_asked_for)
        self.seen = seen
        self.layout = layout
        self.has_features = layout.has_own(seen["test"].graph)
        self.has_edges = seen["test"].graph.num_edges > 0

    def content(self, with_graph: bool) -> object:
        graphs = dict.fromkeys(self.seen[part].graph for part in PARTS)
        return [_content(graph, self.layout, with_graph) for graph in graphs]

    def columns(self) -> "NodeColumns":
        return NodeColumns(self.seen, self.layout, self.supervision)


class NodeColumns:
    def __init__(self, seen: Mapping[str, Seen], layout: FeatureLayout, supervision: Supervision) -> None:
        parts = supervision.parts
        in_training = seen["train"]
        narrowing = fit_with_labels(layout.own_of(in_training.graph), in_training.places_of(parts.train), supervision)
        tables: dict[Graph, NodeTable] = {}  # Parts may share a graph.
        for graph, nodes in (seen[part] for part in PARTS):
            if graph not in tables:
                own = narrowing(layout.own_of(graph), Seen(graph, nodes).places_of(parts.train))
                tables[graph] = NodeTable(graph, own, layout, MOST_MEANS)
        self._tables = {part: tables[seen[part].graph] for part in PARTS}
        self._nodes = {part: seen[part].places_of(parts[part]) for part in PARTS}

    def at(self, part: str, rows: np.ndarray, with_graph: bool) -> np.ndarray:
        return self._tables[part].at(self._nodes[part][rows], with_graph)


class EdgeRival(LabelRival):
    def __init__(self, data: EdgeData, layout: FeatureLayout, supervision: Supervision, is_asked_for: bool) -> None:
        super().__init__(supervision, is_asked_for)
        self.data = data
        self.layout = layout
        self.has_features = layout.has_own(data.nodes.graph) or data.edges.features.shape[1] > 0
        self.has_edges = data.nodes.graph.num_edges > 0

    def content(self, with_graph: bool) -> object:
        rows = self.data.rows
        of_rows = [rows.index, rows.directed, content_of(as_matrix(self.data.edges.features))]
        return [of_rows, _content(self.data.nodes.graph, self.layout, with_graph)]

    def columns(self) -> "EdgeColumns":
        return EdgeColumns(self.data, self.layout, self.supervision)

    def test_groups(self, most: int) -> np.ndarray:
        """The rows between two nodes stay together, as they do in the split."""
        pairs = pair_keys(self.data.rows.index[:, self.supervision.parts.test], self.data.nodes.graph.num_nodes)
        return np.unique(pairs, return_inverse=True)[1] % most


class EdgeColumns:
    """An edge's own features, the columns of both its ends, and how far apart those are."""

    def __init__(self, data: EdgeData, layout: FeatureLayout, supervision: Supervision) -> None:
        self._parts = supervision.parts
        self._links = data.rows
        train = self._parts.train
        of_edges = as_matrix(data.edges.features)
        self._of_edges = fit_with_labels(of_edges, train, supervision)(of_edges, train)
        graph = data.nodes.graph
        of_nodes = layout.own_of(graph)
        narrowing = fit_without_labels(of_nodes, np.unique(self._links.index[:, train]))
        self._nodes = NodeTable(graph, narrowing(of_nodes), layout, MOST_MEANS_AT_AN_END)

    def at(self, part: str, rows: np.ndarray, with_graph: bool) -> np.ndarray:
        edges = self._parts[part][rows]
        source, target = (self._nodes.at(ends, with_graph) for ends in self._links.index[:, edges])
        if not self._links.directed:
            source, target = np.minimum(source, target), np.maximum(source, target)
        return np.hstack([self._of_edges[edges], source, target, target - source])


def _content(graph: Graph, layout: FeatureLayout, with_graph: bool) -> object:
    own = content_of(layout.own_of(graph))
    return [own, layout.derived_of(graph), edge_content(graph)] if with_graph else own
