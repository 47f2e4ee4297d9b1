"""Applying a model to ratings that have times."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from torch import Tensor

from gnnrun.data.history import History, column_of_times, numbered_if_repeated
from gnnrun.graphs.history.examples import Examples
from gnnrun.graphs.history.past import Past
from gnnrun.models.model import Model, Output
from gnnrun.tasks.items import find_pair
from gnnrun.tasks.predictors.explanation import ExplanationTarget
from gnnrun.tasks.predictors.in_time.labelled import EdgeInTimePredictor
from gnnrun.tasks.predictors.in_time.pairs import Asking, best_next, examples_about, kinds_of, listed_pairs
from gnnrun.tasks.predictors.in_time.predictor import HistoryData, hops_of
from gnnrun.tasks.predictors.predictor import Predictions, Query
from gnnrun.tasks.predictors.top import USUAL_TOP


def ratings_in(output: Tensor) -> Tensor:
    return output[:, 0]


@dataclass(frozen=True, eq=False, kw_only=True)
class RatingInTimePredictor(EdgeInTimePredictor):
    lowest: float
    highest: float
    """Of training's ratings. No prediction lies outside."""

    def naming_columns(self, history: History) -> dict[str, Any]:
        columns = _pair_columns(history, history.network.link_index)
        return columns | {"id": numbered_if_repeated(columns["id"], history.link_order)}

    def apply(self, model: Model, past: Past, examples: Examples, hops: int, embeds: bool = False) -> Output:
        return self._in_range(super().apply(model, past, examples, hops, embeds))

    def predict(self, model: Model, data: HistoryData) -> Predictions:
        """Each user's best items among those that they have not rated."""
        return Predictions(self.answer(model, data, Query()), *self.embed(model, data))

    def answer(self, model: Model, data: HistoryData, query: Query) -> pd.DataFrame:
        past = data.past
        if query.pairs is not None:
            examples = listed_pairs(self, past, query.pairs)
            output = self.apply(model, past, examples, hops_of(model.encoder))
            further = {"time": column_of_times(examples.time, past.history.dated)}
        else:  # They are ranked before they are clipped, which would tie all the best.
            asking = Asking(query.wanted_among(_users_of(past.history), "user"), self.next_moment(past))
            best = best_next(self, model, past, query.top or USUAL_TOP, ratings_in, may_repeat=False, asking=asking)
            examples = best.examples
            output = self._in_range(Output(best.output, best.output))
            further = {"rank": best.rank}
        prediction = self.objective.columns(output.values, None)["prediction"]
        return pd.DataFrame({**_pair_columns(past.history, examples.ends), **further, "prediction": prediction})

    def explanation_target(self, model: Model, data: HistoryData, item: str) -> ExplanationTarget:
        """A rating that is not in the data is asked for just after the history's end."""
        history = data.past.history
        if item in self.naming_columns(history)["id"]:
            return super().explanation_target(model, data, item)
        user, _, rated = item.partition(",")
        pair = np.array(find_pair(history.network.ids, f"user:{user},item:{rated}"))
        time = np.array([self.next_moment(data.past)])
        return self.target_for(model, data.past, examples_about(history, pair[:, None], time))

    def _in_range(self, output: Output) -> Output:
        lowest, highest = self.objective.targets(np.array([[self.lowest], [self.highest]])).ravel().tolist()
        return output._replace(values=output.values.clamp(lowest, highest))


def _pair_columns(history: History, pairs: np.ndarray) -> dict[str, np.ndarray]:
    assert history.network.typed_ids is not None
    user, item = history.network.typed_ids[pairs]
    return {"id": user + "," + item, "user": user, "item": item}


def _users_of(history: History) -> np.ndarray:
    """Their ids. They are the first nodes."""
    assert history.network.typed_ids is not None
    return history.network.typed_ids[kinds_of(history) == 0]
