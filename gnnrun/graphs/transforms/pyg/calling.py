"""Calling a transform in PyG's form: with random numbers of its own, and with a short message if it fails."""

import contextlib
import random
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

from gnnrun.errors import InputError


def call(name: str, transform: Callable[[Any], Any], data: Any, advice: str = "") -> Any:
    """`advice` is for the user, should the transform raise."""
    from torch_geometric.data import Data, HeteroData

    keys = sorted(data.keys())
    try:
        result = transform(data)
    except InputError:
        raise
    except ImportError as error:
        raise InputError(f"{name} needs a package that is not installed: {error}") from error
    except Exception as error:
        reason = f"{type(error).__name__}: {error}" if str(error) else type(error).__name__
        given = ", ".join(key for key in keys if not key.startswith("gnnrun"))
        raise InputError(f"{name} failed on this data ({reason}). It was given {given}. {advice}".strip()) from error
    if not isinstance(result, Data | HeteroData):
        raise InputError(f"{name} returned a {type(result).__name__}. A transform must return one graph.")
    return result


def seed_all(seed: int) -> None:
    """The three global generators that a transform may draw from."""
    torch.default_generator.manual_seed(seed)
    np.random.seed(seed)
    random.seed(seed)


def next_draws() -> tuple[float, ...]:
    """Equal after the same seed, unless something has drawn in between."""
    return torch.rand(()).item(), np.random.random(), random.random()


@contextlib.contextmanager
def random_state_restored() -> Iterator[None]:
    """A run's weights must not depend on whether its transform was computed or had been kept."""
    of_numpy = np.random.get_state()
    of_python = random.getstate()
    try:
        with torch.random.fork_rng(devices=[]):
            yield
    finally:
        np.random.set_state(of_numpy)
        random.setstate(of_python)
