"""The contract that every transform keeps, and the two transforms that compute nothing themselves."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.graph import Graph

ADDED = -1
"""The origin of a node that a transform has added."""
Levels = dict[str, Literal["node", "edge", "none"]]
"""For each attribute that a step has made, whose features it is joined to."""


def rows_from(values: Tensor, origin: np.ndarray, blank: float = 0) -> Tensor:
    """The row that each `origin` numbers, and a row of `blank` for `ADDED`. Sparse values stay sparse."""
    blank_row = torch.full((1, *values.shape[1:]), blank, dtype=values.dtype)
    with_a_blank_row = torch.cat([values, blank_row.to_sparse() if values.is_sparse else blank_row])
    rows = with_a_blank_row.index_select(0, torch.from_numpy(np.where(origin == ADDED, len(values), origin)))
    return rows.coalesce() if rows.is_sparse else rows


class Encoding(NamedTuple):
    """Columns to join to the nodes' features."""

    name: str
    values: np.ndarray
    """[num_nodes, num_columns], NaN for blank."""
    is_signed: bool = False
    """Whether each column means the same with its sign flipped, as an eigenvector does."""

    @property
    def column_names(self) -> list[str]:
        width = self.values.shape[1]
        return [self.name] if width == 1 else [f"{self.name} {column + 1}" for column in range(width)]


@dataclass(frozen=True, eq=False, kw_only=True)
class Outcome:
    """What a step made of some graphs. None stands for no change."""

    graph: Graph | None = None
    """Its `x` counts only if the step reads features."""
    sizes: np.ndarray | None = None
    origin: np.ndarray | None = None
    """[num_nodes]: the number that each node had before, or `ADDED`."""
    encodings: Sequence[Encoding] = ()
    notes: Sequence[str] = ()
    levels: Levels | None = None
    """From a step that had to tell them from the data."""


class Transform(ABC):
    """A choice of `transform=`."""

    data_encodings = True
    """Whether the encodings that come with the data, such as `pe`, are joined to the features."""

    @abstractmethod
    def steps(self) -> list["Step"]: ...


class Step(Transform):
    """One change to graphs. It never meets labels, nor what a split holds out."""

    reads_features = False
    """If not, it gets an `x` without columns, and so its outcome serves every split with the same edges."""

    def steps(self) -> list["Step"]:
        return [self]

    def with_levels(self, levels: Levels) -> "Step":
        """The step that keeps to the `levels` of its outcome in training, whatever new data suggests."""
        return self

    @abstractmethod
    def apply(self, graph: Graph, sizes: np.ndarray) -> Outcome:
        """`graph` holds graphs of these `sizes` end to end. What becomes of one must not depend on the others."""


@dataclass(frozen=True)
class NoTransform(Transform):
    """`transform=none`"""

    data_encodings: bool = True

    def steps(self) -> list[Step]:
        return []


@dataclass(frozen=True)
class Compose(Transform):
    """`transform=compose`: several transforms in turn. The config gives each as a mapping with a `_target_`."""

    transforms: list[Any]

    def steps(self) -> list[Step]:
        return [step for transform in self.transforms for step in transform.steps()]
