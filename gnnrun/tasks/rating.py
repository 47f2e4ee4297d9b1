"""`task=rating`: a user's ratings, from their other ratings."""

from collections.abc import Callable, Iterable
from typing import Annotated, NamedTuple

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.features.states import as_form
from gnnrun.data.gpu.sending import send
from gnnrun.data.graph import Graph
from gnnrun.data.leaks.hashing import mixed
from gnnrun.data.records import PARTS, Parts, Ratings
from gnnrun.data.splits.split import Items, Split, SplitResult, among
from gnnrun.errors import counted
from gnnrun.graphs.batching.order import shuffled_batches
from gnnrun.graphs.batching.ratings import entries_of
from gnnrun.graphs.batching.shared import SharedGraph
from gnnrun.graphs.preprocessors.ratings import RatingPreprocessor, RatingState
from gnnrun.graphs.statistics import describe_graph
from gnnrun.models.encoder import Encoder
from gnnrun.models.model import Model
from gnnrun.options import Count, Share, Text
from gnnrun.tasks.exposure import MOST_HELD_OUT, MOST_SEEN, Exposure, sketch
from gnnrun.tasks.inputs import Inputs
from gnnrun.tasks.items import find_item, split_sizes
from gnnrun.tasks.objectives.losses import Loss, costs, loss_for
from gnnrun.tasks.objectives.metrics import ERRORS, Metrics, error, prefixed
from gnnrun.tasks.objectives.objective import Metric
from gnnrun.tasks.objectives.top_quality import TOP, sources_to_ask, top_quality
from gnnrun.tasks.popularity import popularity_scores
from gnnrun.tasks.predictors.predictor import Predictions
from gnnrun.tasks.predictors.rating import (
    Questions,
    RatingData,
    RatingPredictor,
    as_ratings,
    estimates_of,
    rating_table,
)
from gnnrun.tasks.predictors.top import Top
from gnnrun.tasks.task import Scoring, Task, TaskCapabilities, Validation

SCORING = Scoring(score="rmse", shown=("rmse",), references=("biases",))
MOST_KEPT_BYTES = 100e6
"""Validation has the same signals every epoch, and keeps them if they take no more."""


class RatingSplit(NamedTuple):
    """Each array holds the numbers of some ratings."""

    result: SplitResult
    fitted_on: np.ndarray
    """Those that the biases and the graph come from."""
    shown: np.ndarray
    """Those that the model may read in training and validation."""
    shown_at_test: np.ndarray


