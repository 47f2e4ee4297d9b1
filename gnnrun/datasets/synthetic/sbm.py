"""A stochastic block model, generated in time linear in its edges."""

from dataclasses import dataclass
from typing import Annotated

import numpy as np
from pydantic import Field

from gnnrun.data.arrays import ArrayFeatures
from gnnrun.data.records import Dataset, Labels, Links, Network, numbered
from gnnrun.datasets.own.array_tables import ArrayTables
from gnnrun.errors import InputError
from gnnrun.options import Count, NonNegative, Positive, Seed, Unit
from gnnrun.system.memory import require_memory


@dataclass(frozen=True, kw_only=True)
class BlockModel(Dataset):
    """A graph of `size` nodes in equal classes, for asking how degree and homophily affect a model.

    A share `homophily` of the edges lies within classes. A node's features are unit Gaussian noise around the centre
    of its class, a vector of length `signal`. Node i has the class i mod `classes`.
    """

    size: Count = 2000
    classes: Annotated[int, Field(ge=2)] = 4
    degree: Positive = 10
    homophily: Unit = 0.8
    dimensions: Count = 16
    signal: NonNegative = 1.0
    graph_seed: Seed = 0

    def table_reader(self) -> Dataset:
        return ArrayTables()

    def read(self) -> Network:
        num_edges = round(self.size * self.degree / 2)
        self._check_feasible(num_edges)
        rng = np.random.default_rng(self.graph_seed)
        y = np.arange(self.size) % self.classes
        edge_index = self._draw_edges(num_edges, rng)
        x = self._draw_features(y, rng)
        return Network(
            ids=numbered(self.size), features=ArrayFeatures(x, "none"), labels=Labels.of(y), links=Links(edge_index)
        )

    def _check_feasible(self, num_edges: int) -> None:
        num_bytes = 100 * num_edges + self.size * (8 * self.dimensions + 100)
        require_memory(num_bytes, "This graph", "Lower dataset.size or dataset.degree.")
        # Repeated pairs are drawn again, which takes ever longer as a class fills up.
        class_size = self.size // self.classes
        if self.degree > (class_size - 1) / 2:
            raise InputError(
                f"dataset.degree={self.degree} is more than half the size of a class. Lower it, or raise dataset.size."
            )

    def _draw_edges(self, num_edges: int, rng: np.random.Generator) -> np.ndarray:
        """[2, num_edges], sorted, with the lower node first."""
        num_within = round(num_edges * self.homophily)
        within = self._draw_pairs(num_within, rng, same_class=True)
        between = self._draw_pairs(num_edges - num_within, rng, same_class=False)
        keys = np.sort(np.concatenate([within, between]))
        return np.stack(np.divmod(keys, self.size))

    def _draw_pairs(self, count: int, rng: np.random.Generator, same_class: bool) -> np.ndarray:
        """`count` distinct pairs of nodes, each as the key lower · size + higher."""
        keys = np.empty(0, dtype=np.int64)
        while len(keys) < count:
            source = rng.integers(self.size, size=count - len(keys))
            target = self._draw_partners(source, rng, same_class)
            drawn = np.minimum(source, target) * self.size + np.maximum(source, target)
            keys = np.sort(np.concatenate([keys, drawn[source != target]]))
            is_first = np.diff(keys, prepend=-1) > 0  # Many times faster than np.unique, which hashes.
            keys = keys[is_first]
        return keys

    def _draw_partners(self, source: np.ndarray, rng: np.random.Generator, same_class: bool) -> np.ndarray:
        """For each source, a random node of its own class or of another."""
        class_offset = 0 if same_class else rng.integers(1, self.classes, size=len(source))
        target_class = (source + class_offset) % self.classes
        class_size = (self.size - target_class + self.classes - 1) // self.classes
        return target_class + self.classes * rng.integers(class_size)

    def _draw_features(self, y: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        # The centres are the same for every seed and size, so that a model can move between graphs.
        centres = np.random.default_rng(0).standard_normal((self.classes, self.dimensions), dtype=np.float32)
        centres *= self.signal / np.linalg.norm(centres, axis=1, keepdims=True)
        # A generator of its own gives the same noise whatever edges were drawn.
        (noise_rng,) = rng.spawn(1)
        return noise_rng.standard_normal((self.size, self.dimensions), dtype=np.float32) + centres[y]
