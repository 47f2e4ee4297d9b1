"""BA-Shapes (Ying et al. 2019): a graph with planted houses, whose explanations are known."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from gnnrun.data.arrays import ArrayFeatures, merge_links
from gnnrun.data.records import Dataset, Labels, Links, Network, numbered
from gnnrun.datasets.own.array_tables import ArrayTables
from gnnrun.options import Count, Seed

ROLES = ("base", "middle", "bottom", "top")
HOUSE_ROLES = (1, 1, 2, 2, 3)
"""The class of each node of a house: a square of two middle and two bottom nodes, under a top."""
HOUSE_EDGES = np.array([(0, 1), (1, 2), (2, 3), (3, 0), (4, 0), (4, 1)])
EDGES_PER_NEW_NODE = 5


@dataclass(frozen=True, kw_only=True)
class BAShapes(Dataset):
    """Five-node houses, each hung by one edge on a Barabási–Albert graph of `base` nodes.

    A node's class is its place in a house, and an edge's label says whether it is part of one. The one feature is
    constant, so only structure can explain a prediction.
    """

    base: Annotated[int, Field(ge=10, le=100_000)] = 300
    houses: Annotated[Count, Field(le=100_000)] = 80
    graph_seed: Seed = 0

    def table_reader(self) -> Dataset:
        return ArrayTables()

    def read(self) -> Network:
        roles = np.concatenate([np.zeros(self.base, dtype=np.int64), np.tile(HOUSE_ROLES, self.houses)])
        num_nodes = len(roles)
        return Network(
            ids=numbered(num_nodes),
            features=ArrayFeatures(np.ones((num_nodes, 1), dtype=np.float32), "none", ("constant",)),
            labels=Labels(roles, ROLES, metric="accuracy"),
            links=self._draw_links(num_nodes),
        )

    def _draw_links(self, num_nodes: int) -> Links:
        rng = np.random.default_rng(self.graph_seed)
        base_edges = _barabasi_albert(self.base, rng)
        first_nodes = self.base + len(HOUSE_ROLES) * np.arange(self.houses)
        anchors = rng.choice(self.base, self.houses, replace=self.houses > self.base)
        hanging_edges = np.stack([first_nodes, anchors], axis=1)
        house_edges = (first_nodes[:, None, None] + HOUSE_EDGES).reshape(-1, 2)

        edges = np.concatenate([base_edges, hanging_edges, house_edges])
        in_house = np.zeros(len(edges), dtype=np.int64)
        in_house[-len(house_edges) :] = 1
        links, _, _ = merge_links(Links(edges.T, labels=Labels(in_house, ("other", "motif"))), num_nodes)
        return links


def _barabasi_albert(num_nodes: int, rng: np.random.Generator) -> np.ndarray:
    """Edges [num_edges, 2] of a graph that starts as a star, and in which new nodes prefer those of high degree."""
    hub = EDGES_PER_NEW_NODE
    # Both ends of every edge. A node is in it once for each of its edges, so a uniform draw follows the degrees.
    ends = []
    for leaf in range(hub):
        ends += [hub, leaf]
    for node in range(hub + 1, num_nodes):
        neighbours: set[int] = set()
        while len(neighbours) < EDGES_PER_NEW_NODE:
            neighbours.add(ends[rng.integers(len(ends))])
        for neighbour in sorted(neighbours):
            ends += [node, neighbour]
    return np.reshape(ends, (-1, 2))
