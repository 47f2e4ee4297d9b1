"""Predicting a user's ratings from their other ratings."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Annotated

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.data.hashing import mixed
from gnnrun.data.records import PARTS, Ratings
from gnnrun.data.splits.split import Items, among
from gnnrun.datasets.own.ratings import RatingTable
from gnnrun.errors import InputError, counted
from gnnrun.graphs.preprocessors.ratings import RatingSignals
from gnnrun.graphs.statistics import describe_graph
from gnnrun.models.encoder import Encoder
from gnnrun.models.readout.pooling import pool
from gnnrun.options import Count, Share, Text
from gnnrun.tables import cells
from gnnrun.tasks.items import HELD_OUT_SKETCH, SEEN_SKETCH, find_item, in_batches, shuffled_batches, sketch
from gnnrun.tasks.links.link import best_of
from gnnrun.tasks.task import Inputs, Metrics, Outcome, Predictions, Query, Subject, Task, Validation


class RatingTask(Task):
    """For all items, ratings are split. Each step hides a share of some users' training ratings and predicts them, and
    a validation rating is predicted from the user's training ratings; a test rating from those and the validation ones.

    For one `item`, its raters are split. Held-out users add nothing to the graph or the biases, and the item's rating
    is never in the input.
    """

    score, shown, references = "rmse", ("rmse",), ("biases",)

    def __init__(
        self,
        inputs: Inputs,
        *,
        item: Annotated[str | int | None, Text.NAME] = None,
        centre: bool = True,
        hide: Share = 0.2,
        batch_size: Count = 32,
    ) -> None:
        super().__init__(inputs)
        if not isinstance(ratings := inputs.record, Ratings):
            raise InputError("task=rating needs ratings: dataset=movielens, or dataset=ratings for your own.")
        self.ratings, self.hide, self.batch_size, self.out_channels = ratings, hide, batch_size, 1
        self.one_item = None if item is None else str(item)
        trained = visible = everything = np.arange(len(ratings.values))
        if inputs.split is not None:
            inputs.split.refuse_inductive()
            if item is None:
                self.parts = inputs.split(Items(everything, None, ratings.splits, shares=(0.8, 0.1)))
                trained = visible = self.parts.train
            else:
                of_item = ratings.item == find_item(ratings.items, str(item))
                self.parts = inputs.split(
                    Items(np.flatnonzero(of_item), None, among(ratings.splits, of_item), shares=(0.8, 0.1))
                )
                held_out = ratings.user[np.concatenate([self.parts.val, self.parts.test])]
                trained, visible = np.flatnonzero(~np.isin(ratings.user, held_out)), np.flatnonzero(~of_item)
                self.idle["task.hide"] = "with task.item, that item's rating is the one hidden"
        self.signals = RatingSignals(ratings, inputs.builder, trained, self.fitted, centre)
        if item is not None and self.signals.node_of[find_item(self.signals.items, str(item))] < 0:
            raise InputError(
                f"task.item={item} has too few training ratings to be on the graph. Lower graph.min_ratings."
            )
        unknown = int((self.signals.item < 0).sum())
        if unknown:
            self.notes.append(
                f"{counted(unknown, 'rating')} of items that training never met only set the user's bias."
            )
        self.visible = self.before_test = self._by_user(visible)
        if inputs.split is not None and item is None:
            self.before_test = self._by_user(np.append(visible, self.parts.val))
        self.graph = self._signals(np.arange(min(batch_size, len(ratings.users))), self.visible)[0]

    def batches(self) -> Iterable[np.ndarray]:
        if self.one_item is not None:
            return shuffled_batches(self.parts.train, self.batch_size)
        return shuffled_batches(np.unique(self.ratings.user[self.parts.train]), self.batch_size)

    def loss(self, encoder: Encoder, batch: np.ndarray) -> Tensor:
        """A batch is ratings of the one item, or else users."""
        if self.one_item is not None:
            graph, bias = self._signals(self.ratings.user[batch], self.visible)
            user, asked = np.arange(len(batch)), batch
        else:
            user, rows = _entries(self.visible[batch])
            hidden = torch.rand(len(rows)).numpy() < self.hide
            hidden[int(torch.randint(len(rows), ()))] = True
            graph, bias = self.signals.batch(user[~hidden], rows[~hidden], len(batch), self.inputs.device)
            user, asked = user[hidden], rows[hidden]
        estimates = self.signals.estimates(encoder(graph).output, bias, user, self.signals.item[asked])
        return (estimates - torch.from_numpy(self.ratings.values[asked]).float().to(estimates.device)).square().mean()

    def validate(self, encoder: Encoder) -> Validation:
        rmse = self.evaluate(encoder, ["val"])["val/rmse"]
        return Validation({"val/loss": rmse**2, "val/rmse": rmse}, encoder(self.graph).layers[-1], self.graph)

    def evaluate(self, encoder: Encoder, parts: Iterable[str] = PARTS) -> Metrics:
        """With all items there is no training score, since those ratings are the input."""
        scored = (part for part in parts if part != "train" or self.one_item is not None)
        return {
            key: value
            for part in scored
            for key, value in self._errors(part, self._of_part(encoder, part), self.parts[part]).items()
        }

    def baselines(self) -> Metrics:
        test, mean = self.parts.test, self.ratings.values[self.parts.train].mean()
        return self._errors("baseline", np.full(len(test), mean), test) | self._errors(
            "biases", self._of_part(None, "test"), test
        )

    def predict(self, encoder: Encoder) -> Predictions:
        """The held-out ratings or, for new users, their ten best unseen items. Embeddings are of users."""
        users = np.arange(len(self.ratings.users))
        graphs = (self._signals(chunk, self.visible)[0] for chunk in in_batches(users, self.batch_size))
        embeddings = torch.cat([pool(encoder(graph).layers[-1], graph, "mean") for graph in graphs])
        if self.inputs.split is None:
            return Predictions(self.answer(encoder, Query(top=10)), self.ratings.users, embeddings)
        rows = np.concatenate([self.parts.val, self.parts.test])
        columns = {"split": self.parts.names(len(self.ratings.values))[rows], "label": self.ratings.values[rows]}
        table = self._table(
            self.ratings.user[rows],
            self.signals.item[rows],
            **columns,
            prediction=np.append(self._of_part(encoder, "val"), self._of_part(encoder, "test")),
        )
        return Predictions(table, self.ratings.users, embeddings)

    def answer(self, encoder: Encoder, query: Query) -> pd.DataFrame:
        """From all of each user's ratings, the held-out ones too."""
        return self._best_items(encoder, query.top or 10) if query.pairs is None else self._pairs(encoder, query.pairs)

    def headline(self) -> str:
        ratings = self.ratings
        sizes = (
            f"{counted(len(ratings.values), 'rating')} by {counted(len(ratings.users), 'user')} of "
            f"{counted(len(ratings.items), 'item')}"
        )
        return f"{sizes}, {len(self.signals.nodes):,} of them on the graph; {self.split_sizes()}"

    def describe(self) -> dict[str, str]:
        return {"ratings": self.headline()} | describe_graph(
            replace(self.signals.shared.single, x=self.graph.x[: len(self.signals.nodes)])
        )

    def subject(self, item: str, encoder: Encoder) -> Subject:
        who, _, what = item.partition(",")
        user, code = np.array([find_item(self.ratings.users, who)]), np.array([find_item(self.signals.items, what)])
        if (node := int(self.signals.node_of[code[0]])) < 0:
            raise InputError(f"Item {what!r} is not on the graph, so its rating comes from the biases alone.")
        rows = _entries(self.visible[user])[1]
        rows = rows[self.signals.item[rows] != code[0]]
        graph, bias = self.signals.batch(0 * rows, rows, 1, self.inputs.device)
        names = np.array(self.signals.fitted["titles"] or self.signals.items)[self.signals.nodes].tolist()

        def outcome(rating: Tensor) -> Outcome:
            return Outcome(
                f"{rating.item():.2f}",
                lambda other: 10 * (other - rating).square().sum(),
                lambda other: other.item(),
                False,
            )

        return Subject(
            graph,
            names,
            ["rating", "is rated"][: graph.x.shape[1]],
            lambda masked: self.signals.estimates(encoder(masked).output, bias, 0 * user, code),
            outcome,
            [node],
        )

    def seen(self) -> dict[str, np.ndarray]:
        return self._hashes(np.setdiff1d(np.arange(len(self.ratings.values)), self.parts.test), SEEN_SKETCH)

    def held_out(self) -> dict[str, np.ndarray]:
        return self._hashes(self.parts.test, HELD_OUT_SKETCH)

    def _hashes(self, rows: np.ndarray, most: int) -> dict[str, np.ndarray]:
        ratings = self.ratings
        users, items = mixed(ratings.users)[ratings.user[rows]], mixed(ratings.items)[ratings.item[rows]]
        return {"label contents": sketch(mixed(mixed(users) + items) + mixed(ratings.values[rows]), most)}

    def reestimated(self, share: float) -> Callable[[Graph], Graph] | None:
        return self.signals.reestimated(share).instead_of if self.graph.num_edges else None

    def _pairs(self, encoder: Encoder, path: str) -> pd.DataFrame:
        signals = self.signals
        table, (who, what) = RatingTable(path=path).table(2)
        user = cells.positions_of(table[who], pd.Series(self.ratings.users, dtype="str"))
        item = cells.positions_of(table[what], pd.Series(signals.items, dtype="str"))
        table.refuse(
            user < 0, who, "has no ratings to predict from. For new users, give theirs with dataset.path=FILE."
        )
        table.refuse(item < 0, what, "is not an item of the training data.")
        if self.one_item is not None:
            problem = f"is not the one item, {self.one_item}, that this run predicts."
            table.refuse(table[what] != self.one_item, what, problem)
        width = len(signals.item_bias)
        asked = np.isin(self.ratings.user * width + signals.item, user * width + item)
        shown = self._by_user(np.flatnonzero(~asked))
        return self._table(user, item, prediction=self._estimates(encoder, user, item, shown))

    def _best_items(self, encoder: Encoder, count: int) -> pd.DataFrame:
        signals, known, tables = self.signals, self.signals.item >= 0, []
        candidates = signals.nodes if self.one_item is None else np.array([find_item(signals.items, self.one_item)])
        shown = self._by_user(np.arange(len(self.ratings.values)))
        rated = sparse.csr_array(
            (np.ones(known.sum()), (self.ratings.user[known], signals.item[known])),
            shape=(len(self.ratings.users), len(signals.items)),
        )
        for users in in_batches(np.arange(len(self.ratings.users)), self.batch_size):
            user, item = users.repeat(len(candidates)), np.tile(candidates, len(users))
            scores = self._estimates(encoder, user, item, shown, clip=False).reshape(len(users), -1)
            row, column, rank = best_of(torch.from_numpy(scores.copy()), rated[users][:, candidates], count)
            prediction = scores[row, column].clip(*signals.fitted["range"])
            tables.append(self._table(users[row], candidates[column], rank=rank, prediction=prediction))
        return pd.concat(tables)

    def _by_user(self, rows: np.ndarray) -> sparse.csr_array:
        """[users, ratings], with an entry for each of `rows`."""
        return sparse.csr_array(
            (np.ones(len(rows), dtype=bool), (self.ratings.user[rows], rows)),
            shape=(len(self.ratings.users), len(self.ratings.values)),
        )

    def _signals(self, users: np.ndarray, shown: sparse.csr_array) -> tuple[Graph, np.ndarray]:
        return self.signals.batch(*_entries(shown[users]), len(users), self.inputs.device)

    def _of_part(self, encoder: Encoder | None, part: str) -> np.ndarray:
        rows = self.parts[part]
        return self._estimates(
            encoder,
            self.ratings.user[rows],
            self.signals.item[rows],
            self.before_test if part == "test" else self.visible,
        )

    def _estimates(
        self, encoder: Encoder | None, user: np.ndarray, item: np.ndarray, shown: sparse.csr_array, clip: bool = True
    ) -> np.ndarray:
        """Without an encoder, from the biases alone."""
        found, order, signals = np.empty(len(user)), np.argsort(user, kind="stable"), self.signals
        for users in in_batches(np.unique(user), self.batch_size):
            asked = order[slice(*np.searchsorted(user, [users[0], users[-1] + 1], sorter=order))]
            (graph, bias), local = self._signals(users, shown), np.searchsorted(users, user[asked])
            if encoder is None:
                found[asked] = signals.fitted["mean"] + signals.item_bias[item[asked]] + bias[local]
            else:
                found[asked] = signals.estimates(encoder(graph).output, bias, local, item[asked]).cpu().numpy()
        return found.clip(*signals.fitted["range"]) if clip else found

    def _errors(self, prefix: str, estimates: np.ndarray, rows: np.ndarray) -> Metrics:
        error = estimates - self.ratings.values[rows]
        return {f"{prefix}/rmse": float(np.sqrt(np.square(error).mean())), f"{prefix}/mae": float(np.abs(error).mean())}

    def _table(self, user: np.ndarray, item: np.ndarray, **columns: object) -> pd.DataFrame:
        users, items, titles = self.ratings.users[user], self.signals.items[item], self.signals.fitted["titles"]
        named = {"title": np.array(titles, dtype=object)[item]} if titles else {}
        return pd.DataFrame({"id": users + "," + items, "user": users, "item": items} | named | columns)


def _entries(matrix: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    return np.repeat(np.arange(matrix.shape[0]), np.diff(matrix.indptr)), matrix.indices
