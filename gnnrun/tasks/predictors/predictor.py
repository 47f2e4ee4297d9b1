"""The contract that every predictor keeps, and the further things that one may do."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields
from typing import Any, Generic, NamedTuple, Protocol, TypeVar, runtime_checkable

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.data.records import Parts, Record
from gnnrun.errors import InputError, listing
from gnnrun.graphs.preprocessors.preprocessor import Preprocessor
from gnnrun.models.model import Head, Model, Shape
from gnnrun.tables.table import TableSource
from gnnrun.tasks.objectives.objective import Objective
from gnnrun.tasks.predictors.explanation import ExplanationTarget

Data = TypeVar("Data")


class Predictions(NamedTuple):
    """`embeddings` has a row for each of `ids`."""

    table: pd.DataFrame
    ids: np.ndarray
    embeddings: Tensor

    def in_order(self, file_order: np.ndarray | None) -> "Predictions":
        """For a table with a row for each of `ids`."""
        if file_order is None:
            return self
        return Predictions(self.table.iloc[file_order], self.ids[file_order], self.embeddings.cpu()[file_order])


@dataclass(frozen=True, eq=False, kw_only=True)
class Predictor(ABC, Generic[Data]):
    """The half of a task that outlives training: from a record to graphs, and from a model's outputs to a table.

    It holds neither data nor weights, so a saved run brings it back alone. The fields that a subclass adds are its
    options. They must be plain values, since they are saved with the run.
    """

    preprocessor: Preprocessor
    objective: Objective | None = None
    device: torch.device
    width: int
    """Of the embeddings that the head reads."""

    @classmethod
    def option_names(cls) -> list[str]:
        return [field.name for field in fields(cls) if field.name not in ("preprocessor", "objective", "device")]

    def options(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in self.option_names()}

    @property
    def out_channels(self) -> int:
        """How wide the encoder's output must be."""
        return self.width

    @property
    def uses_width(self) -> bool:
        """If not, `hidden` concerns the encoder alone."""
        return True

    @abstractmethod
    def prepare(self, record: Record) -> Data:
        """New data, as the methods below take it. Raise `InputError` for a record that does not suit."""

    @abstractmethod
    def example(self, data: Data) -> Graph:
        """A graph of the kind that the model will read: the whole network, or one batch."""

    def shape_of(self, data: Data) -> Shape:
        return Shape.of(self.example(data))

    @abstractmethod
    def make_head(self, shape: Shape) -> Head: ...

    @abstractmethod
    def predict(self, model: Model, data: Data) -> Predictions: ...

    def table_for(self, model: Model, data: Data, query: "Query") -> pd.DataFrame:
        """The table of `predict`, with at least the rows of `query.only_ids`. A subclass may spare the others."""
        return self.predict(model, data).table

    def embed(self, model: Model, data: Data) -> tuple[np.ndarray, Tensor]:
        """The ids and the embeddings of `predict`. A subclass whose table takes long to make spares that here."""
        predictions = self.predict(model, data)
        return predictions.ids, predictions.embeddings

    @abstractmethod
    def notes(self, data: Data) -> list[str]:
        """What was done to the data that the user should know."""


def split_column(parts: Parts | None, num_items: int) -> np.ndarray | str:
    """The part of each item, for the table of predictions. New data has none."""
    return "" if parts is None else parts.names(num_items)


class Query(NamedTuple):
    """What `gnnrun predict` may ask besides the usual table: a table of pairs to score, or the best `top` for each."""

    pairs: TableSource | None = None
    top: int | None = None
    only_ids: tuple[str, ...] | None = None
    """The rows of any others will be dropped, so a predictor may spare the work on them."""

    @property
    def is_asked(self) -> bool:
        return self.pairs is not None or self.top is not None

    def wanted_among(self, ids: np.ndarray, noun: str) -> np.ndarray:
        """The places of `only_ids` in `ids`, or all places. An id that is not there is refused as an unknown `noun`."""
        if self.only_ids is None:
            return np.arange(len(ids))
        given = pd.Index(ids, dtype="str")
        wanted = pd.Index(self.only_ids, dtype="str")
        is_wanted = given.isin(wanted)
        unknown = wanted.difference(given[is_wanted])
        if len(unknown):
            example = f" Its ids look like {given[0]!r}." if len(given) else ""
            raise InputError(f"only_ids: the answer has no {noun} {listing(map(repr, unknown), 5)}.{example}")
        return np.flatnonzero(is_wanted)


@runtime_checkable
class Answers(Protocol):
    def answer(self, model: Model, data: Any, query: Query) -> pd.DataFrame: ...


@runtime_checkable
class Explains(Protocol):
    def explanation_target(self, model: Model, data: Any, item: str) -> ExplanationTarget:
        """`item` is an id from the table of predictions."""
