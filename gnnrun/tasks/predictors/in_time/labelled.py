"""Applying a model to the nodes or the edges of a history, each as of its own time."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from torch import Tensor

from gnnrun.data.history import History, NodeExamples, column_of_times, numbered_if_repeated
from gnnrun.data.records import Labels, Parts
from gnnrun.errors import InputError
from gnnrun.graphs.history.examples import Examples
from gnnrun.models.model import Model, Output
from gnnrun.tasks.items import find_item
from gnnrun.tasks.objectives.objective import LabelObjective, Outcome
from gnnrun.tasks.predictors.explanation import ExplanationTarget
from gnnrun.tasks.predictors.in_time.predictor import HistoryData, HistoryPredictor, hops_of
from gnnrun.tasks.predictors.network import pair_columns, require_links
from gnnrun.tasks.predictors.predictor import Predictions, Query, split_column


@dataclass(frozen=True, eq=False, kw_only=True)
class LabelPredictor(HistoryPredictor):
    objective: LabelObjective

    @classmethod
    @abstractmethod
    def labels_of(cls, history: History) -> Labels | None: ...

    @abstractmethod
    def naming_columns(self, history: History) -> dict[str, Any]:
        """`id`, and what else tells a reader which example a row is."""

    @abstractmethod
    def file_order(self, history: History) -> np.ndarray | None:
        """Which example each row of the user's file is, unless they are in that order."""

    @abstractmethod
    def tabulate(self, model: Model, data: HistoryData, output: Output, parts: Parts | None) -> Predictions: ...

    @property
    def num_outputs(self) -> int:
        return self.objective.width

    def predict(self, model: Model, data: HistoryData) -> Predictions:
        output = self.apply(model, data.past, data.examples, hops_of(model.encoder), embeds=self.num_ends == 1)
        return self.tabulate(model, data, output, None)

    def table_for(self, model: Model, data: HistoryData, query: Query) -> pd.DataFrame:
        """Only the wanted examples get their trees and summaries. The others are still their past."""
        wanted = query.wanted_among(self.naming_columns(data.past.history)["id"], "id")
        output = self.apply(model, data.past, data.examples.take(wanted), hops_of(model.encoder))
        values = output.values.new_zeros(len(data.examples), self.num_outputs)
        values[wanted] = output.values
        return self.table_of(data, output._replace(values=values), None)

    def table_of(self, data: HistoryData, output: Output, parts: Parts | None) -> pd.DataFrame:
        """With a row for each example, in the order of the user's file."""
        history = data.past.history
        table = pd.DataFrame(
            {
                **self.naming_columns(history),
                "time": column_of_times(data.examples.time, history.dated),
                "split": split_column(parts, len(data.examples)),
                **self.objective.columns(output.values, self.labels_of(history)),
            }
        )
        order = self.file_order(history)
        return table if order is None else table.iloc[order]

    def outcome(self, output: Tensor) -> Outcome:
        return self.objective.outcome(output)

    def explanation_target(self, model: Model, data: HistoryData, item: str) -> ExplanationTarget:
        example = find_item(self.naming_columns(data.past.history)["id"], item)
        return self.target_for(model, data.past, data.examples.take(np.array([example])))


def require_examples(history: History) -> NodeExamples:
    if history.examples is None:
        raise InputError(
            "The edges have times and the nodes have none, so nothing says as of when a node's label is to be "
            "predicted. Name a column of the nodes with dataset.node_time, or add dataset.time=none to see all edges."
        )
    return history.examples


@dataclass(frozen=True, eq=False, kw_only=True)
class NodeInTimePredictor(LabelPredictor):
    num_ends = 1

    @classmethod
    def examples_of(cls, history: History) -> Examples:
        asked = require_examples(history)
        own = np.arange(len(asked))
        return Examples(ends=asked.nodes[None], time=asked.time, now=asked.time, own=own, is_own_time=asked.is_own_time)

    @classmethod
    def labels_of(cls, history: History) -> Labels | None:
        return require_examples(history).labels

    def naming_columns(self, history: History) -> dict[str, Any]:
        asked = require_examples(history)
        network = history.network
        if asked.is_own_time:
            return {"id": asked.ids}
        plain_ids = network.ids if network.typed_ids is None else network.typed_ids
        return {"id": asked.ids, "node": plain_ids[asked.nodes]}

    def file_order(self, history: History) -> np.ndarray | None:
        return require_examples(history).file_order

    def tabulate(self, model: Model, data: HistoryData, output: Output, parts: Parts | None) -> Predictions:
        asked = require_examples(data.past.history)
        rows = slice(None) if asked.file_order is None else asked.file_order
        return Predictions(self.table_of(data, output, parts), asked.ids[rows], output.embeddings[rows])


def link_examples(history: History) -> Examples:
    """One for each link."""
    links = require_links(history.network)
    if history.is_relational:
        raise InputError("Tables with times have examples about their rows. Use task=node.")
    if history.link_time is None:
        raise InputError(
            "The nodes have times and the edges have none. Name a column of the edges with dataset.time, or use "
            "task=node."
        )
    return Examples(ends=links.index, time=history.link_time, now=history.link_time, own=np.arange(len(links)))


@dataclass(frozen=True, eq=False, kw_only=True)
class EdgeInTimePredictor(LabelPredictor):
    @classmethod
    def examples_of(cls, history: History) -> Examples:
        return link_examples(history)

    @classmethod
    def labels_of(cls, history: History) -> Labels | None:
        return require_links(history.network).labels

    def naming_columns(self, history: History) -> dict[str, Any]:
        columns = pair_columns(history.network, history.network.link_index)
        return columns | {"id": numbered_if_repeated(columns["id"], history.link_order)}

    def file_order(self, history: History) -> np.ndarray | None:
        return history.link_order

    def tabulate(self, model: Model, data: HistoryData, output: Output, parts: Parts | None) -> Predictions:
        return Predictions(self.table_of(data, output, parts), *self.embed(model, data))

    def embed(self, model: Model, data: HistoryData) -> tuple[np.ndarray, Tensor]:
        return data.past.history.network.ids, self.embed_nodes(model.encoder, data.past)
