"""Applying a model to users and their items: the best of the other items, or a score for given ones."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.data.records import Ratings, Record
from gnnrun.datasets.own.ratings import read_pairs
from gnnrun.errors import InputError, counted
from gnnrun.graphs.preprocessors.user_items import UserItemPreprocessor
from gnnrun.models.encoder import Encoder
from gnnrun.models.heads.user_items import UserItemHead
from gnnrun.models.model import Model
from gnnrun.models.sparse import Pattern
from gnnrun.tables import cells
from gnnrun.tables.table import TableSource
from gnnrun.tasks.predictors.asked_pairs import rounds_of_asking
from gnnrun.tasks.predictors.predictor import Predictions, Predictor, Query
from gnnrun.tasks.predictors.rating import rating_table
from gnnrun.tasks.predictors.top import USUAL_TOP, Top, best_for
from gnnrun.tasks.predictors.user_items.data import UserItemData, as_interactions

FEWEST_TO_DOUBT = 20
"""If so many rows have no item of training, the ids are of another kind. Fewer may be of one new user."""


class Embedded(NamedTuple):
    """Users are numbered as in the data, and items as in training."""

    users: Tensor
    items: Tensor
    is_unknown: np.ndarray
    """[users]: whether the model has nothing to go by, and `usual_scores` stand in."""


@dataclass(frozen=True, eq=False, kw_only=True)
class UserItemPredictor(Predictor[UserItemData]):
    asks_for_choices: ClassVar[bool] = False
    """If not, it asks for ratings."""
    preprocessor: UserItemPreprocessor

    @property
    @abstractmethod
    def column(self) -> str:
        """What the head's output is called in a table."""

    @property
    @abstractmethod
    def usual_scores(self) -> np.ndarray:
        """[items]: what stands in for the model where it knows nothing of the user, or of the item."""

    @abstractmethod
    def edges_in(self, ratings: Ratings) -> np.ndarray:
        """[ratings]: which of them join their user to their item."""

    def prepare(self, record: Record) -> UserItemData:
        ratings, _, notes = as_interactions(record, self.asks_for_choices)
        preprocessor = self.preprocessor
        item = preprocessor.items_of(ratings)
        if (item < 0).all() and len(item) >= FEWEST_TO_DOUBT:
            raise InputError(
                f"No item of this data, such as {ratings.items[0]!r}, is one of training, such as "
                f"{preprocessor.state.items[0]!r}. Use the same ids."
            )
        return UserItemData(ratings, item, preprocessor.num_items, self.edges_in(ratings), notes)

    def example(self, data: UserItemData) -> Graph:
        return self.preprocessor.training_graph().to(self.device)

    def predict(self, model: Model, data: UserItemData) -> Predictions:
        """Each user's best unseen items."""
        embedded = self.embedded(model.encoder, data, _all_rows(data))
        return Predictions(self._best_items(model, embedded, data, Query()), data.ratings.users, embedded.users)

    def embed(self, model: Model, data: UserItemData) -> tuple[np.ndarray, Tensor]:
        return data.ratings.users, self.embedded(model.encoder, data, _all_rows(data)).users

    def answer(self, model: Model, data: UserItemData, query: Query) -> pd.DataFrame:
        """From all of each user's items, those that training held out too."""
        if query.pairs is not None:
            return self._pairs(model, data, query.pairs)
        embedded = self.embedded(model.encoder, data, _all_rows(data))
        return self._best_items(model, embedded, data, query)

    def notes(self, data: UserItemData) -> list[str]:
        notes = list(data.notes)
        num_unknown = int((data.item < 0).sum())
        if num_unknown:
            notes.append(f"Left out {counted(num_unknown, 'row')} of items that training never met.")
        trained_as = self.preprocessor.trained_users(data.ratings)
        num_strangers = int(self._is_stranger(data, trained_as, self._edges(data, _all_rows(data))).sum())
        if num_strangers:
            notes.append(f"The model knows nothing of {counted(num_strangers, 'user')}, who get what is usual.")
        return notes

    def embedded(self, encoder: Encoder, data: UserItemData, shown: np.ndarray) -> Embedded:
        """Of each user, from their ratings `shown`."""
        trained_as = self.preprocessor.trained_users(data.ratings)
        edges = self._edges(data, shown if encoder.capabilities.reads_edges else shown[:0])
        z = encoder(self.preprocessor.transform(data.ratings, trained_as, edges).to(self.device)).output
        is_unknown = self._is_stranger(data, trained_as, edges)
        return Embedded(z[self.preprocessor.num_nodes :], z[: data.num_items], is_unknown)

    def _edges(self, data: UserItemData, shown: np.ndarray) -> np.ndarray:
        """The ratings among these that pass messages. An item that had no user in training has nothing to say."""
        if not self.preprocessor.has_edges:
            return shown[:0]
        has_users = np.append(self.preprocessor.popularity > 0, False)  # The last is for the item −1.
        return data.edges_among(shown[has_users[data.item[shown]]])

    def _is_stranger(self, data: UserItemData, trained_as: np.ndarray, edges: np.ndarray) -> np.ndarray:
        """[users]: whether each is none of training's, and has no edge either."""
        return (trained_as < 0) & (np.bincount(data.ratings.user[edges], minlength=len(trained_as)) == 0)

    def scores(self, head: UserItemHead, embedded: Embedded, user: np.ndarray, item: np.ndarray) -> np.ndarray:
        ends = torch.from_numpy(np.stack([user, item])).to(self.device)
        pairs = Pattern(ends[0], ends[1], (len(embedded.users), len(embedded.items)))
        return self.or_usual(head(embedded.users, embedded.items, pairs), embedded, user, item)

    def or_usual(self, scores: Tensor, embedded: Embedded, user: np.ndarray, item: np.ndarray) -> np.ndarray:
        """The head's `scores` of these pairs, but `usual_scores` where it had nothing to go by."""
        is_unknown = embedded.is_unknown[user] | (self.preprocessor.popularity[item] == 0)
        return np.where(is_unknown, self.usual_scores[item], scores.cpu().numpy())

    def best(
        self, head: UserItemHead, embedded: Embedded, users: np.ndarray, seen: sparse.csr_array, count: int
    ) -> Top:
        """Among the items that had a user in training, and that are not `seen`, which is [users, items]."""
        untrained = torch.from_numpy(np.flatnonzero(self.preprocessor.popularity == 0)).to(self.device)
        usual_scores = torch.from_numpy(self.usual_scores).to(embedded.items)

        def score(chunk: np.ndarray) -> Tensor:
            scores = head.against_all(embedded.users[chunk], embedded.items)
            scores[np.flatnonzero(embedded.is_unknown[chunk])] = usual_scores
            return scores.index_fill_(1, untrained, -torch.inf)

        return best_for(users, score, seen, count)

    def table(self, data: UserItemData, user: np.ndarray, item: np.ndarray, **columns: np.ndarray) -> pd.DataFrame:
        state = self.preprocessor.state
        titles = None if state.titles is None else np.array(state.titles, dtype=object)[item]
        return rating_table(data.ratings.users[user], np.array(state.items, dtype=object)[item], titles, **columns)

    def _best_items(self, model: Model, embedded: Embedded, data: UserItemData, query: Query) -> pd.DataFrame:
        assert isinstance(model.head, UserItemHead)
        users = query.wanted_among(data.ratings.users, "user")
        top = self.best(model.head, embedded, users, data.matrix(_all_rows(data)), query.top or USUAL_TOP)
        scores = self.scores(model.head, embedded, top.source, top.target)
        return self.table(data, top.source, top.target, rank=top.rank, **{self.column: scores})

    def _pairs(self, model: Model, data: UserItemData, pairs: TableSource) -> pd.DataFrame:
        assert isinstance(model.head, UserItemHead)
        ratings = data.ratings
        table, user_column, item_column = read_pairs(pairs, ratings)
        user = cells.positions_of(table[user_column], pd.Series(ratings.users, dtype="str"))
        item = cells.positions_of(table[item_column], pd.Series(self.preprocessor.state.items, dtype="str"))
        table.refuse(
            user < 0, user_column, "has no items to predict from. For new users, give theirs with dataset.path=FILE."
        )
        table.refuse(item < 0, item_column, "is not an item of the training data.")
        scores = np.empty(len(user), dtype=np.float32)
        for asked, shown in rounds_of_asking(np.stack([ratings.user, data.item]), np.stack([user, item])):
            embedded = self.embedded(model.encoder, data, shown)
            scores[asked] = self.scores(model.head, embedded, user[asked], item[asked])
        return self.table(data, user, item, **{self.column: scores})


def _all_rows(data: UserItemData) -> np.ndarray:
    return np.arange(len(data.item))
