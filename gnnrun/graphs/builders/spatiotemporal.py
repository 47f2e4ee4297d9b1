"""`graph=spatiotemporal`: a node for each sensor at each of several instants."""

from dataclasses import dataclass, replace

import numpy as np
from torch import Tensor

from gnnrun.data.records import Links
from gnnrun.errors import InputError
from gnnrun.graphs.builders.builder import Builder, Structure
from gnnrun.graphs.builders.nodes import Readings
from gnnrun.graphs.builders.sensors import Proximity, Similarity
from gnnrun.options import Count

RELATIONS = ("spatial", "temporal", "spatial-temporal")


@dataclass(frozen=True, kw_only=True)
class Spatiotemporal(Builder[Readings]):
    """A layer of nodes for each of `instants` equal parts of the window, by default for each reading.

    Spatial edges lie within a layer, temporal ones join a sensor to itself in the next, and spatial-temporal ones join
    it to its neighbours there. The spatial edges are the data's own, else to the `k` nearest sensors, else to the `k`
    most similar.
    """

    instants: Count | None = None
    k: Count = 4

    takes = (Readings,)

    def links(self, nodes: Readings) -> Links:
        instants = self._instants(nodes)
        num_sensors = len(nodes.series.sensors)
        spatial = self._spatial_links(nodes)
        weight = np.ones(len(spatial)) if spatial.weight is None else spatial.weight
        # For each relation: its pairs of sensors, their weights, and how many layers ahead the second one is.
        patterns = [
            (spatial.index, weight, 0),
            (np.tile(np.arange(num_sensors), (2, 1)), np.ones(num_sensors), 1),
            (np.hstack([spatial.index, spatial.index[::-1]]), np.tile(weight, 2), 1),
        ]
        indices = []
        weights = []
        relations = []
        for relation, (pairs, pair_weights, ahead) in enumerate(patterns):
            for layer in range(instants - ahead):
                indices.append(pairs + num_sensors * np.array([[layer], [layer + ahead]]))
                weights.append(pair_weights)
                relations.append(np.full(len(pair_weights), relation))
        return Links(np.hstack(indices), weight=np.hstack(weights), type=np.hstack(relations), type_names=RELATIONS)

    def fit(self, nodes: Readings, names: list[str]) -> Structure:
        instants = self._instants(nodes)
        names = [f"{sensor} at {instant + 1}" for instant in range(instants) for sensor in names]
        return replace(super().fit(nodes, names), instants=instants)

    def signals(self, windows: Tensor, structure: Structure) -> Tensor:
        by_instant = windows.unflatten(1, (structure.instants, -1))  # [batch, instants, steps, sensors, channels]
        return by_instant.transpose(2, 3).flatten(1, 2)

    def _instants(self, nodes: Readings) -> int:
        window = nodes.series.window
        if self.instants is None:
            return window
        if window % self.instants:
            raise InputError(f"graph.instants={self.instants} must divide dataset.window={window}.")
        return self.instants

    def _spatial_links(self, nodes: Readings) -> Links:
        if nodes.given is not None and len(nodes.given):
            return nodes.given
        if nodes.series.positions is None and nodes.series.distances is None:
            return Similarity(k=self.k).links(nodes)
        return Proximity(k=self.k).links(nodes)
