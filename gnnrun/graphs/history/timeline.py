"""A history's links, laid out so that those which a node had before any moment are found at once."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gnnrun.data.history import ALWAYS, NEVER, History
from gnnrun.graphs.history.ledger import Ledger, Slices
from gnnrun.tables.times import SECONDS_PER_DAY

INSTANT = 2**-10
"""In seconds. Times since 1970 can hold it exactly."""


class Way(NamedTuple):
    """Some links, walked in one direction. Each array has an entry for each step."""

    link: np.ndarray
    owner: np.ndarray
    """The node that the step starts from."""
    neighbour: np.ndarray
    is_backwards: np.ndarray


@dataclass(frozen=True, eq=False)
class Relation:
    """One way to get from a node to its neighbours. Each array has an entry for each place in the `ledger`."""

    ledger: Ledger
    link: np.ndarray
    neighbour: np.ndarray
    is_backwards: np.ndarray
    time: np.ndarray
    """From when on the link and the neighbour are both there."""

    @cached_property
    def has_times(self) -> bool:
        return bool(len(self.time)) and bool(self.time.max() > ALWAYS)


class Timeline:
    """In tables, each column of links gives two relations. Any other links are one relation for each direction."""

    def __init__(self, history: History, has_edges: bool = True) -> None:
        self.history = history
        self.num_nodes = len(history.network)
        self.node_time = np.full(self.num_nodes, ALWAYS) if history.node_time is None else history.node_time
        of_links = () if history.link_time is None else history.link_time
        self.moments = np.unique(np.concatenate([self.node_time, of_links]))
        self._node_known = self._when_nodes_are_known()
        self._link_known = None if history.link_time is None else _when_known(history.link_time, history.dated)
        self._steps = np.unique(
            np.concatenate([self._node_known, () if self._link_known is None else self._link_known])
        )
        ways = _ways(history) if has_edges else {}
        self.relations = {name: self._relation(way, self.num_nodes) for name, way in ways.items()}

    def ticks(self, times: np.ndarray) -> np.ndarray:
        return np.searchsorted(self._steps, times)

    @property
    def all_known_from(self) -> float:
        return float(self._steps[np.isfinite(self._steps)].max(initial=ALWAYS)) + (INSTANT if self.history.dated else 0)

    @property
    def last_moment(self) -> float:
        return float(self.moments[np.isfinite(self.moments)].max(initial=ALWAYS))

    @property
    def between_pairs(self) -> Relation:
        """Its owners are pairs of nodes, which `pair_before` looks up."""
        return self._pairs[1]

    def pair_before(self, pairs: np.ndarray, ticks: np.ndarray) -> Slices:
        """The earlier links from each source to its target, as places in `between_pairs`."""
        keys, relation = self._pairs
        wanted = self._pair_keys(*pairs)
        pair = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        return relation.ledger.before(pair, np.where(keys[pair] == wanted, ticks, 0))

    @cached_property
    def _pairs(self) -> tuple[np.ndarray, Relation]:
        source, target = self.history.network.link_index
        keys, pair = np.unique(self._pair_keys(source, target), return_inverse=True)
        way = Way(np.arange(len(pair)), pair, target, np.zeros(len(pair), dtype=bool))
        return keys, self._relation(way, len(keys))

    def _pair_keys(self, source: np.ndarray, target: np.ndarray) -> np.ndarray:
        links = self.history.network.links
        if links is not None and not links.directed:
            source, target = np.minimum(source, target), np.maximum(source, target)
        return source * self.num_nodes + target

    def _when_nodes_are_known(self) -> np.ndarray:
        """Each table has its own clock. Where links have times, a link vouches for its ends."""
        if self.history.link_time is not None:
            return self.node_time
        node_type = self.history.network.node_type if self.history.is_relational else None
        tables = np.zeros(self.num_nodes, dtype=int) if node_type is None else node_type
        known = self.node_time.copy()
        for table in np.unique(tables):
            known[tables == table] = _when_known(self.node_time[tables == table], self.history.dated)
        return known

    def _relation(self, way: Way, num_owners: int) -> Relation:
        time = self.node_time[way.neighbour]
        known = self._node_known[way.neighbour]
        if self.history.link_time is not None and self._link_known is not None:
            time = np.maximum(time, self.history.link_time[way.link])
            known = np.maximum(known, self._link_known[way.link])
        steps = np.flatnonzero(time < NEVER)
        ledger = Ledger(way.owner[steps], self.ticks(known[steps]), num_owners, len(self._steps))
        steps = steps[ledger.order]
        return Relation(ledger, way.link[steps], way.neighbour[steps], way.is_backwards[steps], time[steps])


def _when_known(times: np.ndarray, dated: bool) -> np.ndarray:
    """What has only a date may have happened at any time of that day. So it is known when the day ends."""
    are_days = dated and not (times[np.isfinite(times)] % SECONDS_PER_DAY).any()
    return times + (SECONDS_PER_DAY - INSTANT) if are_days else times


def _ways(history: History) -> dict[str, Way]:
    links = history.network.links
    if links is None:
        return {}

    def way(chosen: np.ndarray, is_backwards: bool) -> Way:
        owner, neighbour = links.index[::-1, chosen] if is_backwards else links.index[:, chosen]
        return Way(chosen, owner, neighbour, np.full(len(chosen), is_backwards))

    every_link = np.arange(len(links))
    if history.is_relational:
        ways = {}
        for code, name in enumerate(links.type_names):
            of_column = every_link[links.type == code]
            ways[f"along {name}"] = way(of_column, is_backwards=False)
            ways[f"back along {name}"] = way(of_column, is_backwards=True)
        return ways
    if links.directed:
        return {"outgoing": way(every_link, is_backwards=False), "incoming": way(every_link, is_backwards=True)}

    source, target = links.index
    mirrored = every_link[source != target]
    link = np.append(every_link, mirrored)
    owner, neighbour = np.append(source, target[mirrored]), np.append(target, source[mirrored])
    in_order = np.argsort(link, kind="stable")
    return {"edges": Way(link[in_order], owner[in_order], neighbour[in_order], np.zeros(len(link), dtype=bool))}
