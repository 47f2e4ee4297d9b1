"""Shuffles that keep the mix of classes. Unlike scikit-learn's splitters, they accept a class with one member."""

import numpy as np

from gnnrun.data.arrays import ranges
from gnnrun.data.splits.split import Items


def stratified_shuffle(pool: np.ndarray, items: Items, rng: np.random.Generator) -> np.ndarray:
    """An order in which every stretch has the class mix of the whole, and every class is at the start."""
    pool = rng.permutation(pool)
    rank, class_size = ranks_in_class(items.strata(pool))
    place = np.where(rank == 0, 0, (rank + 0.5) / class_size)
    return pool[np.argsort(place, kind="stable")]


def hold_out(pool: np.ndarray, items: Items, share: float, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """The items that stay, and the `share` that is held out."""
    order = stratified_shuffle(pool, items, rng)
    num_staying = len(order) - max(1, round(share * len(order)))
    return order[:num_staying], order[num_staying:]


def ranks_in_class(strata: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each item's position within its class, and the size of its class."""
    sizes = np.bincount(strata)
    rank = np.empty(len(strata), dtype=int)
    rank[np.argsort(strata, kind="stable")] = ranges(0, sizes)
    return rank, sizes[strata]
