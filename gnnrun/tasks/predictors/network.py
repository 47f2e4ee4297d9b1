"""What the predictors on one network share."""

from dataclasses import dataclass

import numpy as np
import torch

from gnnrun.data.graph import Graph
from gnnrun.data.records import Links, Network, Record
from gnnrun.errors import InputError
from gnnrun.graphs.preprocessors.network import NetworkPreprocessor
from gnnrun.graphs.preprocessors.visible import EVERYTHING, Visible
from gnnrun.graphs.transforms.pipeline import node_names
from gnnrun.graphs.transforms.transform import ADDED
from gnnrun.tasks.advice import wrong_kind


@dataclass(frozen=True, eq=False)
class NetworkData:
    network: Network
    graph: Graph
    feature_names: list[str]
    is_structural: bool
    """Whether the features only follow from the edges."""
    unused_options: dict[str, str]
    own_feature_names: list[str]
    """Any further columns are encodings."""

    @classmethod
    def of(
        cls, network: Network, preprocessor: NetworkPreprocessor, device: torch.device, visible: Visible = EVERYTHING
    ) -> "NetworkData":
        graph = preprocessor.transform(network, visible).to(device)
        state = preprocessor.state
        return cls(
            network,
            graph,
            state.feature_names,
            state.is_structural,
            preprocessor.unused_options(network),
            state.own_feature_names,
        )

    @property
    def own_features(self) -> torch.Tensor | None:
        """Without the nodes and columns that a transform added."""
        if self.is_structural:
            return None
        x = self.graph.x
        if x.shape == (len(self.network), len(self.own_feature_names)):
            return x
        rows = x.narrow_copy(0, 0, len(self.network))
        return rows.narrow_copy(1, 0, len(self.own_feature_names))

    @property
    def node_names(self) -> np.ndarray:
        """One for each node of `graph`."""
        origin = np.arange(self.graph.num_nodes)
        origin[len(self.network) :] = ADDED
        return np.array(node_names(self.network.ids, origin), dtype=object)

    @property
    def among_real_nodes(self) -> Graph:
        """`graph`, without any nodes that a transform added."""
        if self.graph.num_nodes == len(self.network):
            return self.graph
        return self.graph.keep_nodes(torch.arange(len(self.network), device=self.graph.x.device))

    def of_real_nodes(self, rows: torch.Tensor) -> torch.Tensor:
        """`rows` has one for each node of `graph`. Those that a transform added are no items."""
        return rows[: len(self.network)]

    def content_key(self, nodes: np.ndarray) -> float:
        """The mean of these nodes' features and degrees, which no name affects."""
        graph = self.graph
        chosen = torch.from_numpy(nodes).to(graph.x.device)
        degree = torch.bincount(graph.edge_index[1], minlength=graph.num_nodes)
        total = graph.x.index_select(0, chosen).double().sum() + degree[chosen].sum()
        return total.item() / len(nodes)


def as_network(record: Record) -> Network:
    if not isinstance(record, Network):
        raise wrong_kind("This task needs one network", record)
    return record


def require_links(network: Network) -> Links:
    if network.links is None or not len(network.links):
        raise InputError("This task needs edges that come with the data. For your own files, give dataset.edges=FILE.")
    return network.links


def node_columns(network: Network) -> dict[str, np.ndarray]:
    """Where ids repeat between types, `id` is such as `user:1`, and its two halves follow."""
    if network.typed_ids is None:
        return {"id": network.ids}
    return {"id": network.ids, "node_type": network.type_of_nodes(), "node": network.typed_ids}


def pair_columns(network: Network, pairs: np.ndarray) -> dict[str, np.ndarray]:
    """The ids of both ends as the user's files have them, with their types where ids repeat between types."""
    source, target = network.ids[pairs]
    columns = {"id": source + "," + target, "source": source, "target": target}
    if network.typed_ids is not None:
        columns["source"], columns["target"] = network.typed_ids[pairs]
        columns["source_type"], columns["target_type"] = network.type_of_nodes()[pairs]
    return columns
