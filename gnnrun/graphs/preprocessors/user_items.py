"""From ratings or clicks to a graph of items and users."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from gnnrun.data.features.states import UsersNames
from gnnrun.data.graph import Graph
from gnnrun.data.records import Ratings
from gnnrun.errors import InputError
from gnnrun.graphs.batching.ratings import user_item_keys
from gnnrun.graphs.builders.builder import Builder, Given, NoEdges
from gnnrun.graphs.preprocessors.preprocessor import Preprocessor

MOST_LEVELS = 11
"""Enough for half stars, and for marks from 0 to 10."""
NEARLY_ALL = 0.9


@dataclass(frozen=True, eq=False, kw_only=True)
class UserItemState:
    kind: Literal["user_items"] = "user_items"
    users: UsersNames
    items: UsersNames
    titles: UsersNames | None
    levels: Tensor
    """The rating that each type of edge stands for, in rising order. It is empty if edges have no types."""
    edges: Tensor
    """[3, edges]: the user, the item and the level of each rating of training."""
    label_copies: tuple[str, ...] = ()


class UserItemPreprocessor(Preprocessor[UserItemState]):
    """A graph's nodes come in this order:

        items               each is known by its id alone
        training's users    likewise, and joined both ways to their items of training
        asked users         only in `transform`: they hear from their items, and send nothing back

    So what one user is offered does not depend on who else is asked about. A user of training who is asked about has
    two nodes, with the same id.

    An item's embedding depends on all who rated it. So the saved state holds the whole graph of training.
    """

    @classmethod
    def require_builder(cls, builder: Builder) -> None:
        if not isinstance(builder, Given | NoEdges):
            raise InputError("This task joins each user to their items. Use graph=given, or graph=none.")

    @classmethod
    def fit(cls, ratings: Ratings, builder: Builder, train: np.ndarray, has_levels: bool) -> "UserItemPreprocessor":
        levels = _levels_of(ratings.values[train]) if has_levels else np.empty(0)
        edges = np.stack([ratings.user[train], ratings.item[train], nearest_level(levels, ratings.values[train])])
        state = UserItemState(
            users=ratings.users.tolist(),
            items=ratings.items.tolist(),
            titles=None if ratings.titles is None else ratings.titles.tolist(),
            levels=torch.from_numpy(levels),
            edges=torch.from_numpy(edges).int(),
        )
        return cls(builder, state)

    @property
    def num_items(self) -> int:
        return len(self.state.items)

    @property
    def num_nodes(self) -> int:
        return self.num_items + len(self.state.users)

    @cached_property
    def popularity(self) -> np.ndarray:
        """[items]: how many users each had in training."""
        return np.bincount(self.state.edges[1].numpy(), minlength=self.num_items)

    def items_of(self, ratings: Ratings) -> np.ndarray:
        """[ratings]: each one's item as training numbers it, or −1."""
        return _places_in(self.state.items, ratings.items)[ratings.item]

    @property
    def has_edges(self) -> bool:
        return not isinstance(self.builder, NoEdges)

    def training_graph(self) -> Graph:
        return self._graph(np.empty(0, dtype=np.int64), np.empty((3, 0), dtype=np.int64))

    def transform(self, ratings: Ratings, trained_as: np.ndarray, edges: np.ndarray) -> Graph:
        """With an asked user for each of `ratings`. `trained_as` is from `trained_users`, and `edges` are ratings."""
        level = nearest_level(self.state.levels.numpy(), ratings.values[edges])
        return self._graph(trained_as, np.stack([ratings.user[edges], self.items_of(ratings)[edges], level]))

    def trained_users(self, ratings: Ratings) -> np.ndarray:
        """[users]: each one's number in training, or −1.

        Another file may use the same ids for other people. So a user must also have half of their items of training.
        """
        same_id = _places_in(self.state.users, ratings.users)
        user, item, _ = self.state.edges.long().numpy()
        given = user_item_keys(same_id[ratings.user], self.items_of(ratings))
        is_there = pd.Index(user_item_keys(user, item)).isin(given)
        num_users = len(self.state.users)
        counts = np.bincount(user, minlength=num_users).clip(min=1)
        is_the_same = 2 * np.bincount(user, is_there, num_users) >= counts
        return np.where(is_the_same[same_id], same_id, -1)

    def _graph(self, trained_as: np.ndarray, asked_edges: np.ndarray) -> Graph:
        """`trained_as` has an entry for each asked user, and `asked_edges` are theirs, in the form of the state's."""
        training_edges = self.state.edges if self.has_edges else self.state.edges[:, :0]
        user, item, level = training_edges.long().numpy()
        user = user + self.num_items
        asked_user, asked_item, asked_level = asked_edges
        edge_index = np.hstack([[item, user], [user, item], [asked_item, self.num_nodes + asked_user]])
        edge_type = np.concatenate([level, level, asked_level])

        has_id = np.flatnonzero(trained_as >= 0)
        own = np.arange(self.num_nodes)
        entries = np.hstack([[own, own], [self.num_nodes + has_id, self.num_items + trained_as[has_id]]])
        shape = (self.num_nodes + len(trained_as), self.num_nodes)
        ones = torch.ones(entries.shape[1])
        return Graph(
            x=torch.sparse_coo_tensor(
                torch.from_numpy(entries), ones, shape, is_coalesced=True, check_invariants=False
            ),
            edge_index=torch.from_numpy(edge_index),
            edge_type=torch.from_numpy(edge_type) if len(self.state.levels) else None,
            num_relations=len(self.state.levels),
            undirected=not len(trained_as),
        )


def nearest_level(levels: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.searchsorted((levels[1:] + levels[:-1]) / 2, values)


def _levels_of(values: np.ndarray) -> np.ndarray:
    """The commonest values, if they are nearly all. Otherwise the means of equally full groups of the values."""
    distinct, counts = np.unique(values, return_counts=True)
    commonest = np.argsort(-counts, kind="stable")[:MOST_LEVELS]
    if counts[commonest].sum() >= NEARLY_ALL * len(values):
        return np.sort(distinct[commonest]).astype(np.float64)
    return np.unique([group.mean() for group in np.array_split(np.sort(values), MOST_LEVELS)])


def _places_in(known: list[str], ids: np.ndarray) -> np.ndarray:
    return pd.Index(np.array(known, dtype=object)).get_indexer(ids)
