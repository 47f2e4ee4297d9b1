"""Finding a house's main meter among the columns of a series."""

import numpy as np

from gnnrun.data.sensors import Series
from gnnrun.errors import InputError, listing, suggest
from gnnrun.tables.table import fold, words

ALL_METERS = "all"
MAIN_WORDS = (
    {"main", "mains", "aggregate", "aggregated", "agg"},
    {"total", "whole", "global", "site", "grid", "house"},
)
"""The surer ones first."""
UNIT_WORDS = frozenset({"power", "active", "meter", "load", "consumption", "w", "kw", "watts", "phase", "l"})
MOST_EXCEEDED = 0.02
"""The share of the time in which another meter may show more than the main one."""


def main_meters(series: Series, asked: str | list[str] | None) -> list[str]:
    """Another appliance's own meter is not there when the model is used, and would give away a share of the total."""
    if asked == ALL_METERS or (asked is None and len(series.sensors) == 1):
        return list(series.sensors)
    if asked is not None:
        return _named(series, [asked] if isinstance(asked, str) else asked)

    readings = series.values[:, :, 0]
    # A meter of power goes down as well as up, unlike one that counts energy.
    meters = np.flatnonzero((np.diff(readings, axis=0) < 0).any(0))
    names = [series.sensors[meter] for meter in meters]
    for usual in MAIN_WORDS:
        found = [name for name in names if _is_called(name, usual)]
        if found:
            return found
    if len(meters):
        highest = meters[np.nanmean(readings[:, meters], 0).argmax()]
        is_exceeded = (readings[:, meters] > readings[:, [highest]]).any(1)
        if is_exceeded.mean() <= MOST_EXCEEDED:
            return [series.sensors[highest]]
    raise InputError(f"Which of {listing(series.sensors, 8)} is the main meter? Name it with task.meter=NAME.")


def _named(series: Series, names: list[str]) -> list[str]:
    by_folded_name = {fold(name): name for name in series.sensors}
    for name in names:
        if fold(name) not in by_folded_name:
            raise InputError(f"task.meter: there is no sensor {name!r}. {suggest(name, series.sensors)}")
    return [by_folded_name[fold(name)] for name in names]


def _is_called(name: str, usual: set[str]) -> bool:
    """Whether the name is some of these words, apart from its unit."""
    telling = set(words(name)) - UNIT_WORDS
    return bool(telling) and telling <= usual
