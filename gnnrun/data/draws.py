"""The global generators of torch, NumPy and Python, which other people's data sets and transforms draw from."""

import contextlib
import random
from collections.abc import Iterator

import numpy as np
import torch


def seed_all(seed: int) -> None:
    torch.default_generator.manual_seed(seed)
    np.random.seed(seed)
    random.seed(seed)


def next_draws() -> tuple[float, ...]:
    """Equal after the same seed, unless something has drawn in between."""
    return torch.rand(()).item(), np.random.random(), random.random()


@contextlib.contextmanager
def own_draws(seed: int = 0) -> Iterator[None]:
    """What is drawn inside is the same each time, and does not affect what is drawn afterwards."""
    of_numpy = np.random.get_state()
    of_python = random.getstate()
    try:
        with torch.random.fork_rng(devices=[]):
            seed_all(seed)
            yield
    finally:
        np.random.set_state(of_numpy)
        random.setstate(of_python)
