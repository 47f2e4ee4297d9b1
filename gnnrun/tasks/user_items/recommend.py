"""`task=recommend`: which items will each user choose next?"""

import math
from collections.abc import Iterable
from typing import Literal

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gnnrun.data.gpu.sending import send, send_together
from gnnrun.data.history import History
from gnnrun.data.records import PARTS
from gnnrun.errors import InputError
from gnnrun.models.encoder import Encoder
from gnnrun.models.sparse import Pattern
from gnnrun.options import Count, Finite
from gnnrun.tasks.inputs import Inputs
from gnnrun.tasks.objectives.metrics import Metrics, prefixed
from gnnrun.tasks.objectives.objective import Metric
from gnnrun.tasks.objectives.top_quality import POPULARITY, TOP, TOP_METRICS
from gnnrun.tasks.predictors.links.key_set import KeySet
from gnnrun.tasks.predictors.predictor import Predictions
from gnnrun.tasks.predictors.user_items.predictor import Embedded
from gnnrun.tasks.predictors.user_items.recommend import RecommendPredictor, highest_in, liked_in
from gnnrun.tasks.task import Scoring, Validation
from gnnrun.tasks.user_items.ease import EASE, ease_notes, ease_scores
from gnnrun.tasks.user_items.task import UserItemTask, divide, fit_graph

MOST_VALIDATED = 2000
"""So many users are ranked after each epoch. The final scores are of all."""
NO_AND_YES = ([1], [0, 1], [-1, 1], [-1, 0, 1])
"""Ratings that only say whether an item was chosen."""
STEPS = 4
"""Of an epoch. Each passes messages over the whole graph, so a small batch would save little."""


