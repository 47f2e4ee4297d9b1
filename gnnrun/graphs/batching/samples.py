"""The contract for many small graphs: the graphs of a collection, the windows of a recording, or WiFi scans."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import torch

from gnnrun.data.graph import Graph
from gnnrun.data.records import Labels, Parts

MOST_FOR_CONTENT_KEY = 1000


class Drawing(NamedTuple):
    """A graph that was built from sensor data, and is worth looking at."""

    graph: Graph | None
    """None stands for the graph of the first sample."""
    names: list[str]
    positions: np.ndarray | None = None


class Samples(ABC):
    """What a preprocessor makes of a record. Samples are numbered from 0, and any of them can form a batch."""

    ids: np.ndarray
    labels: Labels | None
    feature_names: list[str]
    notes: list[str]
    file_order: np.ndarray | None = None
    """The samples as the user's file lists them."""
    num_encodings = 0
    """How many of the last features a transform has added."""

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def own_feature_names(self) -> list[str]:
        return self.feature_names[: len(self.feature_names) - self.num_encodings]

    @abstractmethod
    def batch(self, samples: np.ndarray) -> Graph:
        """These samples as one graph, on the CPU."""

    @abstractmethod
    def node_names(self, sample: int) -> list[str]: ...

    @abstractmethod
    def headline(self) -> str:
        """How many samples there are, and of what size."""

    @abstractmethod
    def graph_to_describe(self) -> Graph:
        """The one whose degrees and components `gnnrun check` shows."""

    @abstractmethod
    def contents(self, parts: Parts) -> dict[str, np.ndarray]:
        """For each part, hashes of what it holds, whatever that is called."""

    def plain_features(self, samples: np.ndarray) -> np.ndarray:
        """[samples, columns], for a model that knows no graph. Here, the sum and the mean of the node features."""
        graph = self.batch(samples)
        assert graph.batch is not None
        sums = _sums_by_graph(graph.x, graph.batch, len(samples))
        means = sums / torch.bincount(graph.batch)[:, None]
        return torch.cat([sums, means], 1).numpy()

    def content_key(self, samples: np.ndarray) -> float:
        """A number that follows from what these samples hold, and not from their names."""
        return float(self.plain_features(samples[:MOST_FOR_CONTENT_KEY]).mean(dtype=np.float64))

    def drawing(self) -> Drawing | None:
        return None

    def sentence(self, sample: int, outcome: str, ranked_nodes: list[int], top: int) -> str:
        """An explanation in words, where words can say it. It names `top` nodes, and the most important come first."""
        return ""

    def reestimated(self, share: float) -> Callable[[Graph], Graph] | None:
        """If the graph was estimated from data: a function that swaps in the estimate from a share of that data."""
        return None


def _sums_by_graph(x: torch.Tensor, batch: torch.Tensor, num_graphs: int) -> torch.Tensor:
    sums = torch.zeros(num_graphs, x.shape[1])
    if not x.is_sparse:
        return sums.index_add(0, batch, x)
    x = x.coalesce()
    node, column = x.indices()
    return sums.index_put_((batch[node], column), x.values(), accumulate=True)
