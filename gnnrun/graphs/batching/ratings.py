"""Each user's ratings as a signal on a graph of items."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from gnnrun.data.features.states import UsersNames
from gnnrun.data.gpu.sending import send
from gnnrun.data.graph import Graph
from gnnrun.data.records import Ratings
from gnnrun.graphs.batching.shared import SharedGraph

USER_SHRINKAGE = 5


@dataclass(frozen=True, eq=False, kw_only=True)
class Biases:
    """What the training ratings say of each item, before any graph."""

    items: UsersNames
    titles: UsersNames | None
    of_items: Tensor
    mean: float
    deviation: float
    lowest: float
    highest: float


class UserBatch(NamedTuple):
    graph: Graph
    user_bias: np.ndarray


class RatingSignals:
    """Items are numbered as in `biases`, with −1 for one that training never met. `nodes` are those on the graph.

    With `centre`, a signal is each rating less the mean, the item's bias and the user's, beside a flag for being
    rated. Without, it is the rating itself, and 0 where there is none.
    """

    def __init__(
        self, ratings: Ratings, item: np.ndarray, biases: Biases, nodes: np.ndarray, graph: Graph, centre: bool
    ) -> None:
        self.ratings = ratings
        self.item = item
        """Of each rating."""
        self.biases = biases
        self.nodes = nodes
        self.centre = centre
        self.shared = SharedGraph(graph)
        self.item_ids = np.array(biases.items, dtype=object)

        # Both have a last entry for the unknown item.
        self._item_bias = np.append(biases.of_items.numpy(), 0)
        self.node_of_item = np.full(len(biases.items) + 1, -1)
        self.node_of_item[nodes] = np.arange(len(nodes))

    def by_user(self, shown: np.ndarray) -> sparse.csr_array:
        """[users, ratings], with an entry for each of the ratings `shown`, so that a user's are quick to find."""
        ratings = self.ratings
        entries = (np.ones(len(shown), dtype=bool), (ratings.user[shown], shown))
        return sparse.csr_array(entries, shape=(len(ratings.users), len(ratings.values)))

    def as_matrix(self, rows: np.ndarray) -> sparse.csr_array:
        """[users, items], with a 1 for each of these ratings whose item training met."""
        return chosen_matrix(self.ratings, self.item, rows, len(self.item_ids))

    def of_users(self, users: np.ndarray, shown: sparse.csr_array, device: torch.device) -> UserBatch:
        """`shown` comes from `by_user`."""
        member, ratings = entries_of(shown, users)
        return self.of_ratings(ratings, member, len(users), device)

    def of_ratings(self, ratings: np.ndarray, member: np.ndarray, num_users: int, device: torch.device) -> UserBatch:
        """`member` says which of the batch's users gave each of the `ratings`."""
        values = self.ratings.values[ratings]
        item = self.item[ratings]
        residual = values - self.biases.mean - self._item_bias[item]
        user_bias = user_biases(residual, member, num_users)

        columns = [values]
        if self.centre:
            columns = [(residual - user_bias[member]) / self.biases.deviation, np.ones(len(values))]
        node = self.node_of_item[item]
        on_graph = np.flatnonzero(node >= 0)
        places = (member * len(self.nodes) + node)[on_graph]
        signals = np.zeros((num_users, len(self.nodes), len(columns)), dtype=np.float32)
        for channel, column in zip(signals.reshape(-1, len(columns)).T, columns, strict=True):
            channel[places] = column[on_graph]
        return UserBatch(self.shared.carrying(send(signals, device)), user_bias)

    def from_biases(self, batch: UserBatch, member: np.ndarray, item: np.ndarray) -> np.ndarray:
        """The ratings of `item` by the batch's `member`, as the biases alone would have them."""
        return self.biases.mean + self._item_bias[item] + batch.user_bias[member]


def chosen_matrix(ratings: Ratings, item: np.ndarray, rows: np.ndarray, num_items: int) -> sparse.csr_array:
    """[users, num_items], with a 1 for each of the ratings `rows`, unless its `item` is −1."""
    rows = rows[item[rows] >= 0]
    entries = (np.ones(len(rows), dtype=np.float32), (ratings.user[rows], item[rows]))
    return sparse.csr_array(entries, shape=(len(ratings.users), num_items))


def user_item_keys(user: np.ndarray, item: np.ndarray) -> np.ndarray:
    """One number for each pair. Either may be −1."""
    return user.astype(np.int64) * 2**32 + item


def user_biases(residual: np.ndarray, user: np.ndarray, num_users: int) -> np.ndarray:
    """[num_users]: the mean of what the items' biases leave of each one's ratings, shrunk towards 0."""
    return np.bincount(user, residual, num_users) / (np.bincount(user, minlength=num_users) + USER_SHRINKAGE)


def entries_of(matrix: sparse.csr_array, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The row and the column of each entry of `matrix[rows]`. SciPy's checks would take longer than a small step."""
    starts = matrix.indptr[rows]
    counts = matrix.indptr[rows + 1] - starts
    entries = np.arange(counts.sum()) + np.repeat(starts - counts.cumsum() + counts, counts)
    return np.repeat(np.arange(len(rows)), counts), matrix.indices[entries]
