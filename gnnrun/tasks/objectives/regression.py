"""One or more numbers for each item."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from torch import Tensor

from gnnrun.data.records import Labels
from gnnrun.tasks.objectives import numbers
from gnnrun.tasks.objectives.losses import Loss, loss_for
from gnnrun.tasks.objectives.metrics import ERRORS, Metrics, error
from gnnrun.tasks.objectives.objective import LabelObjective, Outcome, as_array


@dataclass(frozen=True, eq=False, kw_only=True)
class RegressionState:
    kind: Literal["regression"] = "regression"
    scale: numbers.Scale
    score: str
    loss: Loss = "auto"

    @classmethod
    def fit(cls, labels: Labels, train: np.ndarray, metric: str, loss: Loss) -> "RegressionState":
        if metric == "auto":
            metric = "rmse" if labels.metric is None else labels.metric
        return cls(scale=numbers.Scale.fit(labels, train), score=metric, loss=loss)


class Regression(LabelObjective):
    """Trains on standardised targets, by default on the error that is its score, and reports in the data's units.

    Blank targets are left out.
    """

    metrics = ERRORS

    def __init__(self, state: RegressionState) -> None:
        self.state = state
        self.scale = state.scale
        self.width = len(state.scale.names)
        self.detail_metrics = numbers.metrics_by_target(state.scale.names)
        self.score = state.score
        self.shown = (state.score,)

    def targets(self, truth: np.ndarray) -> Tensor:
        return self.scale.scaled(truth)

    def loss(self, output: Tensor, targets: Tensor) -> Tensor:
        return numbers.masked_error(output, targets, loss_for(self.state.loss, self.score))

    def weight_in_loss(self, truth: np.ndarray) -> float:
        return int(np.count_nonzero(~np.isnan(truth)))

    def measure(self, metric: str, output: np.ndarray, truth: np.ndarray) -> float:
        return error(metric, self.scale.in_units(output) - truth)

    def details(self, output: np.ndarray, truth: np.ndarray) -> Metrics:
        return numbers.errors_by_target(self.scale.names, self.scale.in_units(output) - truth)

    def trivial_output(self) -> np.ndarray:
        return np.zeros(self.width)

    def outcome(self, output: Tensor) -> Outcome:
        return numbers.number_outcome(output, self.scale.in_units)

    def columns(self, output: Tensor, labels: Labels | None) -> dict[str, Any]:
        return numbers.number_columns(self.scale.names, self.scale.in_units(as_array(output)), labels)

    def describe(self, labels: Labels) -> dict[str, str]:
        return numbers.describe_numbers(labels)
