"""A stochastic block model, generated in time linear in its edges."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from gnnrun.data.arrays import ArrayFeatures
from gnnrun.data.records import Dataset, Labels, Links, Network, numbered
from gnnrun.errors import InputError
from gnnrun.options import Count, NonNegative, Positive, Seed, Unit
from gnnrun.system.memory import require_memory


@dataclass(kw_only=True)
class BlockModel(Dataset):
    """Equal classes. A share `homophily` of the edges lies within classes. Features are unit Gaussian noise around
    a class centre of length `signal`."""

    size: Count = 2000
    classes: Annotated[int, Field(ge=2)] = 4
    degree: Positive = 10
    homophily: Unit = 0.8
    dimensions: Count = 16
    signal: NonNegative = 1.0
    graph_seed: Seed = 0

    def read(self) -> Network:
        edges = round(self.size * self.degree / 2)
        needed = 100 * edges + self.size * (8 * self.dimensions + 100)
        require_memory(needed, "This graph", "Lower dataset.size or dataset.degree.")
        if self.degree > (self.size // self.classes - 1) / 2:
            raise InputError(
                f"dataset.degree={self.degree} is more than half the size of a class. Lower it, or raise dataset.size."
            )
        rng = np.random.default_rng(self.graph_seed)
        labels = np.arange(self.size) % self.classes
        within = round(edges * self.homophily)
        keys = np.concatenate([self._pairs(within, True, rng), self._pairs(edges - within, False, rng)])
        # The classes are the same for every seed and size, so that a model can move between them.
        centres = np.random.default_rng(0).standard_normal((self.classes, self.dimensions), dtype=np.float32)
        centres *= self.signal / np.linalg.norm(centres, axis=1, keepdims=True)
        x = rng.spawn(1)[0].standard_normal((self.size, self.dimensions), dtype=np.float32) + centres[labels]
        return Network(
            ids=numbered(self.size),
            features=ArrayFeatures(x, "none"),
            labels=Labels.of(labels),
            links=Links(np.stack(np.divmod(np.sort(keys), self.size))),
        )

    def _pairs(self, count: int, within: bool, rng: np.random.Generator) -> np.ndarray:
        """Keys of `count` distinct pairs."""
        keys = np.empty(0, dtype=np.int64)
        while (missing := count - len(keys)) > 0:
            source = rng.integers(self.size, size=missing)
            block = (source + (0 if within else rng.integers(1, self.classes, size=missing))) % self.classes
            target = block + self.classes * rng.integers((self.size - block + self.classes - 1) // self.classes)
            drawn = (np.minimum(source, target) * self.size + np.maximum(source, target))[source != target]
            keys = np.sort(np.concatenate([keys, drawn]))
            keys = keys[np.diff(keys, prepend=-1) > 0]
        return keys
