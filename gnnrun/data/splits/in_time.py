"""Dividing items that have times, so that none trains on its own future."""

import numpy as np

from gnnrun.data.history import spell_times
from gnnrun.data.records import Parts
from gnnrun.errors import InputError

USUAL_TRAIN = 0.7
USUAL_VAL = 0.15


def last_share(
    items: np.ndarray, times: np.ndarray, share: float, rng: np.random.Generator, moments_before: int = 1
) -> tuple[np.ndarray, np.ndarray]:
    """The earlier items, and about this `share` of later ones. The earlier have `moments_before` times if they can.

    Items of one moment stay together, unless all are of one. Then none is another's future, and they are drawn.
    """
    moments, counts = np.unique(times[items], return_counts=True)
    if len(moments) < 2:
        shuffled = rng.permutation(items)
        num_later = max(1, round(share * len(items)))
        return shuffled[:-num_later], shuffled[-num_later:]
    share_from = counts[::-1].cumsum()[::-1] / len(items)
    first = min(moments_before, len(moments) - 1)
    start = moments[first + np.abs(share_from[first:] - share).argmin()]
    return items[times[items] < start], items[times[items] >= start]


def require_time_order(parts: Parts, times: np.ndarray, dated: bool, fix: str) -> None:
    for earlier, later in (("train", "val"), ("val", "test")):
        last, first = times[parts[earlier]].max(), times[parts[later]].min()
        if last > first:
            last_text, first_text = spell_times(np.array([last, first]), dated)
            raise InputError(
                f"This split would learn from the future: its {earlier} part goes on until {last_text}, and its "
                f"{later} part starts at {first_text}. {fix}"
            )
