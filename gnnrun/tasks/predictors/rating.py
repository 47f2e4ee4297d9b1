"""Applying a model to users' ratings, to predict their others."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from torch import Tensor

from gnnrun.data.gpu.sending import send_together
from gnnrun.data.graph import Graph
from gnnrun.data.records import Ratings, Record
from gnnrun.datasets.own.ratings import read_pairs
from gnnrun.errors import InputError, counted
from gnnrun.graphs.batching.order import in_batches
from gnnrun.graphs.batching.ratings import RatingSignals, UserBatch, entries_of
from gnnrun.graphs.preprocessors.ratings import RatingPreprocessor
from gnnrun.models.heads.rating import AskedRatings, RatingHead
from gnnrun.models.model import Model, Shape
from gnnrun.models.readout.pooling import pool
from gnnrun.tables import cells
from gnnrun.tables.table import TableSource
from gnnrun.tasks.items import find_item
from gnnrun.tasks.objectives.objective import Outcome
from gnnrun.tasks.predictors.asked_pairs import rounds_of_asking
from gnnrun.tasks.predictors.explanation import ExplanationTarget
from gnnrun.tasks.predictors.predictor import Predictions, Predictor, Query
from gnnrun.tasks.predictors.top import USUAL_TOP, Top, best_of

NEEDS_RATINGS = (
    "This task needs ratings, and the data has none. Name their column with dataset.rating, or rank items with "
    "task=recommend."
)


@dataclass(frozen=True, eq=False)
class RatingData:
    signals: RatingSignals
    shown: sparse.csr_array
    """The ratings that the model may read, by user."""


def as_ratings(record: Record) -> Ratings:
    if not isinstance(record, Ratings):
        raise InputError("task=rating needs ratings: dataset=movielens, or dataset=ratings for your own.")
    require_ratings(record)
    return record


def require_ratings(ratings: Ratings) -> None:
    if ratings.are_clicks:
        raise InputError(NEEDS_RATINGS)


class Questions(NamedTuple):
    """What is asked of one batch of users."""

    places: np.ndarray
    """Among all that is asked."""
    graph: Graph
    asked: AskedRatings
    from_biases: np.ndarray


def estimates_of(model: Model | None, batches: Iterable[Questions], count: int) -> np.ndarray:
    estimates = np.empty(count)
    for places, graph, asked, from_biases in batches:
        estimates[places] = from_biases if model is None else model(graph, asked).values.cpu().numpy()
    return estimates


@dataclass(frozen=True, eq=False, kw_only=True)
class RatingPredictor(Predictor[RatingData]):
    """Users are numbered as in the record, and items as in training."""

    preprocessor: RatingPreprocessor
    item: str | int | None = None
    """The one item that the model predicts, if it is not all."""
    centre: bool = True
    batch_size: int = 32

    @property
    def out_channels(self) -> int:
        return 1

    @property
    def uses_width(self) -> bool:
        return False

    def prepare(self, record: Record, shown: np.ndarray | None = None) -> RatingData:
        ratings = as_ratings(record)
        signals = self.preprocessor.transform(ratings, self.centre)
        if self.item is not None and signals.node_of_item[find_item(signals.item_ids, str(self.item))] < 0:
            raise InputError(
                f"task.item={self.item} has too few training ratings to be on the graph. Lower graph.min_ratings."
            )
        return RatingData(signals, signals.by_user(np.arange(len(ratings.values)) if shown is None else shown))

    def example(self, data: RatingData) -> Graph:
        users = np.arange(min(self.batch_size, len(data.signals.ratings.users)))
        return data.signals.of_users(users, data.shown, self.device).graph

    def make_head(self, shape: Shape) -> RatingHead:
        return RatingHead(self.preprocessor.state.biases.deviation if self.centre else None)

    def predict(self, model: Model, data: RatingData) -> Predictions:
        """Each user's best unseen items."""
        table = self._best_items(model, data.signals, Query())
        return Predictions(table, *self.embed(model, data))

    def embed(self, model: Model, data: RatingData) -> tuple[np.ndarray, Tensor]:
        return data.signals.ratings.users, self.user_embeddings(model, data)

    def answer(self, model: Model, data: RatingData, query: Query) -> pd.DataFrame:
        """From all of each user's ratings, those that training held out too."""
        if query.pairs is not None:
            return self._pairs(model, data.signals, query.pairs)
        return self._best_items(model, data.signals, query)

    def notes(self, data: RatingData) -> list[str]:
        num_unknown = int((data.signals.item < 0).sum())
        if not num_unknown:
            return []
        return [f"{counted(num_unknown, 'rating')} of items that training never met only set the user's bias."]

    def explanation_target(self, model: Model, data: RatingData, item: str) -> ExplanationTarget:
        signals = data.signals
        user_id, _, item_id = item.partition(",")
        user = find_item(signals.ratings.users, user_id)
        code = find_item(signals.item_ids, item_id)
        node = int(signals.node_of_item[code])
        if node < 0:
            raise InputError(f"Item {item_id!r} is not on the graph, so its rating comes from the biases alone.")

        _, ratings = entries_of(data.shown, np.array([user]))
        ratings = ratings[signals.item[ratings] != code]
        batch = signals.of_ratings(ratings, np.zeros_like(ratings), 1, self.device)
        asked = self.ask(signals, batch, np.array([0]), np.array([code]))
        names = signals.item_ids if signals.biases.titles is None else np.array(signals.biases.titles)
        return ExplanationTarget(
            graph=batch.graph,
            node_names=names[signals.nodes].tolist(),
            feature_names=["rating", "is rated"] if self.centre else ["rating"],
            output=lambda masked: model(masked, asked).values,
            outcome=_outcome,
            focus=[node],
        )

    def ask(self, signals: RatingSignals, batch: UserBatch, member: np.ndarray, item: np.ndarray) -> AskedRatings:
        """For the rating of each `item` by the batch's `member`."""
        node = signals.node_of_item[item]
        row = member * len(signals.nodes) + node.clip(0)
        from_biases = signals.from_biases(batch, member, item).astype(np.float32)
        return AskedRatings(*send_together([row, node >= 0, from_biases], self.device))

    def estimates(
        self, model: Model | None, signals: RatingSignals, shown: sparse.csr_array, user: np.ndarray, item: np.ndarray
    ) -> np.ndarray:
        """The rating of each `item` by its `user`, which may be out of range. Without a model, the biases give it."""
        return estimates_of(model, self.questions(signals, shown, user, item), len(user))

    def questions(
        self, signals: RatingSignals, shown: sparse.csr_array, user: np.ndarray, item: np.ndarray
    ) -> Iterator[Questions]:
        """For the rating of each `item` by its `user`, a batch of users at a time."""
        order = np.argsort(user, kind="stable")
        for users in in_batches(np.unique(user), self.batch_size):
            start, stop = np.searchsorted(user, [users[0], users[-1] + 1], sorter=order)
            places = order[start:stop]
            member = np.searchsorted(users, user[places])
            batch = signals.of_users(users, shown, self.device)
            asked = self.ask(signals, batch, member, item[places])
            yield Questions(places, batch.graph, asked, signals.from_biases(batch, member, item[places]))

    def in_range(self, estimates: np.ndarray) -> np.ndarray:
        biases = self.preprocessor.state.biases
        return estimates.clip(biases.lowest, biases.highest)

    def user_embeddings(self, model: Model, data: RatingData) -> Tensor:
        users = np.arange(len(data.signals.ratings.users))
        embeddings = []
        for chunk in in_batches(users, self.batch_size):
            graph = data.signals.of_users(chunk, data.shown, self.device).graph
            embeddings.append(pool(model(graph).embeddings, graph, "mean"))
        return torch.cat(embeddings)

    def _pairs(self, model: Model, signals: RatingSignals, pairs: TableSource) -> pd.DataFrame:
        user, item = self._read_pairs(signals, pairs)
        estimates = np.empty(len(user))
        held = np.stack([signals.ratings.user, signals.item])
        for asked, shown in rounds_of_asking(held, np.stack([user, item])):
            estimates[asked] = self.estimates(model, signals, signals.by_user(shown), user[asked], item[asked])
        return _table_of_trained_items(signals, user, item, prediction=self.in_range(estimates))

    def _read_pairs(self, signals: RatingSignals, pairs: TableSource) -> tuple[np.ndarray, np.ndarray]:
        table, user_column, item_column = read_pairs(pairs, signals.ratings)
        user = cells.positions_of(table[user_column], pd.Series(signals.ratings.users, dtype="str"))
        item = cells.positions_of(table[item_column], pd.Series(signals.item_ids, dtype="str"))
        table.refuse(
            user < 0, user_column, "has no ratings to predict from. For new users, give theirs with dataset.path=FILE."
        )
        table.refuse(item < 0, item_column, "is not an item of the training data.")
        if self.item is not None:
            problem = f"is not the one item, {self.item}, that this run predicts."
            table.refuse(table[item_column] != str(self.item), item_column, problem)
        return user, item

    def best(
        self, model: Model, signals: RatingSignals, users: np.ndarray, shown: np.ndarray, count: int
    ) -> Iterator[tuple[Top, np.ndarray]]:
        """For a batch of the `users` at a time: their best items beyond the ratings `shown`, and the estimates."""
        candidates = signals.nodes if self.item is None else np.array([find_item(signals.item_ids, str(self.item))])
        by_user = signals.by_user(shown)
        rated = signals.as_matrix(shown)[:, candidates]
        for chunk in in_batches(users, self.batch_size):
            user = chunk.repeat(len(candidates))
            item = np.tile(candidates, len(chunk))
            # They are ranked before they are clipped, which would tie all the best.
            estimates = self.estimates(model, signals, by_user, user, item).reshape(len(chunk), -1)
            row, column, rank = best_of(torch.tensor(estimates), rated[chunk], count)
            yield Top(chunk[row], candidates[column], rank), self.in_range(estimates[row, column])

    def _best_items(self, model: Model, signals: RatingSignals, query: Query) -> pd.DataFrame:
        ratings = signals.ratings
        users = query.wanted_among(ratings.users, "user")
        batches = self.best(model, signals, users, np.arange(len(ratings.values)), query.top or USUAL_TOP)
        return pd.concat(
            _table_of_trained_items(signals, top.source, top.target, rank=top.rank, prediction=prediction)
            for top, prediction in batches
        )


def rating_table(
    user_ids: np.ndarray, item_ids: np.ndarray, titles: np.ndarray | None, **columns: np.ndarray
) -> pd.DataFrame:
    """Each array has an entry for each row."""
    names = {"id": user_ids + "," + item_ids, "user": user_ids, "item": item_ids}
    if titles is not None:
        names["title"] = titles
    return pd.DataFrame(names | columns)


def _table_of_trained_items(
    signals: RatingSignals, user: np.ndarray, item: np.ndarray, **columns: np.ndarray
) -> pd.DataFrame:
    titles = np.array(signals.biases.titles, dtype=object)[item] if signals.biases.titles else None
    return rating_table(signals.ratings.users[user], signals.item_ids[item], titles, **columns)


def _outcome(rating: Tensor) -> Outcome:
    return Outcome(
        text=f"{rating.item():.2f}",
        distance=lambda other: 10 * (other - rating).square().sum(),
        value=lambda other: other.item(),
        is_probability=False,
    )
