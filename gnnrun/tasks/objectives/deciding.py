"""Two classes, told apart by a threshold on the probability of the positive one."""

from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.flagging import FLAGGING_METRICS, TOP_METRICS, Flagged, precision_at
from gnnrun.data.records import Labels, Parts
from gnnrun.errors import counted
from gnnrun.tasks.objectives.classification import Classification, ClassState
from gnnrun.tasks.objectives.decisions.calibration import log_odds, probabilities
from gnnrun.tasks.objectives.decisions.decision import Decision
from gnnrun.tasks.objectives.metrics import RANKING_METRICS, Metrics
from gnnrun.tasks.objectives.objective import Outcome, as_array

DECISION_METRICS = (*FLAGGING_METRICS, *TOP_METRICS, "brier")
ENOUGH_POSITIVES = 20
"""With fewer, the 95% interval of a recall of one half is wider than ±0.2."""


class Deciding(Classification):
    """It trains as any classification does. Only what is made of the outputs differs."""

    def __init__(self, state: ClassState, device: torch.device) -> None:
        super().__init__(state, device)
        self.metrics += DECISION_METRICS
        self._device = device

    @property
    def decision(self) -> Decision:
        assert self.state.decision is not None
        return self.state.decision

    @property
    def positive_name(self) -> str:
        return self.classes[self.positive]

    def decided(self, output: np.ndarray, truth: np.ndarray) -> "Deciding":
        return self._with(self.decision.fitted(self.margins(output), truth == self.positive))

    def undecided(self) -> "Deciding":
        return self._with(self.decision.unfitted())

    def needs_deciding(self, metric: str) -> bool:
        return metric not in RANKING_METRICS and metric not in TOP_METRICS

    def decided_values(self) -> Metrics:
        return {"threshold": self.decision.threshold}

    def logits(self, output: np.ndarray) -> np.ndarray:
        return self.decision.logits(self.margins(output))

    def predicted(self, output: np.ndarray) -> np.ndarray:
        return self.class_at(probabilities(self.logits(output)))

    def class_at(self, chances: np.ndarray) -> np.ndarray:
        """The class of each item, from its probability of the positive one."""
        return np.where(chances >= self.decision.threshold, self.positive, 1 - self.positive)

    def measure(self, metric: str, output: np.ndarray, truth: np.ndarray) -> float:
        is_positive = truth == self.positive
        if metric in FLAGGING_METRICS:
            return float(Flagged.of(is_positive, self.predicted(output) == self.positive).score(metric))
        if metric in TOP_METRICS:
            return float(precision_at(TOP_METRICS[metric], is_positive, self.margins(output)))
        if metric == "brier":
            return float(np.square(probabilities(self.logits(output)) - is_positive).mean())
        return super().measure(metric, output, truth)

    def trivial_output(self) -> np.ndarray:
        return np.eye(2)[self.positive] * log_odds(self.decision.share)

    def outcome(self, output: Tensor) -> Outcome:
        predicted = int(self.predicted(as_array(output[None]))[0])

        def chance_of_it(other: Tensor) -> float:
            return float(self.chances(other[None])[0, predicted])

        return super().outcome(output)._replace(text=self.classes[predicted], value=chance_of_it)

    def rule(self) -> str:
        """The decision in words, once it is fitted."""
        quantity = "probability" if self.decision.calibration is None else "calibrated probability"
        return f"The prediction is {self.positive_name!r} where its {quantity} is at least {self.decision.threshold}."

    def notes(self) -> list[str]:
        decision = self.decision
        if not decision.calibrates:
            return [*super().notes(), f"{self.rule()} To calibrate the probabilities first, add task.rare=true."]
        note = f"{self.positive_name!r} counts as rare, so its probability is calibrated on the validation part."
        if decision.threshold_metric is not None:
            note += f" The threshold is that with the best {decision.threshold_metric} there; task.threshold sets one."
        return [*super().notes(), note]

    def warnings(self, labels: Labels, parts: Parts) -> list[str]:
        warnings = super().warnings(labels, parts)
        sizes = np.bincount(self.truth(labels)[parts.val], minlength=2)[:2]
        if self.decision.calibrates and sizes.min() < ENOUGH_POSITIVES:
            shaky = "calibration is" if self.decision.threshold_metric is None else "threshold and the calibration are"
            warnings.append(
                f"The validation part has only {counted(int(sizes.min()), 'item')} of the class "
                f"{self.classes[sizes.argmin()]!r}, so the {shaky} shaky. Label more, or enlarge that part. "
                "split=kfold shows how much the results vary."
            )
        return warnings

    def _with(self, decision: Decision) -> "Deciding":
        return Deciding(replace(self.state, decision=decision), self._device)
