"""Applying a model that ranks items."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gnnrun.data.records import Ratings
from gnnrun.models.heads.user_items import PreferenceHead
from gnnrun.models.model import Shape
from gnnrun.tasks.predictors.user_items.predictor import UserItemPredictor


@dataclass(frozen=True, eq=False, kw_only=True)
class RecommendPredictor(UserItemPredictor):
    """A user of whom nothing is known gets the most popular items, scored by their share of training's users."""

    asks_for_choices = True
    liked_from: float | None = None

    @property
    def column(self) -> str:
        return "score"

    def edges_in(self, ratings: Ratings) -> np.ndarray:
        return liked_in(ratings, self.liked_from)

    def make_head(self, shape: Shape) -> PreferenceHead:
        return PreferenceHead()

    @cached_property
    def usual_scores(self) -> np.ndarray:
        return (self.preprocessor.popularity / len(self.preprocessor.state.users)).astype(np.float32)


def liked_in(ratings: Ratings, liked_from: float | None) -> np.ndarray:
    """[ratings]. A click counts as liking."""
    if liked_from is None or ratings.are_clicks:
        return np.ones(len(ratings.values), dtype=bool)
    return highest_in(ratings) >= liked_from


def highest_in(ratings: Ratings) -> np.ndarray:
    """An item that was passed over twice and then chosen has been chosen."""
    return ratings.values if ratings.highest is None else ratings.highest