class RatingTask(Task):
    """For all items, ratings are split. Each step hides a share of some users' training ratings, and predicts them.

    For one `item`, its raters are split. Held-out users add nothing to the graph or the biases, and the item's rating
    is never in the input.
    """

    predictor_class = RatingPredictor
    capabilities = TaskCapabilities(divides_batches=True)
    predictor: RatingPredictor
    data: RatingData

    def __init__(
        self,
        inputs: Inputs,
        *,
        metric: Metric = "auto",
        loss: Loss = "auto",
        item: Annotated[str | int | None, Text.NAME] = None,
        centre: bool = True,
        hide: Share = 0.2,
        batch_size: Count = 32,
    ) -> None:
        ratings = as_ratings(inputs.record)
        inputs.split.refuse_inductive()
        split = _split_ratings(ratings, inputs.split) if item is None else _split_raters(ratings, inputs.split, item)
        predictor = self.predictor_class(
            preprocessor=_fit(inputs, ratings, split.fitted_on),
            device=inputs.device,
            width=inputs.width,
            item=item,
            centre=centre,
            batch_size=batch_size,
        )
        data = predictor.prepare(ratings, split.shown)
        super().__init__(inputs, predictor, data, split.result)

        self.head = predictor.make_head(self.shape)
        self.scoring = SCORING.with_metric(metric, ERRORS, "ratings")
        self.loss_name = loss_for(loss, self.scoring.score)
        self.ratings = ratings
        self.signals = data.signals
        self.hide = hide
        self.has_one_item = item is not None
        self.fitted_on = split.fitted_on
        self._shown_at_test = data.signals.by_user(split.shown_at_test)
        self._training_users = np.unique(ratings.user[split.result.parts.train])
        self._example = predictor.example(data)
        bytes_a_user = self._example.x.nbytes // self._example.num_graphs
        self._keeps_validation = len(ratings.users) * bytes_a_user <= MOST_KEPT_BYTES
        self._validation_batches: dict[int, list[Questions]] = {}
        """This process's, by the size of the team that shares them."""

    @property
    def graph(self) -> Graph:
        return self._example

    def batches(self, generator: torch.Generator) -> Iterable[np.ndarray]:
        """Ratings of the one item, or else users."""
        items = self.parts.train if self.has_one_item else self._training_users
        return shuffled_batches(items, self.predictor.batch_size, generator)

    def loss(self, encoder: Encoder, batch: np.ndarray) -> Tensor:
        device = self.inputs.device
        if self.has_one_item:
            users = self.signals.of_users(self.ratings.user[batch], self.data.shown, device)
            member = np.arange(len(batch))
            hidden = batch
        else:
            member, ratings = entries_of(self.data.shown, batch)
            is_hidden = torch.rand(len(ratings)).numpy() < self.hide
            is_hidden[int(torch.randint(len(ratings), ()))] = True  # So that there is something to predict.
            users = self.signals.of_ratings(ratings[~is_hidden], member[~is_hidden], len(batch), device)
            member = member[is_hidden]
            hidden = ratings[is_hidden]
        asked = self.predictor.ask(self.signals, users, member, self.signals.item[hidden])
        estimates = self.head(encoder(users.graph).output, asked)
        truth = send(self.ratings.values[hidden].astype(np.float32), device)
        return costs(self.loss_name, estimates - truth).mean()

    def validate(self, encoder: Encoder) -> Validation:
        differences = self._estimates(self.model_with(encoder), "val") - self.ratings.values[self.parts.val]
        metrics = {
            "val/loss": costs(self.loss_name, torch.from_numpy(differences)).mean().item(),
            f"val/{self.scoring.score}": error(self.scoring.score, differences),
        }
        return Validation(metrics, encoder(self.graph).layers[-1], self.graph)

    def evaluate(self, encoder: Encoder, parts: Iterable[str] = PARTS) -> Metrics:
        model = self.model_with(encoder)
        metrics: Metrics = {}
        for part in parts:
            if part != "train" or self.has_one_item:  # With all items, the training ratings are the input.
                metrics |= self._errors(part, self._estimates(model, part), part)
        return metrics

    def top_quality(self, encoder: Encoder) -> Metrics:
        """Of one item there is no list to judge."""
        wanted = self.signals.as_matrix(self.parts.test)
        if self.has_one_item or not wanted.nnz:
            return {}
        users = sources_to_ask(wanted)
        shown = np.append(self.parts.train, self.parts.val)
        lists = Top.joined(
            top for top, _ in self.predictor.best(self.model_with(encoder), self.signals, users, shown, TOP)
        )
        known = self.signals.as_matrix(shown)
        return prefixed("test", top_quality(lists, wanted, users)) | popularity_scores(
            known.sum(0), users, known, wanted
        )

    def baselines(self) -> Metrics:
        mean = self.ratings.values[self.parts.train].mean()
        return self._errors("baseline", mean, "test") | self._errors("biases", self._estimates(None, "test"), "test")

    def predict(self, encoder: Encoder) -> Predictions:
        """The held-out ratings. A refit has none, and gives each user's best items. The embeddings are of users."""
        model = self.model_with(encoder)
        if not self.parts.holds_out:
            return self.predictor.predict(model, self.data)
        held_out = np.concatenate([self.parts.val, self.parts.test])
        # The names come from the data, since under `init_from` it may have items that the model has no number for.
        ratings = self.ratings
        item = ratings.item[held_out]
        table = rating_table(
            ratings.users[ratings.user[held_out]],
            ratings.items[item],
            None if ratings.titles is None else ratings.titles[item],
            split=self.parts.names(len(ratings.values))[held_out],
            label=ratings.values[held_out],
            prediction=np.append(self._estimates(model, "val"), self._estimates(model, "test")),
        )
        return Predictions(table, ratings.users, self.predictor.user_embeddings(model, self.data))

    def exposure(self) -> Exposure:
        return exposure_of_ratings(self.ratings, self.parts)

    def headline(self) -> str:
        ratings = self.ratings
        return (
            f"{counted(len(ratings.values), 'rating')} by {counted(len(ratings.users), 'user')} of "
            f"{counted(len(ratings.items), 'item')}, {len(self.signals.nodes):,} of them on the graph; "
            f"{split_sizes(self.parts)}"
        )

    def describe(self) -> dict[str, str]:
        one_user = self.signals.of_users(np.array([0]), self.data.shown, self.inputs.device)
        return {"ratings": self.headline(), **describe_graph(one_user.graph)}

    def unused_options(self) -> dict[str, str]:
        return {"task.hide": "with task.item, that item's rating is the one hidden"} if self.has_one_item else {}

    def reestimated(self, share: float) -> Callable[[Graph], Graph] | None:
        """From a share of the users."""
        if not self.graph.num_edges:
            return None
        is_kept = np.random.default_rng(0).random(len(self.ratings.users)) < share
        ratings = self.fitted_on[is_kept[self.ratings.user[self.fitted_on]]]
        return SharedGraph(self.predictor.preprocessor.graph_from(self.ratings, ratings)).instead_of

    def _estimates(self, model: Model | None, part: str) -> np.ndarray:
        asked = self.parts[part][self.team.share_of(len(self.parts[part]))]
        shown = self._shown_at_test if part == "test" else self.data.shown
        user = self.ratings.user[asked]
        item = self.signals.item[asked]
        batches: Iterable[Questions] = self.predictor.questions(self.signals, shown, user, item) if len(asked) else []
        if part == "val" and self._keeps_validation:
            if self.team.size not in self._validation_batches:
                self._validation_batches[self.team.size] = list(batches)
            batches = self._validation_batches[self.team.size]
        return self.predictor.in_range(np.concatenate(self.team.gathered(estimates_of(model, batches, len(asked)))))

    def _errors(self, prefix: str, estimates: np.ndarray, part: str) -> Metrics:
        differences = estimates - self.ratings.values[self.parts[part]]
        return {f"{prefix}/{metric}": error(metric, differences) for metric in ERRORS}


