"""Finding columns of dates that each new event overwrites, such as the day of a customer's last order.

Hiding one until it has passed would not do: it would be blank for just those who order again.
"""

from functools import cached_property

import numpy as np

from gnnrun.graphs.history.sources import Owner
from gnnrun.graphs.history.timeline import Relation, Timeline
from gnnrun.tables.event_times import OVERWRITTEN_WORDS
from gnnrun.tables.table import words
from gnnrun.tables.times import SECONDS_PER_DAY

FEWEST_NODES = 5
MOST = 0.8
"""The share of nodes for which a sign must hold. Real tables have exceptions, such as cancelled orders."""


class Overwriting:
    """It judges by a column's name, and by the events up to the moment `until`, which is the end of training."""

    def __init__(self, timeline: Timeline, until: float) -> None:
        self._timeline = timeline
        self._until = until

    def affects(self, column: str, dates: np.ndarray, owner: Owner, rows: np.ndarray) -> bool:
        """`dates` are those of some nodes, links or examples, and NaN where blank."""
        if not OVERWRITTEN_WORDS.isdisjoint(words(column)) and (dates > self._times_of(owner)[rows]).any():
            return True
        return owner == "nodes" and any(self._follows(dates, first[rows], last[rows]) for first, last in self._spans)

    def _follows(self, dates: np.ndarray, first: np.ndarray, last: np.ndarray) -> bool:
        """Whether the dates that have passed are those of each node's `last` event.

        That may also hold for the day on which an account was closed, but such a column is blank for the others.
        """
        tolerance = SECONDS_PER_DAY if self._timeline.history.dated else 0
        has_events = np.isfinite(last)
        is_telling = has_events & (dates <= self._until)
        is_telling[is_telling] = last[is_telling] - first[is_telling] > 2 * tolerance
        if np.count_nonzero(is_telling) < FEWEST_NODES or np.isfinite(dates[has_events]).mean() < MOST:
            return False
        return bool(np.mean(np.abs(dates[is_telling] - last[is_telling]) <= tolerance) >= MOST)

    @cached_property
    def _spans(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """The time of each node's first and last event: in each relation, and in all together."""
        spans = [self._span_in(relation) for relation in self._timeline.relations.values() if relation.has_times]
        if len(spans) > 1:
            firsts, lasts = zip(*spans, strict=True)
            spans.append((np.fmin.reduce(firsts), np.fmax.reduce(lasts)))
        return spans

    def _span_in(self, relation: Relation) -> tuple[np.ndarray, np.ndarray]:
        """NaN for a node without events."""
        nodes = np.arange(self._timeline.num_nodes)
        seen = relation.ledger.before(nodes, self._timeline.ticks(np.full(len(nodes), self._until)))
        times = np.append(relation.time, np.nan)
        has_events = seen.count > 0
        return times[np.where(has_events, seen.start, -1)], times[np.where(has_events, seen.stop - 1, -1)]

    def _times_of(self, owner: Owner) -> np.ndarray:
        """When each of its rows came to be."""
        history = self._timeline.history
        node_time = self._timeline.node_time
        if owner == "nodes":
            return node_time
        if owner == "examples":
            return np.empty(0) if history.examples is None else history.examples.time
        return node_time[history.network.link_index].max(0) if history.link_time is None else history.link_time
