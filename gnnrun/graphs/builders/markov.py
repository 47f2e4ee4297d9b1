"""A graph of one meter's levels."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.records import Fitted, Links
from gnnrun.data.sensors import Series
from gnnrun.errors import InputError
from gnnrun.graphs.batching.shared import SharedGraph, save_links
from gnnrun.graphs.builders.sensors import SensorBuilder
from gnnrun.options import Count


@dataclass(kw_only=True)
class Markov(SensorBuilder):
    """Nodes are k-means clusters of one meter's level, and edges the chances of going from one to another. At each
    step, the node of the current level gets 1, the level, and the change in level; the others get zeros."""

    states: Count = 8

    def fit(self, series: Series, readings: np.ndarray, follows: np.ndarray) -> Fitted:
        from sklearn.cluster import KMeans  # Slow to import, and most runs need none of scikit-learn.

        if readings.shape[1:] != (1, 1):
            raise InputError(
                "graph=markov needs one column, the aggregate meter. Name the appliances with dataset.label=[A,B]."
            )
        level = readings.ravel()
        states = min(self.states, len(np.unique(level)))
        centres = np.sort(
            KMeans(states, random_state=0).fit(level[:: 1 + len(level) // 50_000, None]).cluster_centers_.ravel()
        )
        borders = (centres[1:] + centres[:-1]) / 2
        state, counts = np.digitize(level, borders), np.zeros((states, states))
        np.add.at(counts, (state[:-1][follows], state[1:][follows]), 1)
        chance = counts / counts.sum(1, keepdims=True).clip(1)
        links = Links(np.stack(chance.nonzero()), directed=True, weight=chance[chance.nonzero()])
        return {
            "links": save_links(links),
            "names": [f"level {number + 1}" for number in range(states)],
            "borders": torch.from_numpy(borders).float(),
        }

    def build(self, fitted: Fitted, steps: int, channels: int) -> SharedGraph:
        return super().build(fitted, steps, 3)

    def signals(self, windows: Tensor, fitted: Fitted) -> Tensor:
        level: Any = windows.flatten(1)
        readings = torch.stack([torch.ones_like(level), level, level.diff(prepend=level[:, :1])], 2)
        here = torch.bucketize(level, fitted["borders"])[:, None] == torch.arange(len(fitted["names"]))[:, None]
        return (here[..., None] * readings[:, None]).flatten(2)
