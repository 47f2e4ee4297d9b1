"""An objective together with a run's truth and split."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.gpu.sending import send
from gnnrun.data.records import Parts
from gnnrun.errors import InputError
from gnnrun.tasks.objectives.metrics import Metrics, lower_is_better, prefixed, require_reported
from gnnrun.tasks.objectives.objective import Objective, as_array


class Truth(Protocol):
    """An array with a row for each item, or something that works those rows out when they are asked for."""

    def __getitem__(self, items: np.ndarray, /) -> np.ndarray: ...


@dataclass(frozen=True, eq=False)
class Supervision:
    """Each `output` has a row for each of the items, or for each item of the part."""

    objective: Objective
    truth: Truth
    parts: Parts
    device: torch.device

    def __post_init__(self) -> None:
        objective = self.objective
        require_reported(objective.score, (*objective.metrics, *objective.detail_metrics))
        if objective.score in objective.detail_metrics and self.parts.holds_out:
            with warnings.catch_warnings(action="ignore"):  # NumPy warns of the mean of nothing.
                trivial = self._trivial_score(objective.score, "val")
            if np.isnan(trivial):
                raise InputError(
                    f"The validation part has only blanks for task.metric={objective.score}, so that cannot pick the "
                    "best epoch. Choose another metric, or change the split."
                )

    def targets(self, items: np.ndarray) -> Tensor:
        return send(self.objective.targets(self.truth[items]), self.device)

    def loss(self, output: Tensor, items: np.ndarray) -> Tensor:
        return self.objective.loss(output, self.targets(items))

    def weight_in_loss(self, items: np.ndarray) -> float:
        return self.objective.weight_in_loss(self.truth[items])

    def decided(self, val_output: Tensor | np.ndarray) -> "Supervision":
        """For scoring any model, with any calibration and threshold fitted to its logits on the validation part."""
        return replace(self, objective=self.objective.decided(as_array(val_output), self.truth[self.parts.val]))

    def decide(self, val_output: Callable[[], Tensor]) -> None:
        """As `decided`, for the run's own model. It changes the objective, which the predictor shares and saves."""
        if self.parts.holds_out and any(map(self.objective.needs_deciding, self.objective.metrics)):
            self.objective.state = self.decided(val_output()).objective.state

    def for_epoch(self, val_output: Tensor) -> "Supervision":
        """It scores an epoch as it would be scored if it were the last."""
        return self.decided(val_output) if any(map(self.objective.needs_deciding, self._epoch_metrics)) else self

    def epoch_scores(self, part: str, output: Tensor) -> Metrics:
        return prefixed(part, self._measure(self._epoch_metrics, as_array(output), self.truth[self.parts[part]]))

    def validation_scores(self, output: Tensor) -> Metrics:
        scores = self.for_epoch(output).epoch_scores("val", output)
        return {"val/loss": self.loss(output, self.parts.val).item(), **scores}

    def scores(self, part: str, output: Tensor | np.ndarray, prefix: str | None = None) -> Metrics:
        """All of them, named after the part unless there is a `prefix`."""
        values = as_array(output)
        truth = self.truth[self.parts[part]]
        metrics = self._measure(self.objective.metrics, values, truth) | self.objective.details(values, truth)
        return prefixed(part if prefix is None else prefix, metrics)

    def baseline(self) -> Metrics:
        undecided = replace(self, objective=self.objective.undecided())
        return undecided.scores("test", self._trivial_output("test"), prefix="baseline")

    def skill(self, part: str, score: float) -> float:
        """The first shown score, rescaled so that the trivial predictor has 0 and a perfect one 1."""
        metric = self.objective.shown[0]
        trivial = self._trivial_score(metric, part)
        perfect = 0 if lower_is_better(metric) else 1
        return np.nan if trivial == perfect else (score - trivial) / (perfect - trivial)

    @property
    def _epoch_metrics(self) -> tuple[str, ...]:
        """The few that are worth their time after every epoch."""
        return tuple(dict.fromkeys((self.objective.shown[0], self.objective.score)))

    def _measure(self, metrics: tuple[str, ...], output: np.ndarray, truth: np.ndarray) -> Metrics:
        return {metric: self.objective.value_of(metric, output, truth) for metric in metrics}

    def _trivial_score(self, metric: str, part: str) -> float:
        return self.objective.undecided().value_of(metric, self._trivial_output(part), self.truth[self.parts[part]])

    def _trivial_output(self, part: str) -> np.ndarray:
        return np.broadcast_to(self.objective.trivial_output(), (len(self.parts[part]), self.objective.width))
