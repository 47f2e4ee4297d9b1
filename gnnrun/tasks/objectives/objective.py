"""The contract of an objective: what is asked of the outputs, whether they belong to nodes, edges or graphs."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Annotated, Any, Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.records import Labels, Parts
from gnnrun.options import Text
from gnnrun.tasks.objectives.metrics import Metrics

Metric = str
"""`auto`, or any that the task reports. Which those are depends on the data."""
ClassWeights = Literal["none", "balanced"]
PositiveClass = Annotated[str | int | bool | None, Text.NAME]


class Outcome(NamedTuple):
    """One prediction, as an explanation needs it."""

    text: str
    distance: Callable[[Tensor], Tensor]
    """How far another output is from this one."""
    value: Callable[[Tensor], float]
    """Another output as one number."""
    is_probability: bool = True


class Objective(ABC):
    """A loss and its scores. It holds no data: all that it knows is its `state`, which was fitted on the training part.

    An `output` is [items, width]. `truth` has a row for each of the same items, in the data's own units.
    """

    state: Any
    """A frozen dataclass of tensors and plain containers, which is saved with the run."""
    width: int
    metrics: tuple[str, ...]
    """The names that `measure` takes."""
    detail_metrics: tuple[str, ...] = ()
    """The names that `details` gives."""
    score: str
    """The metric that picks the best epoch."""
    shown: tuple[str, ...]
    """The metrics for the summary. Settings are compared on the first."""

    @abstractmethod
    def targets(self, truth: np.ndarray) -> Tensor:
        """What `loss` compares outputs with, on the CPU."""

    @abstractmethod
    def loss(self, output: Tensor, targets: Tensor) -> Tensor: ...

    def weight_in_loss(self, truth: np.ndarray) -> float:
        """What `loss` divides by for these items, or any fixed multiple of that."""
        return len(truth)

    @abstractmethod
    def measure(self, metric: str, output: np.ndarray, truth: np.ndarray) -> float: ...

    @abstractmethod
    def trivial_output(self) -> np.ndarray:
        """[width]: that of the best predictor that ignores its input."""

    @abstractmethod
    def outcome(self, output: Tensor) -> Outcome:
        """`output` is [width], for one item."""

    def details(self, output: np.ndarray, truth: np.ndarray) -> Metrics:
        """Further scores for the end of a run, such as one for each target."""
        return {}

    def value_of(self, metric: str, output: np.ndarray, truth: np.ndarray) -> float:
        """Any one of `metrics` and `detail_metrics`."""
        if metric in self.metrics:
            return self.measure(metric, output, truth)
        return self.details(output, truth)[metric]

    # An objective may decide, on a trained model's validation outputs, how to read that model's outputs.

    def decided(self, output: np.ndarray, truth: np.ndarray) -> "Objective":
        """With a calibration and a threshold that suit these outputs, if it has such."""
        return self

    def undecided(self) -> "Objective":
        """As it was before that."""
        return self

    def needs_deciding(self, metric: str) -> bool:
        """Whether the metric depends on what `decided` fits."""
        return False

    def decided_values(self) -> Metrics:
        """What a run lists of that among its metrics."""
        return {}


class LabelObjective(Objective):
    """An objective whose truth comes from the data's labels."""

    def truth(self, labels: Labels) -> np.ndarray:
        return labels.values

    @abstractmethod
    def columns(self, output: Tensor, labels: Labels | None) -> dict[str, Any]:
        """The label and the prediction of every item, in the user's terms. New data may have no labels."""

    @abstractmethod
    def describe(self, labels: Labels) -> dict[str, str]:
        """Facts for `gnnrun check`."""

    def plain_answers(self, truth: np.ndarray) -> np.ndarray:
        """What an ordinary regressor should learn to give, for `from_plain` to turn into outputs."""
        return self.targets(truth).nan_to_num().numpy()

    def from_plain(self, answers: np.ndarray) -> np.ndarray:
        return answers

    def notes(self) -> list[str]:
        return []

    def warnings(self, labels: Labels, parts: Parts) -> list[str]:
        return []


def as_array(output: Tensor | np.ndarray) -> np.ndarray:
    return output.float().cpu().numpy() if isinstance(output, torch.Tensor) else output
