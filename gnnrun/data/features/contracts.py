"""The contracts of what a record says about its nodes and edges, before anything is fitted."""

from abc import ABC, abstractmethod
from typing import Literal, NamedTuple

import numpy as np
from scipy import sparse
from torch import Tensor

from gnnrun.data.features.groups import GroupedColumn, Groups
from gnnrun.data.features.states import FeatureState
from gnnrun.errors import InputError

DateSpelling = Literal[
    "usual",
    "compact",
    "among words",
    "months",
    "serial",
    "seconds",
    "milliseconds",
    "microseconds",
    "nanoseconds",
    "plain",
]
"""`plain` numbers, such as years, are dates only in a history whose own times are plain numbers."""


class Clock(NamedTuple):
    """The times of a history. If they are `dated`, they are seconds since 1970."""

    dated: bool
    first: float
    last: float


class RawColumns(NamedTuple):
    """Features before any fitting."""

    names: list[str]
    values: np.ndarray
    """[num_rows, num_columns], NaN for blank."""
    numeric: np.ndarray
    """[num_columns]: whether a column holds quantities. The others hold a code for each category."""


class Mentions(NamedTuple):
    """The tags or words of one column that spell some phrases out, such as the names of the classes."""

    names: list[str]
    """Of each such term, as a feature."""
    in_rows: sparse.csr_array
    """[num_rows, terms]: positive where a row has the term."""
    in_phrases: sparse.csr_array
    """[num_phrases, terms]: likewise."""


class Features(ABC):
    """Raw features with a row for each node or edge, and how to turn them into numbers for a model.

    For an array of numbers, use `gnnrun.data.arrays.ArrayFeatures`.
    """

    @abstractmethod
    def fit(self, rows: np.ndarray) -> FeatureState:
        """Learns scales and vocabularies. It must read only the rows with these indices, which are training's."""

    @abstractmethod
    def transform(self, state: FeatureState) -> Tensor:
        """Finite float32 [num_rows, num_features], for every row. `state` may have been fitted on other data."""

    def notes(self, state: FeatureState) -> list[str]:
        """What `transform` did that the user should know."""
        return []

    def raw(self) -> RawColumns | None:
        """For finding repeated rows and copies of the label. None if the features only say which node is which."""
        return None

    def mentions(self, phrases: list[str]) -> list[Mentions]:
        """For finding the label in tags and text. There is an entry for each such column."""
        return []

    def date_columns(self, clock: Clock) -> dict[str, DateSpelling]:
        """Those of the `raw` columns that hold times on this clock."""
        return {}

    def dates(self, column: str, spelling: DateSpelling) -> np.ndarray:
        """[num_rows], NaN for blank. The column was one of training's `date_columns`."""
        raise InputError(f"The model was trained on the dates in {column!r}, and this data has no such column.")

    def without(self, names: list[str]) -> "Features":
        """Features whose `fit` leaves out these of the `raw` columns and of the terms in `mentions`."""
        return self


class NodeTable(ABC):
    """All the columns that the nodes came with, whether or not they are features."""

    refuses_label_copies: bool

    @abstractmethod
    def find(self, column: str | int, tags: list[str | int]) -> GroupedColumn:
        """The column that the user named. Raises `InputError` if it is missing, or is the label or the split.

        `tags` are the columns that are known to hold several values.
        """

    @abstractmethod
    def groups(self, column: GroupedColumn) -> Groups:
        """`column` may have been found in another table."""

    @abstractmethod
    def as_features(self, column: GroupedColumn) -> Features:
        """For finding out whether the column copies the label."""

    @abstractmethod
    def content(self, columns: list[str | int]) -> object:
        """What stands for these columns in a fingerprint."""
