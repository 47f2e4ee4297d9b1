"""`task=completion`: ratings, from the graph of users and items."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from torch import Tensor

from gnnrun.data.gpu.indexing import places_in
from gnnrun.data.gpu.sending import send_together
from gnnrun.data.history import History, Regime
from gnnrun.data.records import PARTS
from gnnrun.graphs.preprocessors.ratings import estimates_from_biases
from gnnrun.graphs.preprocessors.user_items import nearest_level
from gnnrun.models.encoder import Encoder
from gnnrun.models.heads.user_items import LevelHead
from gnnrun.models.sparse import Pattern
from gnnrun.options import Count, Share
from gnnrun.tasks.inputs import Inputs
from gnnrun.tasks.objectives.metrics import ERRORS, Metrics, error, prefixed
from gnnrun.tasks.objectives.objective import Metric
from gnnrun.tasks.objectives.top_quality import MOST_ASKED
from gnnrun.tasks.predictors.predictor import Predictions
from gnnrun.tasks.predictors.rating import require_ratings
from gnnrun.tasks.predictors.user_items.completion import CompletionPredictor
from gnnrun.tasks.predictors.user_items.predictor import Embedded
from gnnrun.tasks.task import Scoring, Validation
from gnnrun.tasks.user_items.task import UserItemTask, divide, fit_graph


class CompletionTask(UserItemTask):
    """Each level of rating is a type of edge. Each step hides some of training's edges, and predicts their levels.

    The loss is their cross-entropy, plus the squared error of the mean rating in units of the ratings' variance.
    """

    predictor_class = CompletionPredictor
    predictor: CompletionPredictor
    head: LevelHead

    def __init__(self, inputs: Inputs, *, metric: Metric = "auto", hide: Share = 0.3, bases: Count = 4) -> None:
        ratings, split = divide(inputs, asks_for_choices=False)
        require_ratings(ratings)
        predictor = self.predictor_class(
            preprocessor=fit_graph(inputs, ratings, split.parts.train, has_levels=True),
            device=inputs.device,
            width=inputs.width,
            bases=bases,
        )
        super().__init__(inputs, predictor, split)
        history: Regime | None = "frozen" if isinstance(inputs.record, History) else None
        scoring = Scoring(score="rmse", shown=("rmse",), references=("biases",), history=history)
        self.scoring = scoring.with_metric(metric, ERRORS, "ratings")
        self.hide = hide
        self._variance = float(ratings.values[split.parts.train].var()) or 1.0

    def loss(self, encoder: Encoder, batch: None) -> Tensor:
        count = self.edges.shape[1]
        is_hidden = torch.rand(count) < self.hide
        is_hidden[int(torch.randint(count, ()))] = True  # So that there is something to predict.
        # The graph has each rating twice, once in each direction, unless it has no edges.
        is_shown = ~is_hidden.repeat(2)[: self.graph.num_edges]
        hidden, kept = send_together(places_in(is_hidden, is_shown), self.inputs.device)
        shown = self.graph.keep_edges(kept).with_edges(undirected=True)
        users, items, _ = self.as_trained(encoder(shown).output)
        user, item, level = self.edges[:, hidden]
        return self._loss_of(self.head.logits(users, items, Pattern(user, item, (len(users), len(items)))), level)

    def validate(self, encoder: Encoder) -> Validation:
        z, layers = encoder(self.graph)
        embedded = self.as_trained(z)
        values = self.data.ratings.values[self.parts.val]
        level = torch.from_numpy(nearest_level(self.predictor.preprocessor.state.levels.numpy(), values))
        logits = self.head.logits(embedded.users, embedded.items, self._validation_pairs)
        estimates = self.predictor.or_usual(self.head.mean_of(logits), embedded, *self._ends_of("val"))
        metrics = {
            "val/loss": self._loss_of(logits, level.to(z.device)).item(),
            f"val/{self.scoring.score}": error(self.scoring.score, estimates - values),
        }
        return Validation(metrics, layers[-1], self.graph)

    def evaluate(self, encoder: Encoder, parts: Iterable[str] = PARTS) -> Metrics:
        metrics: Metrics = {}
        for part in parts:
            if part != "train":  # Its ratings are the input.
                metrics |= prefixed(part, self._errors(self._estimates(self.embedded_for(encoder, part), part), part))
        return metrics

    def top_quality(self, encoder: Encoder) -> Metrics:
        of_model = self.quality_of_lists(self.embedded_for(encoder, "test"), "test", MOST_ASKED)
        return prefixed("test", of_model) | self.quality_of_popularity(MOST_ASKED)

    def baselines(self) -> Metrics:
        ratings = self.data.ratings
        mean = ratings.values[self.parts.train].mean()
        from_biases = estimates_from_biases(ratings, self.parts.train, self.known_before("test"), self.parts.test)
        return prefixed("baseline", self._errors(mean, "test")) | prefixed("biases", self._errors(from_biases, "test"))

    def predict(self, encoder: Encoder) -> Predictions:
        """The held-out ratings. A refit has none, and gives each user's best items. The embeddings are of users."""
        if not self.parts.holds_out:
            return self.predictor.predict(self.model_with(encoder), self.data)
        ratings = self.data.ratings
        tables = []
        for part in ("val", "test"):
            rows = self.parts[part]
            embedded = self.embedded_for(encoder, part)
            table = self.predictor.table(
                self.data,
                ratings.user[rows],
                self.data.item[rows],
                split=np.full(len(rows), part),
                label=ratings.values[rows],
                prediction=self._estimates(embedded, part),
            )
            tables.append(table)
        return Predictions(pd.concat(tables), ratings.users, embedded.users)

    @cached_property
    def _validation_pairs(self) -> Pattern:
        """They are kept, and so sorted only once."""
        user, item = torch.from_numpy(self._ends_of("val")).to(self.inputs.device)
        return Pattern(user, item, (len(self.data.ratings.users), self.data.num_items))

    def _ends_of(self, part: str) -> np.ndarray:
        """[2, ratings]: each one's user and item."""
        rows = self.parts[part]
        return np.stack([self.data.ratings.user[rows], self.data.item[rows]])

    def _loss_of(self, logits: Tensor, level: Tensor) -> Tensor:
        """[levels, pairs] and [pairs] -> one number."""
        errors = self.head.mean_of(logits).float() - self.head.levels[level]
        return F.cross_entropy(logits[None], level[None]) + errors.square().mean() / self._variance

    def _estimates(self, embedded: Embedded, part: str) -> np.ndarray:
        return self.predictor.scores(self.head, embedded, *self._ends_of(part))

    def _errors(self, estimates: np.ndarray, part: str) -> Metrics:
        differences = estimates - self.data.ratings.values[self.parts[part]]
        return {metric: error(metric, differences) for metric in ERRORS}