def exposure_of_ratings(ratings: Ratings, parts: Parts) -> Exposure:
    pairs = mixed(mixed(ratings.users)[ratings.user]) + mixed(ratings.items)[ratings.item]
    hashes = mixed(pairs) + mixed(ratings.values)
    seen = {"label contents": sketch(np.delete(hashes, parts.test), MOST_SEEN)}
    return Exposure(seen, seen, {"label contents": sketch(hashes[parts.test], MOST_HELD_OUT)})


def _split_ratings(ratings: Ratings, split: Split) -> RatingSplit:
    """A validation rating is predicted from the user's training ratings, and a test rating from both."""
    result = split(Items(pool=np.arange(len(ratings.values)), given=ratings.splits, usual_train=0.8, usual_val=0.1))
    train = result.parts.train
    return RatingSplit(result, fitted_on=train, shown=train, shown_at_test=np.append(train, result.parts.val))


def _split_raters(ratings: Ratings, split: Split, item: str | int) -> RatingSplit:
    is_of_item = ratings.item == find_item(ratings.items, str(item))
    given = among(ratings.splits, is_of_item)
    result = split(Items(pool=np.flatnonzero(is_of_item), given=given, usual_train=0.8, usual_val=0.1))
    held_out_users = ratings.user[np.concatenate([result.parts.val, result.parts.test])]
    of_other_users = np.flatnonzero(~np.isin(ratings.user, held_out_users))
    of_other_items = np.flatnonzero(~is_of_item)
    return RatingSplit(result, fitted_on=of_other_users, shown=of_other_items, shown_at_test=of_other_items)


def _fit(inputs: Inputs, ratings: Ratings, train: np.ndarray) -> RatingPreprocessor:
    if inputs.fitted.preprocessor is None:
        return RatingPreprocessor.fit(ratings, inputs.builder, train)
    state = as_form(inputs.fitted.preprocessor, RatingState)
    if inputs.fitted.keeps_item_graph:
        return RatingPreprocessor(inputs.builder, state)
    return RatingPreprocessor.fit(ratings, inputs.builder, train, state.biases)
