"""From ratings or clicks to a graph of items and users."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from gnnrun.data.feature_states import UsersNames
from gnnrun.data.graph import Graph
from gnnrun.data.records import Ratings
from gnnrun.errors import InputError
from gnnrun.graphs.builders.builder import Builder, Given, NoEdges
from gnnrun.graphs.preprocessors.preprocessor import Preprocessor

MOST_LEVELS = 11
"""Enough for half stars, and for marks from 0 to 10."""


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
    """The nodes are the items, and then training's users. Each is known by its id alone.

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

    def training_graph(self) -> Graph:
        return self._graph(np.empty(0, dtype=np.int64), np.empty((3, 0), dtype=np.int64))

    def transform(self, ratings: Ratings, shown: np.ndarray) -> Graph:
        """Training's graph, and after its nodes one for each user of `ratings`.

        These hear from the items of their ratings `shown`, and send nothing back. So what one user is offered does not
        depend on who else is asked about.
        """
        item = self.items_of(ratings)
        shown = shown[item[shown] >= 0]
        level = nearest_level(self.state.levels.numpy(), ratings.values[shown])
        return self._graph(self.trained_users(ratings), np.stack([ratings.user[shown], item[shown], level]))

    def trained_users(self, ratings: Ratings) -> np.ndarray:
        """[users]: each one's number in training, or −1.

        Another file may use the same ids for other people. So a user must also have half of their items of training.
        """
        same_id = _places_in(self.state.users, ratings.users)
        user, item, _ = self.state.edges.long().numpy()
        width = self.num_items + 1
        is_there = pd.Index(user * width + item).isin(same_id[ratings.user] * width + self.items_of(ratings))
        num_users = len(self.state.users)
        counts = np.bincount(user, minlength=num_users).clip(min=1)
        is_the_same = 2 * np.bincount(user, is_there, num_users) >= counts
        return np.where(is_the_same[same_id], same_id, -1)

    def _graph(self, trained_as: np.ndarray, heard: np.ndarray) -> Graph:
        """`trained_as` has an entry for each further user, and `heard` their edges, as the state has training's."""
        user, item, level = self.state.edges.long().numpy()
        user = user + self.num_items
        further_user, further_item, further_level = heard
        edge_index = np.hstack([[item, user], [user, item], [further_item, self.num_nodes + further_user]])
        edge_type = np.concatenate([level, level, further_level])
        kept = slice(0 if isinstance(self.builder, NoEdges) else None)

        has_id = np.flatnonzero(trained_as >= 0)
        own = np.arange(self.num_nodes)
        entries = np.hstack([[own, own], [self.num_nodes + has_id, self.num_items + trained_as[has_id]]])
        shape = (self.num_nodes + len(trained_as), self.num_nodes)
        ones = torch.ones(entries.shape[1])
        return Graph(
            x=torch.sparse_coo_tensor(
                torch.from_numpy(entries), ones, shape, is_coalesced=True, check_invariants=False
            ),
            edge_index=torch.from_numpy(edge_index[:, kept]),
            edge_type=torch.from_numpy(edge_type[kept]) if len(self.state.levels) else None,
            num_relations=len(self.state.levels),
            undirected=not len(trained_as),
        )


def nearest_level(levels: np.ndarray, values: np.ndarray) -> np.ndarray:
    return np.searchsorted((levels[1:] + levels[:-1]) / 2, values)


def _levels_of(values: np.ndarray) -> np.ndarray:
    """The values that occur or, if they are many, the means of equally full groups of them."""
    distinct = np.unique(values)
    if len(distinct) <= MOST_LEVELS:
        return distinct.astype(np.float64)
    return np.unique([group.mean() for group in np.array_split(np.sort(values), MOST_LEVELS)])


def _places_in(known: list[str], ids: np.ndarray) -> np.ndarray:
    return pd.Index(np.array(known, dtype=object)).get_indexer(ids)
