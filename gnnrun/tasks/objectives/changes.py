"""How much each sensor will have changed from its last reading, at each of the next steps."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from gnnrun.tasks.objectives import numbers
from gnnrun.tasks.objectives.interval import Interval
from gnnrun.tasks.objectives.losses import Loss, loss_for
from gnnrun.tasks.objectives.metrics import Metrics, kind_of, led_by
from gnnrun.tasks.objectives.objective import Objective, Outcome

MOST_UNITS = 1e3
"""A sensor that was still in training, and moves later, must not swamp the loss."""


@dataclass(frozen=True, eq=False, kw_only=True)
class ChangeState:
    kind: Literal["changes"] = "changes"
    unit: Tensor
    """[sensors]: the change that an output of 1 stands for."""
    horizon: int
    score: str = "mae"
    loss: Loss = "auto"
    interval: Interval | None = None
    """It is fitted after training."""


class Changes(Objective):
    """Outputs and truth are [windows, sensors · horizon]. The trivial output, zero, repeats the last reading."""

    metrics = ("mae", "rmse")

    def __init__(self, state: ChangeState) -> None:
        self.state = state
        self.horizon = state.horizon
        self.unit = state.unit.numpy().repeat(state.horizon)
        self.width = len(self.unit)
        self.detail_metrics = tuple(
            f"{metric}/step_{step}" for step in range(1, self.horizon + 1) for metric in self.metrics
        )
        self.score = state.score
        self.shown = (self.score,)
        if self.horizon > 1:
            kind = kind_of(self.score)
            steps = sorted({self.horizon // 4, self.horizon // 2, self.horizon} - {0})
            self.shown = led_by(self.score, (kind, *(f"{kind}/step_{step}" for step in steps)))

    def in_units(self, output: np.ndarray) -> np.ndarray:
        return output * self.unit

    def by_sensor(self, output: np.ndarray) -> np.ndarray:
        """In the data's units: [windows, sensors · horizon] -> [windows, sensors, horizon]"""
        return self.in_units(output).reshape(len(output), -1, self.horizon)

    def targets(self, truth: np.ndarray) -> Tensor:
        return torch.from_numpy((truth / self.unit).clip(-MOST_UNITS, MOST_UNITS)).float()

    def loss(self, output: Tensor, targets: Tensor) -> Tensor:
        return numbers.masked_error(output, targets, loss_for(self.state.loss, self.score))

    def weight_in_loss(self, truth: np.ndarray) -> float:
        return int(np.count_nonzero(~np.isnan(truth)))

    def measure(self, metric: str, output: np.ndarray, truth: np.ndarray) -> float:
        """Every step counts the same, however many of its readings are blank."""
        errors = self._errors(output, truth)
        if metric == "mae":
            return float(np.nanmean(np.abs(errors), 0).mean())
        return float(np.sqrt(np.nanmean(errors**2, 0).mean()))

    def details(self, output: np.ndarray, truth: np.ndarray) -> Metrics:
        errors = self._errors(output, truth)
        absolute = np.nanmean(np.abs(errors), 0)
        root_mean_square = np.sqrt(np.nanmean(errors**2, 0))
        metrics = {}
        for step in range(self.horizon):
            metrics[f"mae/step_{step + 1}"] = float(absolute[step])
            metrics[f"rmse/step_{step + 1}"] = float(root_mean_square[step])
        return metrics

    def trivial_output(self) -> np.ndarray:
        return np.zeros(self.width)

    def outcome(self, output: Tensor) -> Outcome:
        outcome = numbers.number_outcome(output, self.in_units)
        return outcome._replace(text=f"changes from the last readings of {outcome.text}")

    def _errors(self, output: np.ndarray, truth: np.ndarray) -> np.ndarray:
        """[windows · sensors, horizon]"""
        return (self.in_units(output) - truth).reshape(-1, self.horizon)
