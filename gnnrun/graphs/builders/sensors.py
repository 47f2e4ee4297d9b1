"""Builders with a node for each sensor of a series."""

from dataclasses import dataclass, field

import numpy as np
import scipy

from gnnrun.data.arrays import merge_links
from gnnrun.data.records import Links
from gnnrun.errors import InputError, suggest
from gnnrun.graphs.builders.builder import Builder, no_links
from gnnrun.graphs.builders.nodes import AccessPoints, Readings
from gnnrun.graphs.builders.strongest import strongest
from gnnrun.options import Count, Positive, Unit


@dataclass(frozen=True, kw_only=True)
class Proximity(Builder[Readings | AccessPoints]):
    """Each sensor's `k` nearest within `radius`, weighted by exp(−d²/2σ²), where σ is the median of those distances."""

    k: Count | None = 8
    radius: Positive | None = None

    takes = (Readings, AccessPoints)

    def links(self, nodes: Readings | AccessPoints) -> Links:
        distances = _distances(nodes)
        radius = np.inf if self.radius is None else self.radius
        nearness = np.where(distances <= radius, 1 / (1 + distances), 0)
        index = strongest(nearness, self.k).index

        lengths = distances[index[0], index[1]]
        sigma = np.median(lengths[lengths > 0]) if (lengths > 0).any() else 1.0
        return Links(index, weight=np.exp(-((lengths / sigma) ** 2) / 2).clip(1e-6))


def _distances(nodes: Readings | AccessPoints) -> np.ndarray:
    if isinstance(nodes, AccessPoints):
        return scipy.spatial.distance.cdist(nodes.positions, nodes.positions)
    series = nodes.series
    if series.distances is not None:
        return series.distances
    if series.positions is None:
        raise InputError(
            "graph=proximity needs dataset.positions=FILE or dataset.distances=FILE. Without them, use "
            "graph=similarity."
        )
    return scipy.spatial.distance.cdist(series.positions, series.positions)


@dataclass(frozen=True, kw_only=True)
class Similarity(Builder[Readings]):
    """The absolute correlation of two sensors; with several channels, its root mean square over all pairs of them."""

    k: Count | None = 4
    threshold: Unit | None = None

    takes = (Readings,)

    def links(self, nodes: Readings) -> Links:
        steps, sensors, channels = nodes.values.shape
        columns = nodes.values.reshape(steps, -1)
        columns = columns - columns.mean(0)
        columns /= np.linalg.norm(columns, axis=0).clip(1e-12)
        correlation = (columns.T @ columns).reshape(sensors, channels, sensors, channels)
        return strongest(np.sqrt(np.square(correlation).mean((1, 3))), self.k, self.threshold)


@dataclass(frozen=True, kw_only=True)
class Body(Builder[Readings]):
    """Joins the `pairs` of sensors that the user names, such as those on neighbouring limbs."""

    pairs: list[list[str]] = field(default_factory=list)

    takes = (Readings,)

    def links(self, nodes: Readings) -> Links:
        sensors = nodes.series.sensors
        if any(len(pair) != 2 for pair in self.pairs):
            raise InputError("graph.pairs lists sensors two by two, as in 'graph.pairs=[[hip,knee],[knee,ankle]]'.")
        names = [name for pair in self.pairs for name in pair]
        for name in names:
            if name not in sensors:
                raise InputError(f"graph.pairs names {name!r}, which is not a sensor. {suggest(name, sensors)}")
        index = np.array([sensors.index(name) for name in names], dtype=np.int64).reshape(-1, 2).T
        return merge_links(Links(index), len(sensors))[0]


@dataclass(frozen=True, kw_only=True)
class Learned(Builder[Readings]):
    """No edges are fitted here: the model trains a `LearnedGraph`, in which each sensor keeps `k`."""

    k: Count = 8

    takes = (Readings,)

    def links(self, nodes: Readings) -> Links:
        if len(nodes.series.sensors) < 2:
            raise InputError("graph=learned needs two or more sensors. Use graph=markov or graph=none.")
        return no_links()
