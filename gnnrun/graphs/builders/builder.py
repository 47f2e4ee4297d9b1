"""Builders that decide the edges among a set of nodes."""

from abc import ABC, abstractmethod

import numpy as np

from gnnrun.data.records import Links
from gnnrun.errors import InputError


class GraphChoice:
    """The `graph` group. Each kind of record takes builders of its own kind."""


class Builder(GraphChoice, ABC):
    """For the nodes of a network or of a collection."""

    @abstractmethod
    def links(self, points: np.ndarray | None, given: Links | None) -> Links:
        """`points` are the nodes' positions or scaled features, and `given` the edges that came with the data."""

    def links_within(self, points: np.ndarray, sizes: np.ndarray) -> Links:
        """For the graphs of a collection, which lie end to end."""
        starts = sizes.cumsum() - sizes
        built = [
            (start, self.for_size(size).links(points[start : start + size], None))
            for start, size in zip(starts, sizes, strict=True)
        ]
        return Links(
            np.concatenate([start + links.index for start, links in built], axis=1),
            any(links.directed for _, links in built),
        )

    def for_size(self, nodes: int) -> "Builder":
        return self if nodes > 1 else NoEdges()


class Given(Builder):
    def links(self, points: np.ndarray | None, given: Links | None) -> Links:
        if given is None:
            raise InputError(
                "This data has no edges. Build them with graph=knn or graph=radius, or, for your own files, "
                "give dataset.edges=FILE."
            )
        return given


class NoEdges(Builder):
    def links(self, points: np.ndarray | None, given: Links | None) -> Links:
        return Links(np.empty((2, 0), dtype=np.int64))
