"""The contract by which a task's items become the rows of a table for boosting."""

from abc import ABC, abstractmethod
from typing import Literal, Protocol

import numpy as np

from gnnrun.tasks.inputs import Inputs
from gnnrun.tasks.objectives.supervision import Supervision

BoostingChoice = Literal["auto", "none", "boosting"]
Outputs = dict[str, np.ndarray]
"""For `val` and `test`: a row for each item of the part, as the model's head would give it.

`val` serves only to fit a threshold, so it may have no rows where the objective has none to fit.
"""


def is_wanted(reference: str, inputs: Inputs, supervision: Supervision) -> bool:
    """A refit holds nothing out to score on."""
    is_chosen = is_the_default(inputs) if reference == "auto" else reference == "boosting"
    return is_chosen and supervision.parts.holds_out


def is_the_default(inputs: Inputs) -> bool:
    """Named data sets have published scores to compare with."""
    return inputs.is_own_data


class Columns(Protocol):
    def at(self, part: str, rows: np.ndarray, with_graph: bool) -> np.ndarray:
        """[rows, columns] for some places in a part: the items' own features and, `with_graph`, what the graph adds."""


class Rival(ABC):
    """Making one costs nothing, since every check and every trial of a search builds its task.

    What it fits depends on no seed, clock or number of threads, so all the runs on one split can share it.
    """

    has_features: bool
    """Whether anything is known of an item without the graph."""
    has_edges: bool

    def __init__(self, supervision: Supervision) -> None:
        self.supervision = supervision

    @property
    def is_left_out(self) -> bool:
        """Whether it would take too long for something that nobody asked for. `notes` then says so."""
        return False

    def notes(self) -> list[str]:
        return []

    @abstractmethod
    def content(self, with_graph: bool) -> object:
        """All that the columns follow from, for `fingerprint_of`."""

    @abstractmethod
    def columns(self) -> Columns:
        """Whatever they need fitted is fitted on the training part."""

    @abstractmethod
    def fit(self, columns: Columns, with_graph: bool) -> Outputs:
        """Trains on the training part, and stops by the validation part. It must not read the test part's truth."""

    def test_groups(self, most: int) -> np.ndarray:
        """[test items]: deals them into at most so many groups, whose errors are independent of each other."""
        return np.arange(len(self.supervision.parts.test)) % most
