"""Graphs of any size sampled from one graphon, for asking whether a model carries over from small graphs to large."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from gnnrun.data.arrays import ArrayFeatures
from gnnrun.data.records import Dataset, Labels, Links, Network, numbered
from gnnrun.datasets.own.array_tables import ArrayTables
from gnnrun.options import NonNegative, Seed
from gnnrun.system.memory import require_memory

Kernel = Callable[[np.ndarray, np.ndarray], np.ndarray]
"""W(u, v): [0, 1] × [0, 1] -> [0, 1]"""

GRAPHONS: dict[str, Kernel] = {
    "band": lambda u, v: np.exp(-6 * np.abs(u - v)),
    "blocks": lambda u, v: np.where(np.floor(3 * u) == np.floor(3 * v), 1.0, 0.1),
    "product": lambda u, v: u * v,
}
GRID = (np.arange(300) + 0.5) / 300
"""The points of [0, 1] on which integrals are taken."""
PAIRS_AT_ONCE = 4_000_000
BYTES_PER_EDGE = 200


@dataclass(frozen=True, kw_only=True)
class Graphon(Dataset):
    """A graph with a signal to denoise.

    Node i lies at a random u_i in [0, 1], and is joined to j with the chance `density` · W(u_i, u_j). Its feature is a
    noisy sample of a fixed signal f. Its label is the tanh of ∫ W(u_i, v) f(v) dv, scaled.

    For one seed, the nodes of a smaller graph are the first nodes of a larger one.
    """

    kind: Literal["band", "blocks", "product"] = "band"
    size: Annotated[int, Field(ge=10)] = 500
    density: Annotated[float, Field(gt=0, le=1)] = 0.3
    noise: NonNegative = 1.0
    graph_seed: Seed = 0

    def table_reader(self) -> Dataset:
        return ArrayTables()

    def read(self) -> Network:
        graphon = GRAPHONS[self.kind]
        expected_edges = self.density * graphon(GRID[:, None], GRID).mean() * self.size**2 / 2
        require_memory(BYTES_PER_EDGE * expected_edges, "This graph", "Lower dataset.size or dataset.density.")

        position_rng, noise_rng, edge_rng = np.random.default_rng(self.graph_seed).spawn(3)
        u = position_rng.random(self.size)
        x = _signal(u) + self.noise * noise_rng.standard_normal(self.size)
        largest_response = np.abs(_convolved_signal(graphon, GRID)).max()
        y = np.tanh(2 * _convolved_signal(graphon, u) / largest_response)
        return Network(
            ids=numbered(self.size),
            features=ArrayFeatures(x[:, None].astype(np.float32), "none", ("signal",)),
            labels=Labels(y[:, None]),
            links=Links(self._draw_edges(graphon, u, edge_rng)),
            known_by=f"graphon {self.kind} {self.size} {float(self.density)} {float(self.noise)} {self.graph_seed}",
        )

    def _draw_edges(self, graphon: Kernel, u: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """[2, num_edges], with the lower node first. Taking the sources in blocks bounds the memory."""
        num_blocks = 1 + self.size**2 // PAIRS_AT_ONCE
        edges = []
        for sources in np.array_split(np.arange(self.size), num_blocks):
            targets = np.arange(sources[0], self.size)
            # Thinning by `density` first means that W is computed for few pairs.
            is_candidate = rng.random((len(sources), len(targets)), dtype=np.float32) < self.density
            row, column = np.nonzero(is_candidate)
            source = sources[row]
            target = targets[column]
            is_joined = rng.random(len(source)) < graphon(u[source], u[target])
            edges.append(np.stack([source, target])[:, is_joined & (source < target)])
        return np.concatenate(edges, axis=1)


def _signal(u: np.ndarray) -> np.ndarray:
    return np.cos(np.pi * u) + np.sin(3 * np.pi * u)


def _convolved_signal(graphon: Kernel, u: np.ndarray) -> np.ndarray:
    """∫ W(u, v) f(v) dv for each u, up to a constant factor."""
    return graphon(u[:, None], GRID) @ _signal(GRID)
