"""A graph of sensors at several instants."""

from dataclasses import dataclass

import numpy as np
from torch import Tensor

from gnnrun.data.records import Fitted, Links
from gnnrun.data.sensors import Series
from gnnrun.errors import InputError
from gnnrun.graphs.batching.shared import SharedGraph, save_links
from gnnrun.graphs.builders.sensors import Proximity, SensorBuilder, Similarity
from gnnrun.options import Count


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
