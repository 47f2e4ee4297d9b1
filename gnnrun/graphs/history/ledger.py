"""Entries by their owner and in the order of time, so that all that an owner had before some moment is one slice."""

from typing import NamedTuple

import numpy as np


class Slices(NamedTuple):
    start: np.ndarray
    stop: np.ndarray

    @property
    def count(self) -> np.ndarray:  # type: ignore[override]
        return self.stop - self.start


class Ledger:
    """Times are given as *ticks*: the number of the history's distinct moments that lie strictly before them.

    An entry is earlier than a moment just if its tick is lower. This is the one place that decides what can be seen.
    """

    def __init__(self, owner: np.ndarray, tick: np.ndarray, num_owners: int, num_ticks: int) -> None:
        self._stride = num_ticks + 1
        keys = owner * self._stride + tick
        self.order = np.argsort(keys, kind="stable")
        """[entries]: which of the given entries is at each place. Those of one moment keep their order."""
        self._keys = keys[self.order]
        self._starts = np.append(0, np.bincount(owner, minlength=num_owners).cumsum())

    def before(self, owner: np.ndarray, tick: np.ndarray) -> Slices:
        """The places of each owner's entries that are strictly earlier than the tick."""
        start = self._starts[owner]
        stop = start.copy()
        having = np.flatnonzero(self._starts[owner + 1] > start)
        wanted = owner[having] * self._stride + tick[having]
        in_order = np.argsort(wanted)  # Searching in order stays in the cache, and is several times as fast.
        stop[having[in_order]] = np.searchsorted(self._keys, wanted[in_order])
        return Slices(start, stop)
