"""The power of each appliance.

An appliance is off nearly all the time, so one regression would learn to say zero. The model therefore says whether it
is on, and its power if so.
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gnnrun.data.records import Labels
from gnnrun.errors import listing
from gnnrun.tasks.objectives import numbers
from gnnrun.tasks.objectives.losses import Loss, costs, loss_for
from gnnrun.tasks.objectives.metrics import ERRORS, Metrics, error, led_by
from gnnrun.tasks.objectives.objective import LabelObjective, Outcome, as_array

ON_SHARE = 0.1
LOSS_WEIGHT = 10
MOST_SHOWN = 4


@dataclass(frozen=True, eq=False, kw_only=True)
class PowerState:
    kind: Literal["power"] = "power"
    scale: numbers.Scale
    """Its centre is each appliance's standby power, and its unit the usual power when on."""
    on_above: Tensor
    score: str = "mae"
    loss: Loss = "auto"

    @classmethod
    def fit(
        cls, labels: Labels, train: np.ndarray, on_above: float | None, metric: str = "auto", loss: Loss = "auto"
    ) -> "PowerState":
        power = numbers.training_values(labels, train)
        if on_above is None:
            thresholds = np.array([on_threshold(of_appliance) for of_appliance in power.T])
        else:
            thresholds = np.full(power.shape[1], float(on_above))
        standby = _medians(power, power <= thresholds)
        running = _medians(power, power > thresholds).clip(thresholds)
        scale = numbers.Scale(
            names=list(labels.names), centre=torch.from_numpy(standby), unit=torch.from_numpy(running)
        )
        score = "mae" if metric == "auto" else metric
        return cls(scale=scale, on_above=torch.from_numpy(thresholds), score=score, loss=loss)


class Power(LabelObjective):
    """The outputs are a logit for each appliance's being on, and then each one's power when on."""

    metrics = ERRORS

    def __init__(self, state: PowerState, device: torch.device) -> None:
        self.state = state
        self.scale = state.scale
        self.names = state.scale.names
        self.width = 2 * len(self.names)
        self.on_above = state.on_above.numpy()
        self.detail_metrics = (*numbers.metrics_by_target(self.names), *(f"f1/{name}" for name in self.names))
        self.score = state.score
        self.shown = ("mae",)
        if len(self.names) > 1:
            self.shown += tuple(f"mae/{name}" for name in self.names[:MOST_SHOWN])
        self.shown = led_by(self.score, self.shown)
        self._scaled_on_above = self.scale.scaled(self.on_above).to(device)

    def targets(self, truth: np.ndarray) -> Tensor:
        return self.scale.scaled(truth)

    def loss(self, output: Tensor, targets: Tensor) -> Tensor:
        logit, power = output.chunk(2, 1)
        is_known = ~targets.isnan()
        is_on = targets > self._scaled_on_above
        switch_loss = F.binary_cross_entropy_with_logits(logit, is_on.to(logit.dtype), is_known.to(logit.dtype))
        power_costs = costs(loss_for(self.state.loss, self.score), power - targets.nan_to_num())
        power_loss = (power_costs * is_on).mean()
        return LOSS_WEIGHT * (switch_loss + power_loss)

    def measure(self, metric: str, output: np.ndarray, truth: np.ndarray) -> float:
        return error(metric, self._power(output) - truth)

    def details(self, output: np.ndarray, truth: np.ndarray) -> Metrics:
        power = self._power(output)
        said_on = power > self.on_above
        is_on = truth > self.on_above
        f1 = 2 * (said_on & is_on).sum(0) / (said_on.sum(0) + is_on.sum(0)).clip(1)
        of_switching = {f"f1/{name}": float(value) for name, value in zip(self.names, f1, strict=True)}
        return numbers.errors_by_target(self.names, power - truth) | of_switching

    def trivial_output(self) -> np.ndarray:
        """No power at all."""
        zero = -self.scale.centre.numpy() / self.scale.unit.numpy()
        return self.from_plain(zero)

    def outcome(self, output: Tensor) -> Outcome:
        return numbers.number_outcome(output, self._power, weight=1)

    def from_plain(self, answers: np.ndarray) -> np.ndarray:
        return np.hstack([np.ones_like(answers), answers])

    def columns(self, output: Tensor, labels: Labels | None) -> dict[str, Any]:
        return numbers.number_columns(self.names, self._power(as_array(output)), labels)

    def describe(self, labels: Labels) -> dict[str, str]:
        return numbers.describe_numbers(labels)

    def notes(self) -> list[str]:
        each = [f"{name} above {value:.4g}" for name, value in zip(self.names, self.on_above, strict=True)]
        return [f"Counted as on: {listing(each, 8)}."]

    def _power(self, output: np.ndarray) -> np.ndarray:
        logit, when_on = np.split(output, 2, axis=1)
        standby = self.scale.centre.numpy()
        return np.where(logit > 0, self.scale.in_units(when_on), standby).clip(0)


def on_threshold(power: np.ndarray) -> float:
    """A tenth of the way from standby to the level at which the appliance uses half of its energy.

    Weighing by energy finds that level whether the appliance is on for a minute a day or for half the time.
    """
    power = np.sort(power[~np.isnan(power)])
    standby = np.quantile(power, 0.02)
    energy = (power - standby).clip(0).cumsum()
    running = power[np.searchsorted(energy, energy[-1] / 2)]
    threshold = float(standby + ON_SHARE * (running - standby))
    return threshold if threshold else 1.0


def _medians(power: np.ndarray, is_chosen: np.ndarray) -> np.ndarray:
    """Of each column's chosen rows, and 0 where there are none."""
    return np.ma.median(np.ma.masked_where(~is_chosen, power), axis=0).filled(0)
