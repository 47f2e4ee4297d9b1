"""Keeping one run's graph for the next, so that a sweep over models or depths builds it once."""

from dataclasses import asdict, replace
from typing import Any

import torch
from torch import Tensor

from gnnrun.data.records import Network
from gnnrun.graphs.preprocessors.network import NetworkPreprocessor
from gnnrun.tasks.predictors.network import NetworkData

SMALL_GRAPH = 5 * 10**6
"""In features and edges. A larger one is kept without its operators, which the next model may have no use for."""


class LastGraph:
    """It belongs to one record. The graph serves again only if all that was fitted for it is the same."""

    def __init__(self) -> None:
        self._made_from: Any = None
        self._data: NetworkData | None = None

    def __reduce__(self) -> tuple[type, tuple[()]]:
        return LastGraph, ()  # A worker builds its own.

    def forget(self) -> None:
        self._data = None

    def data_of(self, network: Network, preprocessor: NetworkPreprocessor, device: torch.device) -> NetworkData:
        """As `NetworkData.of`."""
        builder = preprocessor.builder
        made_from = [type(builder), vars(builder), preprocessor.pipeline.key, device, asdict(preprocessor.state)]
        if self._data is None or self._data.network is not network or not _are_equal(made_from, self._made_from):
            self.forget()  # Frees the old graph before the new one is built.
            self._data = NetworkData.of(network, preprocessor, device)
            self._made_from = made_from
        graph = self._data.graph
        if graph.x.numel() + graph.num_edges <= SMALL_GRAPH:
            return self._data
        return replace(self._data, graph=graph.with_edges(undirected=graph.undirected).with_features(graph.x))


def _are_equal(one: Any, other: Any) -> bool:
    """For tensors and plain values, in any containers."""
    if type(one) is not type(other):
        return False
    if isinstance(one, Tensor):
        return torch.equal(one, other)
    if isinstance(one, dict):
        return _are_equal(list(one.items()), list(other.items()))
    if isinstance(one, list | tuple):
        return len(one) == len(other) and all(map(_are_equal, one, other))
    return bool(one == other)
