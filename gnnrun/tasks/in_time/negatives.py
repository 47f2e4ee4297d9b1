"""Targets that a link could have had at its time, and did not."""

import numpy as np
import pandas as pd

from gnnrun.data.history import History
from gnnrun.data.leaks.hashing import mixed
from gnnrun.graphs.history.ledger import Ledger
from gnnrun.tasks.predictors.in_time.pairs import kinds_of
from gnnrun.tasks.predictors.network import require_links

MOST_ATTEMPTS = 30


class Negatives:
    """They are drawn among the nodes of the target's kind that had appeared strictly before the link.

    A link to a node that is new itself would stand out among those for that alone, so it is no example.
    """

    def __init__(self, history: History) -> None:
        assert history.link_time is not None
        self._time = history.link_time
        self._source, self._target = history.network.link_index
        appeared = _first_times(history, self._time)
        moments, tick = np.unique(appeared, return_inverse=True)
        kinds = kinds_of(history)
        ledger = Ledger(kinds, tick, kinds.max() + 1, len(moments))
        self._node_at = ledger.order
        self._place_of = np.argsort(ledger.order)
        self._pool = ledger.before(kinds[self._target], np.searchsorted(moments, self._time))
        self._directed = require_links(history.network).directed
        self._events = pd.Index(self._keys(np.arange(len(self._time)), self._target)).unique()

    @property
    def askable(self) -> np.ndarray:
        """The links that are examples."""
        has_other = self._pool.count > 1 + self._is_in_pool(self._source)
        return np.flatnonzero(self._is_in_pool(self._target) & has_other & (self._source != self._target))

    def draw(self, links: np.ndarray, seed: int, number: int) -> np.ndarray:
        """A node for each link. One that its source links to at that very moment is drawn again, a few times."""
        drawn = self._draw_once(links, seed, number)
        doubtful = np.arange(len(links))
        for attempt in range(1, MOST_ATTEMPTS):
            doubtful = doubtful[self._events.get_indexer(self._keys(links[doubtful], drawn[doubtful])) >= 0]
            drawn[doubtful] = self._draw_once(links[doubtful], seed, number + (attempt << 10))
        return drawn

    def _keys(self, links: np.ndarray, target: np.ndarray) -> np.ndarray:
        """A hash of each link's moment and source, with this target."""
        ends = np.stack([self._source[links], target])
        first, second = (ends if self._directed else np.sort(ends, axis=0)).astype(np.uint64)
        return mixed(mixed(mixed(self._time[links]) + first) + second)

    def _draw_once(self, links: np.ndarray, seed: int, number: int) -> np.ndarray:
        """A node for each link, other than its own ends. The draw follows from the link's past, and nothing later."""
        start = self._pool.start[links]
        count = self._pool.count[links]
        target_place = self._place_of[self._target[links]] - start
        has_source = self._is_in_pool(self._source)[links]
        source_place = np.where(has_source, self._place_of[self._source[links]] - start, count)

        luck = mixed(self._time[links]) + np.uint64(seed << 20 | number)
        for place in (target_place, source_place, _count_equal_before(self._time[links])):
            luck = mixed(luck) + place.astype(np.uint64)
        drawn = (mixed(luck) % (count - 1 - has_source).astype(np.uint64)).astype(np.int64)
        for taken in (np.minimum(source_place, target_place), np.maximum(source_place, target_place)):
            drawn += drawn >= taken
        return self._node_at[start + drawn]

    def _is_in_pool(self, nodes: np.ndarray) -> np.ndarray:
        place = self._place_of[nodes]
        return (self._pool.start <= place) & (place < self._pool.stop)


def _first_times(history: History, link_time: np.ndarray) -> np.ndarray:
    """[nodes]: each one's own time, or else that of its first link."""
    if history.node_time is not None:
        return history.node_time
    first = np.full(len(history.network), np.inf)
    for nodes in history.network.link_index:
        np.minimum.at(first, nodes, link_time)
    return first


def _count_equal_before(in_order: np.ndarray) -> np.ndarray:
    return np.arange(len(in_order)) - np.searchsorted(in_order, in_order)
