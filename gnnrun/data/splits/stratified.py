"""Shuffles that keep the mix of classes."""

import numpy as np

from gnnrun.data.arrays import ranges
from gnnrun.data.splits.split import Items


def hold_out(rows: np.ndarray, items: Items, share: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    order = interleaved(rows, items, rng)
    cut = len(order) - max(1, round(share * len(order)))
    return order[:cut], order[cut:]


def interleaved(rows: np.ndarray, items: Items, rng: np.random.Generator) -> np.ndarray:
    """A shuffle in which every stretch has the class mix of the whole, and every class is at the start.

    Unlike scikit-learn's stratified splitters, this accepts a class with one member.
    """
    rows = rng.permutation(rows)
    rank, size = ranks_in_class(items.strata(rows))
    return rows[np.argsort(np.where(rank == 0, 0, (rank + 0.5) / size), kind="stable")]


def ranks_in_class(strata: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each item's position within its class, and the size of its class."""
    sizes = np.bincount(strata)
    rank = np.empty(len(strata), dtype=int)
    rank[np.argsort(strata, kind="stable")] = ranges(0, sizes)
    return rank, sizes[strata]
