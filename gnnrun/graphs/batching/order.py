"""Which items go into which batch."""

import math

import numpy as np
import torch


def shuffled_batches(items: np.ndarray, size: int, generator: torch.Generator) -> list[np.ndarray]:
    """A last batch of one item joins the one before it: it would give batch norm nothing to go on."""
    order = items[torch.randperm(len(items), generator=generator).numpy()]
    last_start = len(order) - 1 if size > 1 else len(order)
    return np.split(order, range(size, last_start, size))


def in_batches(items: np.ndarray, size: int) -> list[np.ndarray]:
    return np.split(items, range(size, len(items), size))


def spread_sample(items: np.ndarray, most: int) -> np.ndarray:
    """At most `most` of the items, evenly spaced."""
    step = max(1, math.ceil(len(items) / most))
    return items[::step]
