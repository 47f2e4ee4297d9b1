"""Ratings or clicks, as the tasks on the graph of users and items take them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gnnrun.data.history import History
from gnnrun.data.records import PARTS, Parts, Ratings, Record
from gnnrun.errors import counted
from gnnrun.graphs.batching.ratings import chosen_matrix
from gnnrun.tasks.advice import wrong_kind


class Interactions(NamedTuple):
    ratings: Ratings
    time: np.ndarray | None = None
    """Of each rating."""
    notes: tuple[str, ...] = ()


def as_interactions(record: Record, asks_for_choices: bool) -> Interactions:
    """Of a user's events with one item, a history keeps the first. What is asked is which item is new to them.

    In a log of 0 and 1, an item that was only shown may still be chosen later. So the first choice is kept, if asked.
    """
    if isinstance(record, Ratings):
        return Interactions(record)
    kinds = record.network.kinds if isinstance(record, History) else None
    if not isinstance(record, History) or kinds is None or kinds.names != ("user", "item") or record.link_time is None:
        raise wrong_kind("This task needs users and items, as dataset=ratings reads them", record)
    network = record.network
    assert network.links is not None
    assert network.typed_ids is not None
    source, target = network.links.index
    rows = np.arange(len(source))
    labels = network.links.labels
    if asks_for_choices and labels is not None and np.unique(labels.values).tolist() == [0, 1]:
        rows = np.flatnonzero(labels.values[:, 0])
    first = rows[np.unique(source[rows] * len(network) + target[rows], return_index=True)[1]]
    links = network.links.take(first)
    place = np.full(len(source), -1)
    place[first] = np.arange(len(first))
    num_users = np.count_nonzero(kinds.codes == 0)
    ratings = Ratings(
        users=network.typed_ids[:num_users],
        items=network.typed_ids[num_users:],
        user=source[first],
        item=target[first] - num_users,
        values=np.ones(len(first)) if links.labels is None else links.labels.values[:, 0],
        are_clicks=links.labels is None,
        splits=tuple(
            Parts(*(np.sort(place[parts[part]][place[parts[part]] >= 0]) for part in PARTS))
            for parts in network.links.splits
        ),
        inferred_options=record.inferred_options,
    )
    notes = []
    if len(rows) < len(source):
        notes.append(f"Left out {counted(len(source) - len(rows), 'row')} with a 0, in which nothing was chosen.")
    if len(first) < len(rows):
        notes.append(f"Left out {counted(len(rows) - len(first), 'row')} in which a user meets an item again.")
    return Interactions(ratings, record.link_time[first], tuple(notes))


@dataclass(frozen=True, eq=False)
class UserItemData:
    ratings: Ratings
    item: np.ndarray
    """[ratings]: each one's item as training numbers it, or −1."""
    num_items: int
    """Of training."""
    is_an_edge: np.ndarray
    """[ratings]"""
    notes: tuple[str, ...]

    def edges_among(self, rows: np.ndarray) -> np.ndarray:
        return rows[self.is_an_edge[rows]]

    def matrix(self, rows: np.ndarray) -> sparse.csr_array:
        """[users, training's items], with a 1 for each of these ratings."""
        return chosen_matrix(self.ratings, self.item, rows, self.num_items)
