"""Recognising Unix times among numbers."""

import numpy as np

EARLIEST = 1e8
"""In seconds since 1970. That is in 1973: smaller numbers are more often counts or ids."""
LATEST = 1e10
"""In 2286."""
UNITS_PER_SECOND = (1, 1e3, 1e6, 1e9)


def looks_like_unix_times(values: np.ndarray, per_second: float) -> bool:
    """Whether all of them are plausible times, in a unit of which there are `per_second` in a second."""
    if len(values) == 0:
        return False
    return float(values.min()) > EARLIEST * per_second and float(values.max()) < LATEST * per_second


def are_unix_times_in_some_unit(values: np.ndarray) -> bool:
    """NaN stands for a blank."""
    known = values[~np.isnan(values)]
    return any(looks_like_unix_times(known, per_second) for per_second in UNITS_PER_SECOND)
