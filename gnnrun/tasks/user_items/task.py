"""What the tasks on the graph of users and items share."""

from typing import NamedTuple

import numpy as np
from torch import Tensor

from gnnrun.data.features.states import as_form
from gnnrun.data.graph import Graph
from gnnrun.data.history import History
from gnnrun.data.records import Ratings
from gnnrun.data.splits.split import Items, SplitResult
from gnnrun.errors import InputError, counted
from gnnrun.graphs.preprocessors.user_items import UserItemPreprocessor, UserItemState
from gnnrun.graphs.statistics import describe_graph
from gnnrun.models.encoder import Encoder
from gnnrun.models.heads.user_items import UserItemHead
from gnnrun.tasks.exposure import Exposure
from gnnrun.tasks.inputs import Inputs
from gnnrun.tasks.items import split_sizes
from gnnrun.tasks.objectives.metrics import Metrics
from gnnrun.tasks.objectives.top_quality import TOP, sources_to_ask, top_quality
from gnnrun.tasks.popularity import popularity_scores
from gnnrun.tasks.predictors.user_items.data import UserItemData, as_interactions
from gnnrun.tasks.predictors.user_items.predictor import Embedded, UserItemPredictor
from gnnrun.tasks.rating import exposure_of_ratings
from gnnrun.tasks.task import Task, TaskCapabilities


class Divided(NamedTuple):
    ratings: Ratings
    split: SplitResult


def divide(inputs: Inputs, asks_for_choices: bool) -> Divided:
    """The ratings are split, by time if they have one."""
    record = inputs.record
    ratings, time, _ = as_interactions(record, asks_for_choices)
    inputs.split.refuse_inductive()
    items = Items(
        pool=np.arange(len(ratings.values)),
        given=ratings.splits,
        usual_train=0.8,
        usual_val=0.1,
        times=time,
        dated=isinstance(record, History) and record.dated,
    )
    split = inputs.split(items)
    if time is not None:
        split = split.with_unused("this task always sees what came before a part, and no more", "split.history")
    return Divided(ratings, split)


def fit_graph(inputs: Inputs, ratings: Ratings, edges: np.ndarray, has_levels: bool) -> UserItemPreprocessor:
    """From the ratings `edges`, unless a saved run's graph is to be kept."""
    fitted = UserItemPreprocessor.fit(ratings, inputs.builder, edges, has_levels)
    if inputs.fitted.preprocessor is None:
        return fitted
    earlier = as_form(inputs.fitted.preprocessor, UserItemState)
    if (earlier.users, earlier.items) != (fitted.state.users, fitted.state.items):
        raise InputError("The earlier run learned a row for each of other users or items. Train without init_from.")
    return UserItemPreprocessor(inputs.builder, earlier) if inputs.fitted.keeps_item_graph else fitted


class UserItemTask(Task):
    """Messages pass over the training part. For the test, each user also hears from their items of validation."""

    capabilities = TaskCapabilities()
    predictor: UserItemPredictor
    data: UserItemData
    head: UserItemHead

    def __init__(self, inputs: Inputs, predictor: UserItemPredictor, split: SplitResult) -> None:
        data = predictor.prepare(inputs.record)
        super().__init__(inputs, predictor, data, split)
        self.head = predictor.make_head(self.shape)  # type: ignore[assignment]
        self._graph = predictor.example(data)
        self._is_unknown = data.matrix(data.edges_among(self.parts.train)).sum(1) == 0
        self.edges = predictor.preprocessor.state.edges.long().to(inputs.device)
        """[3, edges]: the user, item and level of each of training's, in the order of the users."""

    @property
    def graph(self) -> Graph:
        return self._graph

    def exposure(self) -> Exposure:
        return exposure_of_ratings(self.data.ratings, self.parts)

    def headline(self) -> str:
        ratings = self.data.ratings
        return (
            f"{counted(len(ratings.values), 'interaction' if ratings.are_clicks else 'rating')} by "
            f"{counted(len(ratings.users), 'user')} of {counted(len(ratings.items), 'item')}; {split_sizes(self.parts)}"
        )

    def describe(self) -> dict[str, str]:
        return {"ratings": self.headline(), **describe_graph(self.graph)}

    def known_before(self, part: str) -> np.ndarray:
        return np.append(self.parts.train, self.parts.val) if part == "test" else self.parts.train

    def as_trained(self, z: Tensor) -> Embedded:
        """Of the encoder's output on training's graph."""
        items, users = z.split([self.data.num_items, len(z) - self.data.num_items])
        return Embedded(users, items, self._is_unknown)

    def embedded_for(self, encoder: Encoder, part: str) -> Embedded:
        if part == "test":
            return self.predictor.embedded(encoder, self.data, self.known_before(part))
        return self.as_trained(encoder(self.graph).output)

    def quality_of_lists(self, embedded: Embedded, part: str, most_users: int | None) -> Metrics:
        wanted = self.data.matrix(self.data.edges_among(self.parts[part]))
        users = sources_to_ask(wanted, most_users)
        seen = self.data.matrix(self.known_before(part))
        return top_quality(self.predictor.best(self.head, embedded, users, seen, TOP), wanted, users)

    def quality_of_popularity(self, most_users: int | None) -> Metrics:
        known = self.known_before("test")
        wanted = self.data.matrix(self.data.edges_among(self.parts.test))
        counts = self.data.matrix(self.data.edges_among(known)).sum(0)
        return popularity_scores(counts, sources_to_ask(wanted, most_users), self.data.matrix(known), wanted)
