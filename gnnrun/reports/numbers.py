"""Numbers as people read them."""

import math
import re

NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?")


def number(value: float, sign: str = "") -> str:
    """Larger values get fewer decimals, and NaN is left blank. With `sign="+"` a positive value shows its sign."""
    if math.isnan(value):
        return ""
    if abs(value) < 100:
        decimals = 3
    elif abs(value) < 10_000:
        decimals = 1
    else:
        decimals = 0
    return f"{value:{sign}.{decimals}f}"


def spread(mean: float, sd: float) -> str:
    """`0.812 ± 0.004`, or the mean alone where there was one run."""
    if math.isnan(sd):
        return number(mean)
    return f"{number(mean)} ± {number(sd)}"


def count_text(count: float) -> str:
    """To three digits: `812`, `23.1k`, `1.5M`."""
    rounded = float(f"{count:.3g}")
    for unit, size in (("G", 1e9), ("M", 1e6), ("k", 1e3)):
        if rounded >= size:
            return f"{rounded / size:g}{unit}"
    return f"{rounded:g}"


def is_number(text: str) -> bool:
    return NUMBER.fullmatch(text) is not None
