"""Finding columns of dates that each new event overwrites, such as the day of a customer's last order.

Hiding one until it has passed would not do: it would be blank for just those who order again.
"""

from collections.abc import Collection

import numpy as np

from gnnrun.graphs.history.sources import Owner
from gnnrun.graphs.history.timeline import Relation, Timeline
from gnnrun.tables.date_names import names_an_ending, names_the_latest
from gnnrun.tables.times import SECONDS_PER_DAY

FEWEST_NODES = 5
MOST_EVENTS_AFTER = 0.2
"""Some events may follow even an overwritten date, such as cancelled orders. Half follow a date that is unrelated."""
MOST_ENDED = 0.8
"""If more nodes have a date of ending, it is rather that of their last event so far."""
LONGEST_MONTH = 31 * SECONDS_PER_DAY


class Overwriting:
    """It judges by a column's name, and by the events up to the moment `until`, which is the end of training."""

    def __init__(self, timeline: Timeline, until: float, fixed_dates: Collection[str] = ()) -> None:
        """The user vouches that the columns `fixed_dates` are set once and never changed."""
        self._timeline = timeline
        self._until = until
        self._fixed_dates = fixed_dates

    def affects(self, column: str, dates: np.ndarray, owner: Owner, rows: np.ndarray) -> bool:
        """`dates` are those of some nodes, links or examples, and NaN where blank."""
        if column in self._fixed_dates:
            return False
        if names_the_latest(column) and (dates > self._times_of(owner)[rows]).any():
            return True
        if owner != "nodes":
            return False
        relations = [relation for relation in self._timeline.relations.values() if relation.has_times]
        return any(self._ends_events(column, dates, rows, some) for some in [relations, *([one] for one in relations)])

    def _ends_events(self, column: str, dates: np.ndarray, nodes: np.ndarray, relations: list[Relation]) -> bool:
        """Whether hardly any of a node's events in these relations follow its date, once that has passed."""
        num_events = self._count(nodes, np.full(len(nodes), self._until), relations)
        has_events = num_events > 0
        if not has_events.any():
            return False
        if names_an_ending(column) and np.isfinite(dates[has_events]).mean() < MOST_ENDED:
            return False  # The day on which an account was closed ends its events too, and is rightly known then.

        dated = self._timeline.history.dated
        precision = _precision_of(dates) if dated else 0
        is_telling = has_events & (dates + precision < self._until)
        is_telling[is_telling] = self._span(nodes[is_telling], relations) > (2 * SECONDS_PER_DAY if dated else 0)
        if np.count_nonzero(is_telling) < FEWEST_NODES:
            return False
        num_by_then = self._count(nodes[is_telling], np.nextafter(dates[is_telling] + precision, np.inf), relations)
        return bool(np.mean(1 - num_by_then / num_events[is_telling]) <= MOST_EVENTS_AFTER)

    def _count(self, nodes: np.ndarray, times: np.ndarray, relations: list[Relation]) -> np.ndarray:
        """Each node's events before its time."""
        ticks = self._timeline.ticks(times)
        return sum((relation.ledger.before(nodes, ticks).count for relation in relations), np.zeros(len(nodes)))

    def _span(self, nodes: np.ndarray, relations: list[Relation]) -> np.ndarray:
        """From each node's first event to its last. If all are of one moment, any later date would end them."""
        ticks = self._timeline.ticks(np.full(len(nodes), self._until))
        first = np.full(len(nodes), np.inf)
        last = np.full(len(nodes), -np.inf)
        for relation in relations:
            seen = relation.ledger.before(nodes, ticks)
            some = seen.count > 0
            first[some] = np.minimum(first[some], relation.time[seen.start[some]])
            last[some] = np.maximum(last[some], relation.time[seen.stop[some] - 1])
        return last - first

    def _times_of(self, owner: Owner) -> np.ndarray:
        """When each of its rows came to be."""
        history = self._timeline.history
        node_time = self._timeline.node_time
        if owner == "nodes":
            return node_time
        if owner == "examples":
            return np.empty(0) if history.examples is None else history.examples.time
        return node_time[history.network.link_index].max(0) if history.link_time is None else history.link_time


def _precision_of(dates: np.ndarray) -> float:
    """A month may be written as its first day."""
    moments = dates[np.isfinite(dates)].astype("datetime64[s]")
    return LONGEST_MONTH if (moments == moments.astype("datetime64[M]")).all() else SECONDS_PER_DAY
