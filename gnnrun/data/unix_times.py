"""Recognising Unix times among numbers."""

import numpy as np


def looks_like_unix_times(values: np.ndarray, per_second: float) -> bool:
    """Whether they all lie between 1973 and 2286."""
    return bool(len(values)) and values.min() > 1e8 * per_second and values.max() < 1e10 * per_second
