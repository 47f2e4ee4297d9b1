"""Generated graphs whose truth is known."""

from dataclasses import dataclass
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from gnnrun.data.arrays import ArrayFeatures
from gnnrun.data.records import Dataset, Labels, Links, Network, numbered
from gnnrun.options import NonNegative, Seed
from gnnrun.system.memory import require_memory

GRAPHONS = {
    "band": lambda u, v: np.exp(-6 * np.abs(u - v)),
    "blocks": lambda u, v: np.where(np.floor(3 * u) == np.floor(3 * v), 1.0, 0.1),
    "product": lambda u, v: u * v,
}


@dataclass(kw_only=True)
class Graphon(Dataset):
    """Node i lies at a random u_i in [0, 1], and is joined to j with chance `density`·W(u_i, u_j). Its feature is a
    noisy sample of a fixed signal f, and its label tanh of the graphon's convolution of f, scaled.

    For one seed, the nodes of a smaller graph are the first nodes of a larger one.
    """

    kind: Literal["band", "blocks", "product"] = "band"
    size: Annotated[int, Field(ge=10)] = 500
    density: Annotated[float, Field(gt=0, le=1)] = 0.3
    noise: NonNegative = 1.0
    graph_seed: Seed = 0

    def read(self) -> Network:
        graphon, grid = GRAPHONS[self.kind], (np.arange(300) + 0.5) / 300
        edges = self.density * graphon(grid[:, None], grid).mean() * self.size**2 / 2
        require_memory(200 * edges, "This graph", "Lower dataset.size or dataset.density.")
        places, noises, coins = np.random.default_rng(self.graph_seed).spawn(3)
        u, pairs = places.random(self.size), []
        for rows in np.array_split(np.arange(self.size), 1 + self.size**2 // 4_000_000):
            later = np.arange(rows[0], self.size)
            row, column = np.nonzero(coins.random((len(rows), len(later)), dtype=np.float32) < self.density)
            source, target = rows[row], later[column]
            pairs.append(
                np.stack([source, target])[
                    :, (source < target) & (coins.random(len(row)) < graphon(u[source], u[target]))
                ]
            )
        convolved, on_grid = (graphon(at[:, None], grid) @ _signal(grid) for at in (u, grid))
        x = _signal(u) + self.noise * noises.standard_normal(self.size)
        return Network(
            ids=numbered(self.size),
            features=ArrayFeatures(x[:, None].astype(np.float32), "none", ("signal",)),
            labels=Labels(np.tanh(2 * convolved / np.abs(on_grid).max())[:, None]),
            links=Links(np.concatenate(pairs, axis=1)),
            known_by=f"graphon {self.kind} {self.size} {float(self.density)} {float(self.noise)} {self.graph_seed}",
        )


def _signal(u: np.ndarray) -> np.ndarray:
    return np.cos(np.pi * u) + np.sin(3 * np.pi * u)
