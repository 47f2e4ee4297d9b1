"""Builders whose nodes are the sensors of a series. `links` sees training rows only."""

from dataclasses import dataclass, field

import numpy as np
import torch
from scipy.spatial.distance import cdist
from torch import Tensor

from gnnrun.data.arrays import merge_links
from gnnrun.data.graph import Sensors
from gnnrun.data.records import Fitted, Links
from gnnrun.data.sensors import Series
from gnnrun.errors import InputError, suggest
from gnnrun.graphs.batching.shared import SharedGraph, load_links, save_links, strongest
from gnnrun.graphs.builders.builder import Builder, GraphChoice
from gnnrun.options import Count, Positive, Unit


class SensorBuilder(GraphChoice):
    """`fit` gets the scaled training readings [time, sensors, channels] and which of them follow one another.
    `build` and `signals` turn what it fitted, and windows [batch, time, sensors, channels], into a batch."""

    def links(self, series: Series, readings: np.ndarray) -> Links:
        raise NotImplementedError

    def fit(self, series: Series, readings: np.ndarray, follows: np.ndarray) -> Fitted:
        return {"links": save_links(self.links(series, readings)), "names": list(series.sensors)}

    def build(self, fitted: Fitted, steps: int, channels: int) -> SharedGraph:
        nodes = len(fitted["names"])
        return SharedGraph(
            load_links(fitted["links"]),
            nodes,
            sensors=Sensors(torch.arange(nodes), nodes, steps, channels),
        )

    def signals(self, windows: Tensor, fitted: Fitted) -> Tensor:
        return windows.transpose(1, 2).flatten(2)


@dataclass
class FromRecord(SensorBuilder):
    """`graph=given` or `graph=none`."""

    builder: Builder

    def links(self, series: Series, readings: np.ndarray) -> Links:
        return self.builder.links(None, series.links)


@dataclass(kw_only=True)
class Proximity(SensorBuilder):
    """Each sensor's `k` nearest within `radius`, weighted by exp(−d²/2σ²), where σ is the median of those distances."""

    k: Count | None = 8
    radius: Positive | None = None

    def links(self, series: Series, readings: np.ndarray) -> Links:
        if series.distances is not None:
            return self.among(series.distances)
        if series.positions is None:
            raise InputError(
                "graph=proximity needs dataset.positions=FILE or dataset.distances=FILE. Without them, use "
                "graph=similarity."
            )
        return self.among(cdist(series.positions, series.positions))

    def among(self, distances: np.ndarray) -> Links:
        near = strongest(np.where(distances <= (self.radius or np.inf), 1 / (1 + distances), 0), self.k, None)
        kept = distances[near.index[0], near.index[1]]
        scale = np.median(kept[kept > 0]) if (kept > 0).any() else 1.0
        return Links(near.index, weight=np.exp(-((kept / scale) ** 2) / 2).clip(1e-6))


@dataclass(kw_only=True)
class Similarity(SensorBuilder):
    """The absolute correlation of two sensors; with several channels, its root mean square over all pairs of them."""

    k: Count | None = 4
    threshold: Unit | None = None

    def links(self, series: Series, readings: np.ndarray) -> Links:
        steps, sensors, channels = readings.shape
        flat = readings.reshape(steps, -1) - readings.reshape(steps, -1).mean(0)
        flat /= np.linalg.norm(flat, axis=0).clip(1e-12)
        correlation = np.sqrt(np.square(flat.T @ flat).reshape(sensors, channels, sensors, channels).mean((1, 3)))
        return strongest(correlation, self.k, self.threshold)


@dataclass(kw_only=True)
class Body(SensorBuilder):
    pairs: list[list[str]] = field(default_factory=list)

    def links(self, series: Series, readings: np.ndarray) -> Links:
        if any(len(pair) != 2 for pair in self.pairs):
            raise InputError("graph.pairs lists sensors two by two, as in 'graph.pairs=[[hip,knee],[knee,ankle]]'.")
        for name in (name for pair in self.pairs for name in pair if name not in series.sensors):
            raise InputError(f"graph.pairs names {name!r}, which is not a sensor. {suggest(name, series.sensors)}")
        index = np.array([[series.sensors.index(name) for name in pair] for pair in self.pairs], dtype=np.int64)
        return merge_links(Links(index.reshape(-1, 2).T), len(series.sensors))[0]


@dataclass(kw_only=True)
class Learned(SensorBuilder):
    """No edges are fitted here: the task trains a `LearnedGraph` with the model."""

    k: Count = 8

    def links(self, series: Series, readings: np.ndarray) -> Links:
        if len(series.sensors) < 2:
            raise InputError("graph=learned needs two or more sensors. Use graph=markov or graph=none.")
        return Links(np.empty((2, 0), dtype=np.int64))
