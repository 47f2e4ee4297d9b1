"""BA-Shapes: a graph with planted houses, whose explanations are known."""

from dataclasses import dataclass, replace
from typing import Annotated

import numpy as np
from pydantic import Field

from gnnrun.data.arrays import ArrayFeatures, merge_links
from gnnrun.data.records import Dataset, Labels, Links, Network, numbered
from gnnrun.options import Count, Seed

HOUSE = np.array([(0, 1), (1, 2), (2, 3), (3, 0), (4, 0), (4, 1)])
HOUSE_ROLES = [1, 1, 2, 2, 3]


@dataclass(kw_only=True)
class BAShapes(Dataset):
    """Five-node houses hung on a Barabási–Albert graph. A node's class is its place in a house, and an edge's label
    says whether it is part of one. The one feature is constant, so only structure can explain a prediction."""

    base: Annotated[int, Field(ge=10, le=100_000)] = 300
    houses: Annotated[Count, Field(le=100_000)] = 80
    graph_seed: Seed = 0

    def read(self) -> Network:
        rng, ends = np.random.default_rng(self.graph_seed), [end for node in range(5) for end in (5, node)]
        for node in range(6, self.base):
            chosen: set[int] = set()
            while len(chosen) < 5:
                chosen.add(ends[rng.integers(len(ends))])
            ends += [end for other in sorted(chosen) for end in (node, other)]
        firsts = self.base + 5 * np.arange(self.houses)
        anchors = rng.choice(self.base, self.houses, replace=self.houses > self.base)
        others = np.concatenate([np.reshape(ends, (-1, 2)), np.stack([firsts, anchors], 1)])
        index = np.concatenate([others, (firsts[:, None, None] + HOUSE).reshape(-1, 2)]).T
        nodes = self.base + 5 * self.houses
        in_house = Labels((np.arange(index.shape[1]) >= len(others)).astype(np.int64), ("other", "motif"))
        roles = np.concatenate([np.zeros(self.base, dtype=np.int64), np.tile(HOUSE_ROLES, self.houses)])
        return Network(
            ids=numbered(nodes),
            features=ArrayFeatures(np.ones((nodes, 1), dtype=np.float32), "none", ("constant",)),
            labels=Labels(roles, ("base", "middle", "bottom", "top"), metric="accuracy"),
            links=merge_links(replace(Links(index), labels=in_house), nodes)[0],
        )
