"""What a supervised task asks of its outputs, whether they belong to nodes, edges or graphs."""

from abc import ABC, abstractmethod
from typing import Annotated, Any, Literal

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.records import Fitted, Labels, Parts
from gnnrun.errors import listing
from gnnrun.options import Text
from gnnrun.tasks.objectives import metrics
from gnnrun.tasks.task import Metrics, Outcome

Metric = Literal["auto", "accuracy", "macro_f1", "roc_auc", "average_precision", "mae", "rmse"]
ClassWeights = Literal["none", "balanced"]
PositiveClass = Annotated[str | int | bool | None, Text.NAME]


class Objective(ABC):
    """Built from what `fit` found on the training part. `rows` are indices into the labels, which are absent when a
    saved run meets unlabelled data."""

    width: int
    names: tuple[str, ...]

    def __init__(self, labels: Labels | None, fitted: Fitted, device: torch.device) -> None:
        self.labels, self.fitted, self.device = labels, fitted, device
        self.score: str = fitted["score"]
        self.shown: tuple[str, ...] = tuple(fitted["shown"])

    @property
    def truth(self) -> np.ndarray:
        assert self.labels is not None
        return self.labels.values

    @abstractmethod
    def targets(self, rows: np.ndarray) -> Tensor: ...

    @abstractmethod
    def loss(self, output: Tensor, targets: Tensor) -> Tensor: ...

    @abstractmethod
    def measure(self, name: str, output: np.ndarray, rows: np.ndarray) -> float: ...

    @abstractmethod
    def trivial(self, rows: np.ndarray) -> np.ndarray:
        """The output of the best predictor that ignores its input."""

    @abstractmethod
    def columns(self, output: Tensor) -> dict[str, Any]:
        """Label and prediction for every item, in the user's terms."""

    @abstractmethod
    def describe(self) -> dict[str, str]: ...

    def outcome(self, output: Tensor) -> Outcome:
        """What one item's output predicts. Here: numbers, which a masked input should leave as they are."""
        predicted = self.in_units(output.cpu().numpy()[None])[0]
        return Outcome(
            listing((f"{value:.4g}" for value in predicted), 4),
            lambda other: (other - output).square().mean() * 10,
            lambda other: float(self.in_units(other.cpu().numpy()[None]).flat[0]),
            False,
        )

    def in_units(self, output: np.ndarray) -> np.ndarray:
        return output

    def plain_answers(self, rows: np.ndarray) -> np.ndarray:
        """What an ordinary regressor should learn to give, for `from_plain` to turn into outputs."""
        return self.targets(rows).nan_to_num().cpu().numpy()

    def from_plain(self, answers: np.ndarray) -> np.ndarray:
        return answers

    def notes(self) -> list[str]:
        return []

    def warnings(self, parts: Parts) -> list[str]:
        return []

    def scores(self, prefix: str, output: Tensor | np.ndarray, rows: np.ndarray, every: bool = True) -> Metrics:
        values = as_array(output)
        names = self.names if every else dict.fromkeys((self.shown[0], self.score))
        return {f"{prefix}/{name}": self.measure(name, values, rows) for name in names}

    def baseline(self, rows: np.ndarray) -> Metrics:
        return self.scores("baseline", self.trivial(rows), rows)

    def skill(self, score: float, rows: np.ndarray) -> float:
        trivial = self.measure(self.shown[0], self.trivial(rows), rows)
        perfect = 0 if self.shown[0] in metrics.LOWER_IS_BETTER else 1
        return (score - trivial) / (perfect - trivial) if trivial != perfect else np.nan


def as_array(output: Tensor | np.ndarray) -> np.ndarray:
    return output.float().cpu().numpy() if isinstance(output, Tensor) else output
