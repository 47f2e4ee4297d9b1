"""Giving the types of new nodes and edges the numbers that they had in training."""

import numpy as np

from gnnrun.errors import InputError


def numbered_as_trained(codes: np.ndarray, names: tuple[str, ...], trained: list[str], what: str) -> np.ndarray:
    """`codes` index `names`, and the result indexes `trained`."""
    trained_code = {name: code for code, name in enumerate(trained)}
    for name in names:
        if name not in trained_code:
            raise InputError(f"The {what} {name!r} was not in the training data. Leave it out, or train again.")
    return np.array([trained_code[name] for name in names], dtype=np.int64)[codes]
