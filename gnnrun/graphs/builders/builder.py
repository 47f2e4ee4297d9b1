"""The contract that every builder keeps, and the two builders that compute nothing."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Generic, TypeVar

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.features.states import UsersNames
from gnnrun.data.graph import Graph
from gnnrun.data.records import Links
from gnnrun.errors import InputError
from gnnrun.graphs.builders.nodes import AccessPoints, Nodes, Points, RatedItems, Readings, ReportingSensors
from gnnrun.graphs.edges import SavedLinks, graph_of

NodesT = TypeVar("NodesT", bound=Nodes)


@dataclass(frozen=True, eq=False, kw_only=True)
class Structure:
    """A graph that was fitted in training, and is saved with the run."""

    names: UsersNames
    """One for each node."""
    links: SavedLinks
    instants: int = 1
    """For `graph=spatiotemporal`: how many nodes each sensor has."""
    borders: Tensor | None = None
    """For `graph=markov`: where one node's level ends, and the next one's starts."""


class Builder(ABC, Generic[NodesT]):
    """Decides the edges among some nodes. A subclass says which kinds of `Nodes` it `takes`, and writes `links`.

    Where each graph has nodes of its own, as a network has, `links` is asked for each. Where all samples have the same
    nodes, such as sensors or items, `fit` is called once on the training part, and `build` makes the graph from what
    it saved, for new data too.
    """

    takes: ClassVar[tuple[type[Nodes], ...]]

    @abstractmethod
    def links(self, nodes: NodesT) -> Links:
        """Must be the same for the same nodes, and raise `InputError` if they lack what it needs."""

    def fit(self, nodes: NodesT, names: list[str]) -> Structure:
        return Structure(names=names, links=SavedLinks.of(self.links(nodes)))

    def build(self, structure: Structure) -> Graph:
        """The fitted graph, without features."""
        return graph_of(torch.empty(len(structure.names), 0), structure.links.restored())

    def signals(self, windows: Tensor, structure: Structure) -> Tensor:
        """Puts a series on the nodes: [batch, steps, sensors, channels] -> [batch, nodes, steps, channels]."""
        return windows.transpose(1, 2)

    def channel_names(self, channels: tuple[str, ...]) -> tuple[str, ...]:
        """The names of the channels of `signals`, given those of the series."""
        return channels


class Given(Builder[Nodes]):
    """`graph=given`: the data's own edges."""

    takes = (Points, Readings)

    def links(self, nodes: Nodes) -> Links:
        if nodes.given is not None:
            return nodes.given
        if isinstance(nodes, Readings):
            raise InputError(
                "These sensors come with no edges. Use graph=similarity, learned, proximity or body, or give "
                "dataset.edges=FILE."
            )
        raise InputError(
            "This data has no edges. Build them with graph=knn or graph=radius, or, for your own files, "
            "give dataset.edges=FILE, or join the rows that share a value with graph=shared graph.columns=[A,B]."
        )


class NoEdges(Builder[Nodes]):
    """`graph=none`"""

    takes = (Points, Readings, AccessPoints, ReportingSensors, RatedItems)

    def links(self, nodes: Nodes) -> Links:
        return no_links()


def no_links() -> Links:
    return Links(np.empty((2, 0), dtype=np.int64))