class RecommendTask(UserItemTask):
    """The loss is BPR: softplus(other − own), for the scores of a user's own item and of one that was drawn."""

    predictor_class = RecommendPredictor
    predictor: RecommendPredictor

    def __init__(
        self,
        inputs: Inputs,
        *,
        metric: Metric = "auto",
        liked_from: Finite | None = None,
        negatives: Count = 1,
        reference: Literal["ease", "none"] = "ease",
    ) -> None:
        ratings, split = divide(inputs, asks_for_choices=True)
        if liked_from is None and np.unique(highest_in(ratings)[split.parts.train]).tolist() in NO_AND_YES:
            liked_from = 1
        is_liked = liked_in(ratings, liked_from)
        for part in PARTS if split.parts.holds_out else ("train",):
            if not is_liked[split.parts[part]].any():
                raise InputError(f"No rating of the {part} part reaches task.liked_from={liked_from:g}. Lower it.")
        train = split.parts.train
        predictor = self.predictor_class(
            preprocessor=fit_graph(inputs, ratings, train[is_liked[train]], has_levels=False),
            device=inputs.device,
            width=inputs.width,
            liked_from=liked_from,
        )
        super().__init__(inputs, predictor, split)

        self.compares_with_ease = reference == "ease"
        scoring = Scoring(
            score=TOP_METRICS[0],
            shown=TOP_METRICS,
            references=(POPULARITY, EASE) if self.compares_with_ease else (POPULARITY,),
            history="frozen" if isinstance(inputs.record, History) else None,
        )
        self.scoring = scoring.with_metric(metric, TOP_METRICS, "recommendations")
        self.negatives = negatives
        self._candidates = self.edges[1].unique()
        self._edge_keys = KeySet(self._keys(*self.edges[:2]))

    def batches(self, generator: torch.Generator) -> Iterable[Tensor]:
        count = self.edges.shape[1]
        shuffled = torch.randperm(count, generator=generator)
        in_order = [np.sort(batch.numpy()) for batch in shuffled.split(math.ceil(count / STEPS))]  # torch's is slower.
        return send_together(in_order, self.inputs.device)

    def loss(self, encoder: Encoder, batch: Tensor) -> Tensor:
        user, item, _ = self.edges[:, batch]
        drawn = torch.randint(len(self._candidates), (len(batch), self.negatives))
        return self._pairwise_loss(self.as_trained(encoder(self.graph).output), user, item, drawn)

    def validate(self, encoder: Encoder) -> Validation:
        z, layers = encoder(self.graph)
        embedded = self.as_trained(z)
        val = self.data.edges_among(self.parts.val)
        user, item = torch.from_numpy(np.stack([self.data.ratings.user[val], self.data.item[val]])).to(z.device)
        drawn = torch.randint(len(self._candidates), (len(val), 1), generator=torch.Generator().manual_seed(0))
        scores = self.quality_of_lists(embedded, "val", MOST_VALIDATED)
        scores["loss"] = self._pairwise_loss(embedded, user, item, drawn).item()
        metrics = {f"val/{name}": scores[name] for name in ("loss", self.scoring.score)}
        return Validation(metrics, layers[-1], self.graph)

    def evaluate(self, encoder: Encoder, parts: Iterable[str] = PARTS) -> Metrics:
        metrics: Metrics = {}
        for part in parts:
            if part != "train":  # Its items are the input, and are never offered.
                metrics |= prefixed(part, self.quality_of_lists(self.embedded_for(encoder, part), part, None))
        return metrics

    def baselines(self) -> Metrics:
        popularity = self.quality_of_popularity(None)
        if not self.compares_with_ease:
            return popularity
        return popularity | ease_scores(self.data, self.parts, self.scoring.score)

    def predict(self, encoder: Encoder) -> Predictions:
        """The lists that the test scored, with a `label` of 1 for each held-out item. A refit has only new items."""
        if not self.parts.holds_out:
            return self.predictor.predict(self.model_with(encoder), self.data)
        data = self.data
        embedded = self.embedded_for(encoder, "test")
        wanted = data.matrix(data.edges_among(self.parts.test))
        users = np.flatnonzero(np.diff(wanted.indptr))
        user, item, rank = self.predictor.best(self.head, embedded, users, data.matrix(self.known_before("test")), TOP)
        table = self.predictor.table(
            data,
            user,
            item,
            split=np.full(len(user), "test"),
            rank=rank,
            label=wanted[user, item].astype(int) if len(user) else user,
            score=self.predictor.scores(self.head, embedded, user, item),
        )
        return Predictions(table, data.ratings.users, embedded.users)

    def notes(self) -> list[str]:
        notes = super().notes()
        if not self.data.ratings.are_clicks and self.predictor.liked_from is None:
            notes.append("Every rated item counts as chosen. To count only good ratings, add task.liked_from=RATING.")
        elif not self.data.ratings.are_clicks:
            notes.append(f"An item counts as chosen from the rating {self.predictor.liked_from:g} on.")
        if self.compares_with_ease:
            notes += ease_notes(self.data)
        return notes

    def unused_options(self) -> dict[str, str]:
        return {"task.liked_from": "the data has no ratings"} if self.data.ratings.are_clicks else {}

    def _keys(self, user: Tensor, item: Tensor) -> Tensor:
        return user * self.data.num_items + item

    def _pairwise_loss(self, embedded: Embedded, user: Tensor, item: Tensor, drawn: Tensor) -> Tensor:
        """`drawn` is [pairs, negatives], among the candidates. One that is the user's own in training costs nothing."""
        others = self._candidates[send(drawn, item.device)]
        columns = torch.cat([item[:, None], others], 1)
        shape = (len(embedded.users), len(embedded.items))
        pairs = Pattern(user.repeat_interleave(columns.shape[1]), columns.flatten(), shape)
        scores = self.head(embedded.users, embedded.items, pairs).view_as(columns)
        is_own = self._edge_keys.has(self._keys(user[:, None], others).flatten()).view_as(others)
        return F.softplus(scores[:, 1:] - scores[:, :1]).masked_fill(is_own, 0).mean()
