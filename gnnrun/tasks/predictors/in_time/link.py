"""Applying a model to pairs of nodes of a history: which are linked next?"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from gnnrun.data.history import History, column_of_times, read_moment, spell_times
from gnnrun.graphs.history.examples import Examples
from gnnrun.models.model import Model
from gnnrun.tasks.items import find_pair
from gnnrun.tasks.objectives.objective import Outcome
from gnnrun.tasks.predictors.explanation import ExplanationTarget
from gnnrun.tasks.predictors.in_time.labelled import link_examples
from gnnrun.tasks.predictors.in_time.pairs import Asking, best_next, examples_about, listed_pairs
from gnnrun.tasks.predictors.in_time.predictor import HistoryData, HistoryPredictor, hops_of
from gnnrun.tasks.predictors.links.predictor import link_outcome, relation_in
from gnnrun.tasks.predictors.network import pair_columns, require_links
from gnnrun.tasks.predictors.predictor import Predictions, Query
from gnnrun.tasks.predictors.top import USUAL_TOP


def logits_of(output: Tensor) -> Tensor:
    """The two outputs are for no link and for a link."""
    return output[..., 1] - output[..., 0]


@dataclass(frozen=True, eq=False, kw_only=True)
class LinkInTimePredictor(HistoryPredictor):
    @classmethod
    def examples_of(cls, history: History) -> Examples:
        return link_examples(history)

    @property
    def num_outputs(self) -> int:
        return 2

    def predict(self, model: Model, data: HistoryData) -> Predictions:
        """Each source's likeliest next targets."""
        return Predictions(self.answer(model, data, Query()), *self.embed(model, data))

    def embed(self, model: Model, data: HistoryData) -> tuple[np.ndarray, Tensor]:
        return data.past.history.network.ids, self.embed_nodes(model.encoder, data.past)

    def answer(self, model: Model, data: HistoryData, query: Query) -> pd.DataFrame:
        past = data.past
        if query.pairs is not None:
            examples = listed_pairs(self, past, query.pairs)
            return link_table(past.history, examples, self.apply(model, past, examples, hops_of(model.encoder)).values)
        asking = Asking(query.wanted_among(past.history.network.ids, "source"), self.next_moment(past))
        best = best_next(self, model, past, query.top or USUAL_TOP, logits_of, may_repeat=True, asking=asking)
        table = link_table(past.history, best.examples, best.output, rank=best.rank)
        return table.assign(id=table["id"].astype("str").str.replace("@[^@]*$", "", regex=True)).drop(
            columns=["time", "prediction"]
        )

    def outcome(self, output: Tensor) -> Outcome:
        of_logit = link_outcome(logits_of(output))
        return of_logit._replace(
            distance=lambda other: of_logit.distance(logits_of(other)),
            value=lambda other: of_logit.value(logits_of(other)),
        )

    def explanation_target(self, model: Model, data: HistoryData, item: str) -> ExplanationTarget:
        """`item` is `SOURCE,TARGET@TIME`. Without a time it is asked just after the history's end."""
        history = data.past.history
        links = require_links(history.network)
        pair, _, when = item.rpartition("@")
        time = read_moment(when, history.dated) if pair else None
        if time is None:  # An id may have an @ of its own.
            pair, time = item, self.next_moment(data.past)
        relation = []
        if links.type is not None:
            name = relation_in(pair, links.type_names)
            relation = [links.type_names.index(name)]
            pair = pair.replace(f",{name},", ",", 1)
        link = np.array([*find_pair(history.network.ids, pair), *relation])
        return self.target_for(model, data.past, examples_about(history, link[:, None], np.array([time])))


def link_table(history: History, examples: Examples, output: Tensor, **columns: Any) -> pd.DataFrame:
    """`columns` go between the time and the prediction."""
    network = history.network
    links = require_links(network)
    chances = torch.sigmoid(logits_of(output.float())).cpu().numpy()
    time = column_of_times(examples.time, history.dated)
    names = pair_columns(network, examples.ends)
    table = pd.DataFrame(
        {**names, "time": time, **columns, "prediction": (chances > 0.5).astype(int), "score": chances}
    )
    if links.type is not None:
        head, tail = network.ids[examples.ends]
        relation = np.array(links.type_names, dtype=object)[links.type[examples.own]]
        table.insert(2, "relation", relation)
        names["id"] = head + "," + relation + "," + tail
    return table.assign(id=names["id"] + "@" + spell_times(examples.time, history.dated))
