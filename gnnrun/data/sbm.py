"""A stochastic block model, generated in time linear in its edges."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from gnnrun.data.arrays import ArrayFeatures
from gnnrun.data.memory import require_memory
from gnnrun.data.records import Dataset, Labels, Links, Network, numbered
from gnnrun.errors import InputError
from gnnrun.options import Count, NonNegative, Positive, Seed, Unit


@dataclass(kw_only=True)
class BlockModel(Dataset):
    """Equal classes. A share `homophily` of the edges lies within classes. Features are unit Gaussian noise around
    a class centre of length `signal`."""

    nodes: Count = 2000
    classes: Annotated[int, Field(ge=2)] = 4
    degree: Positive = 10
    homophily: Unit = 0.8
    features: Count = 16
    signal: NonNegative = 1.0
    graph_seed: Seed = 0

    def read(self) -> Network:
        edges = round(self.nodes * self.degree / 2)
        needed = 100 * edges + self.nodes * (8 * self.features + 100)
        require_memory(needed, "This graph", "Lower dataset.nodes or dataset.degree.")
        if self.degree > (self.nodes // self.classes - 1) / 2:
            raise InputError(
                f"dataset.degree={self.degree} is more than half the size of a class. Lower it, or raise dataset.nodes."
            )
        rng = np.random.default_rng(self.graph_seed)
        labels = np.arange(self.nodes) % self.classes
        within = round(edges * self.homophily)
        keys = np.concatenate([self._pairs(within, True, rng), self._pairs(edges - within, False, rng)])
        centres = rng.standard_normal((self.classes, self.features), dtype=np.float32)
        centres *= self.signal / np.linalg.norm(centres, axis=1, keepdims=True)
        x = rng.standard_normal((self.nodes, self.features), dtype=np.float32) + centres[labels]
        return Network(
            ids=numbered(self.nodes),
            features=ArrayFeatures(x, "none"),
            labels=Labels.of(labels),
            links=Links(np.stack(np.divmod(np.sort(keys), self.nodes))),
        )

    def _pairs(self, count: int, within: bool, rng: np.random.Generator) -> np.ndarray:
        """Keys of `count` distinct pairs."""
        keys = np.empty(0, dtype=np.int64)
        while (missing := count - len(keys)) > 0:
            source = rng.integers(self.nodes, size=missing)
            block = (source + (0 if within else rng.integers(1, self.classes, size=missing))) % self.classes
            target = block + self.classes * rng.integers((self.nodes - block + self.classes - 1) // self.classes)
            drawn = (np.minimum(source, target) * self.nodes + np.maximum(source, target))[source != target]
            keys = np.sort(np.concatenate([keys, drawn]))
            keys = keys[np.diff(keys, prepend=-1) > 0]
        return keys
