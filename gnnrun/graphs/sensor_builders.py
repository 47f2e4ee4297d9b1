"""Builders whose nodes are the sensors of a series. `links` sees training rows only."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from scipy.spatial.distance import cdist
from torch import Tensor

from gnnrun.data.arrays import merge_links
from gnnrun.data.records import Fitted, Links
from gnnrun.data.sensors import Series
from gnnrun.errors import InputError, suggest
from gnnrun.graphs.builders import Builder, GraphChoice
from gnnrun.graphs.shared import SharedGraph, load_links, save_links, strongest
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
            node_id=torch.arange(nodes),
            num_identities=nodes,
            steps=steps,
            channels=channels,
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


@dataclass(kw_only=True)
class Spatiotemporal(SensorBuilder):
    """A layer of nodes for each of `instants` equal parts of the window (by default each reading). Spatial edges lie
    within a layer, temporal ones join a sensor to itself in the next, and spatial-temporal ones to its neighbours
    there.

    The spatial edges are the data's own, else the `k` nearest sensors, else the `k` most similar.
    """

    instants: Count | None = None
    k: Count = 4

    def fit(self, series: Series, readings: np.ndarray, follows: np.ndarray) -> Fitted:
        instants, sensors = self.instants or series.window, len(series.sensors)
        if series.window % instants:
            raise InputError(f"graph.instants={instants} must divide dataset.window={series.window}.")
        placed = series.positions is not None or series.distances is not None
        space = series.links or (Proximity if placed else Similarity)(k=self.k).links(series, readings)
        weight, own = np.ones(len(space)) if space.weight is None else space.weight, np.stack([np.arange(sensors)] * 2)
        kinds = [
            (space.index, weight, 0),
            (own, np.ones(sensors), 1),
            (np.hstack([space.index, space.index[::-1]]), np.tile(weight, 2), 1),
        ]
        blocks = [
            (index + sensors * np.array([[instant], [instant + ahead]]), weights, np.full(len(weights), kind))
            for kind, (index, weights, ahead) in enumerate(kinds)
            for instant in range(instants - ahead)
        ]
        index, weight, kind = (np.concatenate(parts, axis=-1) for parts in zip(*blocks, strict=True))
        links = Links(index, weight=weight, type=kind, type_names=("spatial", "temporal", "spatial-temporal"))
        names = [f"{sensor} at {instant + 1}" for instant in range(instants) for sensor in series.sensors]
        return {"links": save_links(links), "names": names, "instants": instants}

    def build(self, fitted: Fitted, steps: int, channels: int) -> SharedGraph:
        return super().build(fitted, steps // fitted["instants"], channels)

    def signals(self, windows: Tensor, fitted: Fitted) -> Tensor:
        return windows.unflatten(1, (fitted["instants"], -1)).transpose(2, 3).flatten(3).flatten(1, 2)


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
