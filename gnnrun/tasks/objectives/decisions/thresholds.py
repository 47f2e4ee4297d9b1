"""Choosing the probability from which an item counts as positive."""

import numpy as np

from gnnrun.data.flagging import at_each_threshold

MOST_DIGITS = 17


def best_threshold(metric: str, is_positive: np.ndarray, chances: np.ndarray) -> float:
    """The highest of those with the best `metric`. It lies midway between two items, so rounding moves neither."""
    levels, flagged = at_each_threshold(is_positive, chances)
    from_none = flagged._replace(hits=np.append(0, flagged.hits), false_alarms=np.append(0, flagged.false_alarms))
    best = int(from_none.score(metric).argmax())
    edges = np.concatenate([[1], levels, [0]])
    return _round_number_between(float(edges[best + 1]), float(edges[best]))


def _round_number_between(low: float, high: float) -> float:
    """Near the middle and with few digits, since people read it and type it."""
    middle = (low + high) / 2
    for digits in range(2, MOST_DIGITS):
        rounded = float(f"{middle:.{digits}g}")
        if abs(rounded - middle) < (high - low) / 4:
            return rounded
    return high
