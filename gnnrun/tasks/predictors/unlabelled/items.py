"""What is embedded without labels: the nodes of a network, or the graphs of a collection."""

from abc import ABC, abstractmethod

import numpy as np
import torch

from gnnrun.data.graph import Graph
from gnnrun.data.records import Collection, Labels, Network, Record
from gnnrun.errors import InputError
from gnnrun.graphs.batching.order import spread_sample
from gnnrun.graphs.preprocessors.network import NetworkPreprocessor
from gnnrun.graphs.preprocessors.visible import EVERYTHING, Visible
from gnnrun.graphs.statistics import describe_graph
from gnnrun.models.model import Model, Output
from gnnrun.tasks.advice import wrong_kind
from gnnrun.tasks.items import graph_sizes
from gnnrun.tasks.predictors.network import NetworkData
from gnnrun.tasks.predictors.samples.predictor import in_chunks

MOST_PLAIN_CELLS = 2e8


class Embeddable(ABC):
    ids: np.ndarray
    labels: Labels | None
    file_order: np.ndarray | None
    notes: list[str]
    example: Graph
    """The whole network, or one batch."""

    @abstractmethod
    def apply(self, model: Model) -> Output:
        """To every item."""

    @abstractmethod
    def plain_features(self) -> np.ndarray | None:
        """A row for each item, for a model that knows no graph, unless that would be too large."""

    @abstractmethod
    def content_key(self, items: np.ndarray) -> float: ...

    @abstractmethod
    def headline(self) -> str: ...

    @abstractmethod
    def describe(self) -> dict[str, str]: ...


class EmbeddableNodes(Embeddable):
    def __init__(
        self, network: Network, preprocessor: NetworkPreprocessor, device: torch.device, visible: Visible = EVERYTHING
    ) -> None:
        self.nodes = NetworkData.of(network, preprocessor, device, visible)
        if self.nodes.graph.num_nodes > len(network):
            raise InputError(
                "This transform adds nodes, and a task without labels learns from every node and edge of a network, "
                "so it would learn from those too. Use another transform."
            )
        self.ids = network.ids
        self.labels = network.labels
        self.file_order = network.file_order
        self.notes = preprocessor.notes(network)
        self.example = self.nodes.graph

    def apply(self, model: Model) -> Output:
        return model(self.nodes.graph)

    def plain_features(self) -> np.ndarray | None:
        x = self.nodes.graph.x
        return x.to_dense().cpu().numpy() if x.numel() < MOST_PLAIN_CELLS else None

    def content_key(self, items: np.ndarray) -> float:
        return self.nodes.content_key(items)

    def headline(self) -> str:
        return graph_sizes(self.nodes.graph)

    def describe(self) -> dict[str, str]:
        return describe_graph(self.nodes.graph)


class EmbeddableGraphs(Embeddable):
    def __init__(
        self, collection: Collection, preprocessor: NetworkPreprocessor, batch_size: int, device: torch.device
    ) -> None:
        self.samples = preprocessor.transform_collection(collection)
        self.ids = collection.ids
        self.labels = collection.labels
        self.file_order = collection.file_order
        self.notes = self.samples.notes
        self._batch_size = batch_size
        self._device = device
        self._all = np.arange(len(collection))
        self.example = self.samples.batch(spread_sample(self._all, 2 * batch_size)).to(device)

    def apply(self, model: Model) -> Output:
        return in_chunks(model, self.samples, self._all, self._batch_size, self._device)

    def plain_features(self) -> np.ndarray:
        return self.samples.plain_features(self._all)

    def content_key(self, items: np.ndarray) -> float:
        return self.samples.content_key(items)

    def headline(self) -> str:
        return self.samples.headline()

    def describe(self) -> dict[str, str]:
        return {"samples": self.headline(), **describe_graph(self.samples.union)}


def as_network_or_collection(record: Record) -> Network | Collection:
    if not isinstance(record, Network | Collection):
        raise wrong_kind("Tasks without labels take a network or a collection of graphs", record)
    return record


def embeddable(record: Record, preprocessor: NetworkPreprocessor, batch_size: int, device: torch.device) -> Embeddable:
    record = as_network_or_collection(record)
    if isinstance(record, Network):
        return EmbeddableNodes(record, preprocessor, device)
    return EmbeddableGraphs(record, preprocessor, batch_size, device)
