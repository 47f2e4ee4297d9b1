"""An epoch over edges with times, as a whole command. PyG has no side: its sampling in time is a compiled extra."""

from functools import partial

import numpy as np
import pandas as pd

from benchmarks.cases import Case, Figures, Settings
from benchmarks.generated import as_options, saved
from benchmarks.processes import Program

SIZES = (100_000, 1_000_000)
TASKS = {"edge": "task=edge dataset.edge_label=fraud dataset.edge_features=amount", "link": "task=link"}
EDGES_PER_NODE = 20


def largest(settings: Settings) -> list[Case]:
    """Whether time and memory grow no faster than the edges."""
    return [
        Case(f"One epoch of `task={task}`, {size:,} edges with times", partial(_measure, settings, options, size))
        for task, options in TASKS.items()
        for size in SIZES
    ]


def write_payments(size: int, options: str = TASKS["edge"]) -> str:
    return f"{as_options('csv', saved({'edges': payments(size)}, 'csv'))} {options}"


def payments(size: int) -> pd.DataFrame:
    """A few accounts pay very often, and each mostly pays the same fifty."""
    rng = np.random.default_rng(0)
    num_nodes = max(60, size // EDGES_PER_NODE)
    source = (rng.random(size) ** 2 * num_nodes).astype(int)
    edges = {
        "source": source,
        "target": (source + rng.integers(1, 50, size)) % num_nodes,
        "time": 1_600_000_000 + np.sort(rng.integers(30 * size, size=size)),
        "amount": rng.lognormal(3, 1, size).round(2),
        "fraud": (rng.random(size) < np.where(source % 7 == 0, 0.6, 0.2)).astype(int),
    }
    return pd.DataFrame(edges)


def _measure(settings: Settings, options: str, size: int) -> list[Figures]:
    """With reading, boosting, scoring and saving."""
    measured = Program(settings).command(f"{write_payments(size, options)} epochs=1")
    return [Figures(measured.seconds), Figures(measured.gigabytes, unit="GB", detail="memory")]
