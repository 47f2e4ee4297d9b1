"""From a network record to the graph that a model reads."""

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.data.records import Fitted, Links, Network
from gnnrun.errors import InputError
from gnnrun.graphs.builders import Builder
from gnnrun.graphs.structural import structural_features


class NetworkGraphs:
    """Makes graphs of a network, or of the part of it that a stage of training may see.

    Built edges and structural features come from the visible part alone.
    """

    def __init__(self, network: Network, builder: Builder, fitted: Fitted | None = None) -> None:
        self.network, self.builder = network, builder
        self.fitted = fitted or {}

    def fit(self, rows: np.ndarray, nodes: np.ndarray | None = None, links: Links | None = None) -> None:
        """Fit feature scaling on the nodes `rows`, of the graph on `nodes` and `links`."""
        if self.network.features is not None:
            self.fitted = self.network.features.fit(rows)
            return
        count = len(self.network if nodes is None else nodes)
        features = structural_features(self.builder.links(None, self._visible(nodes, links)), count)
        self.fitted = features.fit(rows if nodes is None else np.searchsorted(nodes, rows)) | {"structural": True}

    def build(self, nodes: np.ndarray | None = None, links: Links | None = None) -> Graph:
        """The graph on `nodes`, which are sorted, with `links` in place of the network's own."""
        network, given = self.network, self._visible(nodes, links)
        if self.fitted.get("structural"):
            built = self.builder.links(None, given)
            x = structural_features(built, len(network if nodes is None else nodes)).transform(self.fitted)
        elif network.features is None:
            raise InputError("The model was trained on node features, and this data has none.")
        else:
            x = network.features.transform(self.fitted)
            x = x if nodes is None else x[nodes]
            built = self.builder.links(x.numpy(), given)
        return graph_of(x, built)

    def notes(self) -> list[str]:
        if self.fitted.get("structural"):
            return ["The nodes have no features, so structural ones are used: degrees, clustering and PageRank."]
        assert self.network.features is not None
        return self.network.features.notes(self.fitted)

    def _visible(self, nodes: np.ndarray | None, links: Links | None) -> Links | None:
        links = self.network.links if links is None else links
        return links if nodes is None or links is None else links.among(nodes, len(self.network))


def graph_of(x: Tensor, links: Links) -> Graph:
    """An undirected link becomes two edges, and a self-loop one."""
    mirrored = np.flatnonzero(links.index[0] != links.index[1]) if not links.directed else np.empty(0, dtype=int)

    def per_edge(values: np.ndarray | None, dtype: torch.dtype) -> Tensor | None:
        return None if values is None else torch.from_numpy(np.concatenate([values, values[mirrored]])).to(dtype)

    return Graph(
        x=x,
        edge_index=torch.from_numpy(np.concatenate([links.index, links.index[::-1, mirrored]], axis=1)),
        edge_weight=per_edge(links.weight, torch.float32),
        edge_attr=per_edge(links.attr, torch.float32),
        edge_type=per_edge(links.type, torch.long),
    )
