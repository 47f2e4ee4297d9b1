"""`graph=markov`: a graph of the levels that one meter moves between."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.records import Links
from gnnrun.errors import InputError
from gnnrun.graphs.builders.builder import Builder, Structure
from gnnrun.graphs.builders.nodes import Readings
from gnnrun.graphs.edges import SavedLinks
from gnnrun.options import Count

MOST_CLUSTERED = 50_000


@dataclass(frozen=True, kw_only=True)
class Markov(Builder[Readings]):
    """Nodes are k-means clusters of the meter's level, and edges the chances of going from one to another."""

    states: Count = 8

    takes = (Readings,)

    def links(self, nodes: Readings) -> Links:
        return _transitions(nodes, self._borders(nodes))

    def fit(self, nodes: Readings, names: list[str]) -> Structure:
        borders = self._borders(nodes)
        return Structure(
            names=[f"level {number + 1}" for number in range(len(borders) + 1)],
            links=SavedLinks.of(_transitions(nodes, borders)),
            borders=torch.from_numpy(borders).float(),
        )

    def signals(self, windows: Tensor, structure: Structure) -> Tensor:
        """At each step, the node of the current level gets 1, the level and its change. The others get zeros."""
        assert structure.borders is not None
        level = windows.flatten(1)  # [batch, steps]
        change = level.diff(prepend=level[:, :1])
        readings = torch.stack([torch.ones_like(level), level, change], 2)
        state = torch.bucketize(level, structure.borders)
        signals = readings.new_zeros(len(level), len(structure.names), *readings.shape[1:])
        return signals.scatter_(1, state[:, None, :, None].expand_as(readings[:, None]), readings[:, None])

    def channel_names(self, channels: tuple[str, ...]) -> tuple[str, ...]:
        return ("at this level", "level", "change")

    def _borders(self, nodes: Readings) -> np.ndarray:
        from sklearn.cluster import KMeans  # Slow to import, and most runs need none of scikit-learn.

        if nodes.values.shape[1:] != (1, 1):
            raise InputError(
                "graph=markov needs one column, the aggregate meter. Name the appliances with dataset.label=[A,B]."
            )
        level = nodes.values.ravel()
        num_states = min(self.states, len(np.unique(level)))
        sample = level[:: 1 + len(level) // MOST_CLUSTERED, None]
        centres = np.sort(KMeans(num_states, random_state=0).fit(sample).cluster_centers_.ravel())
        return (centres[1:] + centres[:-1]) / 2


def _transitions(nodes: Readings, borders: np.ndarray) -> Links:
    state = np.digitize(nodes.values.ravel(), borders)
    counts = np.zeros((len(borders) + 1, len(borders) + 1))
    np.add.at(counts, (state[:-1][nodes.follows], state[1:][nodes.follows]), 1)
    chance = counts / counts.sum(1, keepdims=True).clip(1)
    return Links(np.stack(chance.nonzero()), directed=True, weight=chance[chance.nonzero()])
