"""From a network record to the graph that a model reads."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.data.label_copies import note_on_copies
from gnnrun.data.records import Features, Fitted, Links, Network
from gnnrun.errors import InputError, counted
from gnnrun.graphs.builders.builder import Builder, Given, GraphChoice, NoEdges
from gnnrun.graphs.transforms.structural import structural_features
from gnnrun.system.memory import require_memory


class NetworkGraphs:
    """Makes graphs of a network, or of the part of it that a stage of training may see: the sorted `nodes`, and the
    rows `links` of its links. Built edges and structural features come from that part alone.

    With `sizes` the network is a collection, and edges are built within each of its graphs.
    """

    def __init__(
        self, network: Network, builder: GraphChoice, fitted: Fitted | None = None, sizes: np.ndarray | None = None
    ) -> None:
        if not isinstance(builder, Builder):
            raise InputError("That graph= is for sensor data or ratings. Here, choose from: given, knn, radius, none.")
        self.network, self.builder, self.sizes = network, builder, sizes
        self.fitted = fitted or {}

    def fit(
        self,
        rows: np.ndarray,
        nodes: np.ndarray | None = None,
        links: np.ndarray | None = None,
        trained_edge_rows: np.ndarray | None = None,
        label_copies: Sequence[str] = (),
    ) -> None:
        """Fit scales and vocabularies on the nodes `rows`, and on `trained_edge_rows` or else those of the visible
        links. The features `label_copies` are left out."""
        network = self.network
        self.fitted = {
            "node_types": list(network.node_type_names),
            "relations": list(network.links.type_names) if network.links else [],
        }
        if network.edge_features is not None and network.links is not None:
            visible = np.arange(len(network.links)) if links is None else links
            visible = visible if nodes is None else visible[np.isin(network.links.index[:, visible], nodes).all(0)]
            edge_rows = self.edge_rows_of(visible) if trained_edge_rows is None else trained_edge_rows
            self.fitted["edges"] = network.edge_features.fit(edge_rows)
        if label_copies:
            self.fitted["copies"] = list(label_copies)
        if network.features is not None:
            self.fitted["nodes"] = network.features.without(list(label_copies)).fit(rows)
        if network.features is None or not self.fitted["nodes"].names:
            features = self._structural(nodes, self._links(None, nodes, links))
            self.fitted |= {
                "nodes": features.fit(rows if nodes is None else np.searchsorted(nodes, rows)),
                "structural": True,
            }

    def build(self, nodes: np.ndarray | None = None, links: np.ndarray | None = None) -> Graph:
        network, visible = self.network, slice(None) if nodes is None else nodes
        if self.fitted.get("structural"):
            built = self._links(None, nodes, links)
            x = self._structural(nodes, built).transform(self.fitted["nodes"])
        elif network.features is None:
            raise InputError("The model was trained on node features, and this data has none.")
        else:
            x = network.features.transform(self.fitted["nodes"])
            x = x if nodes is None else x.index_select(0, torch.from_numpy(nodes))
            built = self._links(x, nodes, links)
        graph = graph_of(x, built)
        if network.pos is not None:  # Centred in float64: map coordinates are too large for float32.
            graph = replace(graph, pos=torch.from_numpy(network.pos[visible] - network.pos.mean(0).round(-3)).float())
        if network.node_type is not None:
            codes = _as_trained(
                network.node_type[visible], network.node_type_names, self.fitted["node_types"], "node type"
            )
            graph = replace(graph, node_type=torch.from_numpy(codes), num_node_types=len(self.fitted["node_types"]))
        return graph

    @property
    def feature_names(self) -> list[str]:
        return self.fitted["nodes"].names

    def notes(self) -> list[str]:
        network, notes = self.network, note_on_copies(self.fitted.get("copies", []))
        if network.links is not None and len(network.links) and not isinstance(self.builder, Given):
            notes.append(f"Messages do not pass over the data's own {counted(len(network.links), 'edge')}: see graph=.")
        if self.fitted.get("structural"):
            notes.append("The nodes have no features, so structural ones are used: degrees, clustering and PageRank.")
        elif network.features is not None:
            notes += network.features.notes(self.fitted["nodes"])
        return notes + (
            network.edge_features.notes(self.fitted["edges"])
            if network.edge_features and "edges" in self.fitted
            else []
        )

    def edge_rows_of(self, links: np.ndarray) -> np.ndarray:
        """The rows of the edge table that were merged into these links."""
        rows = self.network.edge_rows
        return links if rows is None else np.flatnonzero(np.isin(rows.merged, links))

    def given_links(self) -> Links | None:
        """All of the network's links, with features and types as they were fitted. A link that several rows gave has
        the mean of their features."""
        links, rows = self.network.links, self.network.edge_rows
        if links is None:
            return None
        attr = self._edge_attr()
        if attr is not None and rows is not None:
            share = 1 / np.bincount(rows.merged)[rows.merged]
            mean = sparse.csr_array((share, (rows.merged, np.arange(len(share)))), shape=(len(links), len(share)))
            attr = (mean @ attr).astype(np.float32)
        return self._as_fitted(links, attr)

    def given_edge_rows(self) -> Links | None:
        """The same before the rows for one link were merged."""
        rows = self.network.edge_rows
        return self.given_links() if rows is None else self._as_fitted(rows.links, self._edge_attr())

    def _edge_attr(self) -> np.ndarray | None:
        features = self.network.edge_features
        return features.transform(self.fitted["edges"]).numpy() if features and "edges" in self.fitted else None

    def _as_fitted(self, links: Links, attr: np.ndarray | None) -> Links:
        if attr is not None:
            links = replace(links, attr=attr)
        if self.fitted.get("without_weights"):
            links = replace(links, weight=None)
        if links.type is not None:
            codes = _as_trained(links.type, links.type_names, self.fitted["relations"], "edge type")
            links = replace(links, type=codes, type_names=tuple(self.fitted["relations"]))
        return links

    def _structural(self, nodes: np.ndarray | None, links: Links) -> Features:
        return structural_features(links, len(self.network if nodes is None else nodes))

    def _links(self, x: Tensor | None, nodes: np.ndarray | None, links: np.ndarray | None) -> Links:
        given = self.given_links()
        given = given if given is None or links is None else given.take(links)
        given = given if given is None or nodes is None else given.among(nodes, len(self.network))
        if isinstance(self.builder, Given | NoEdges):
            return self.builder.links(None, given)
        points = self.network.pos if self.network.pos is None or nodes is None else self.network.pos[nodes]
        if points is None and x is not None:
            require_memory(8 * x.numel(), "Measuring distances between these features", "Use graph=given.")
            points = x.to_dense().numpy()
        if self.sizes is None or points is None:
            return self.builder.links(points, given)
        return self.builder.links_within(points, self.sizes)


def graph_of(x: Tensor, links: Links) -> Graph:
    """An undirected link becomes two edges, and a self-loop one. A directed link with a type gains an inverse, which
    is a relation of its own."""
    inverse = links.directed and links.type is not None
    mirrored = np.flatnonzero(inverse | (~np.bool_(links.directed) & (links.index[0] != links.index[1])))

    def per_edge(values: np.ndarray | None, dtype: torch.dtype, shift: int = 0) -> Tensor | None:
        return (
            None if values is None else torch.from_numpy(np.concatenate([values, values[mirrored] + shift])).to(dtype)
        )

    return Graph(
        x=x,
        edge_index=torch.from_numpy(np.concatenate([links.index, links.index[::-1, mirrored]], axis=1)),
        edge_weight=per_edge(links.weight, torch.float32),
        edge_attr=per_edge(links.attr, torch.float32),
        edge_type=per_edge(links.type, torch.long, len(links.type_names) * inverse),
        num_relations=len(links.type_names) * (1 + inverse),
        undirected=not links.directed,
    )


def _as_trained(codes: np.ndarray, names: tuple[str, ...], trained: list[str], what: str) -> np.ndarray:
    position = {name: index for index, name in enumerate(trained)}
    if unknown := [name for name in names if name not in position]:
        raise InputError(f"The {what} {unknown[0]!r} was not in the training data. Leave it out, or train again.")
    return np.array([position[name] for name in names], dtype=np.int64)[codes]
