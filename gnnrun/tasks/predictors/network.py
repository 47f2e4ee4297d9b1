"""What the predictors on one network share."""

from dataclasses import dataclass

import numpy as np
import torch

from gnnrun.data.graph import Graph
from gnnrun.data.records import Links, Network, Record
from gnnrun.errors import InputError
from gnnrun.graphs.preprocessors.network import EVERYTHING, NetworkPreprocessor, Visible
from gnnrun.tasks.advice import wrong_kind


@dataclass(frozen=True, eq=False)
class NetworkData:
    network: Network
    graph: Graph
    feature_names: list[str]
    is_structural: bool
    """Whether the features only follow from the edges."""
    unused_options: dict[str, str]

    @classmethod
    def of(
        cls, network: Network, preprocessor: NetworkPreprocessor, device: torch.device, visible: Visible = EVERYTHING
    ) -> "NetworkData":
        graph = preprocessor.transform(network, visible).to(device)
        state = preprocessor.state
        return cls(network, graph, state.features.names, state.is_structural, preprocessor.unused_options(network))

    @property
    def own_features(self) -> torch.Tensor | None:
        return None if self.is_structural else self.graph.x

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
