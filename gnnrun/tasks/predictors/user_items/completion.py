"""Applying a model that gives ratings on the graph of users and items."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gnnrun.data.records import Ratings
from gnnrun.graphs.preprocessors.ratings import ITEM_SHRINKAGE
from gnnrun.models.heads.user_items import LevelHead
from gnnrun.models.model import Shape
from gnnrun.tasks.predictors.rating import require_ratings
from gnnrun.tasks.predictors.user_items.predictor import UserItemPredictor


@dataclass(frozen=True, eq=False, kw_only=True)
class CompletionPredictor(UserItemPredictor):
    """For a user or an item of which nothing is known, it gives the item's mean, shrunk towards that of all."""

    bases: int = 2

    @property
    def column(self) -> str:
        return "prediction"

    def edges_in(self, ratings: Ratings) -> np.ndarray:
        require_ratings(ratings)
        return np.ones(len(ratings.values), dtype=bool)

    def make_head(self, shape: Shape) -> LevelHead:
        return LevelHead(self.preprocessor.state.levels, self.width, self.bases)

    @cached_property
    def usual_scores(self) -> np.ndarray:
        state = self.preprocessor.state
        _, item, level = state.edges.numpy()
        values = state.levels.numpy()[level]
        above_the_mean = np.bincount(item, values - values.mean(), self.preprocessor.num_items)
        return (values.mean() + above_the_mean / (self.preprocessor.popularity + ITEM_SHRINKAGE)).astype(np.float32)
