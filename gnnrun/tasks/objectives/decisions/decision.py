"""What a run saves of how it tells two classes apart, and the options that say so."""

from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

import numpy as np

from gnnrun.errors import InputError
from gnnrun.tasks.objectives.decisions.calibration import Calibration, probabilities
from gnnrun.tasks.objectives.decisions.thresholds import best_threshold

Rare = Literal["auto"] | bool
EVEN = 0.5


class DecisionOptions(NamedTuple):
    """`task.rare` and `task.threshold`.

    Only gnnrun's config files say `rare: auto`. A user's task, or a stored run, that lacks the key gets no decision.
    """

    rare: Rare = False
    threshold: float | None = None

    def refuse(self, reason: str) -> None:
        """For labels that are not two classes."""
        if self.threshold is not None:
            raise InputError(f"task.threshold {reason}. Leave it out.")
        if self.rare is True:
            raise InputError(f"task.rare=true {reason}. Leave it out.")


NO_DECISION = DecisionOptions()


@dataclass(frozen=True, kw_only=True)
class Decision:
    """An item is positive if its probability is at least `threshold`."""

    share: float = EVEN
    """Of positives in training."""
    calibrates: bool = False
    calibration: Calibration | None = None
    """None until the model is trained."""
    threshold: float = EVEN
    threshold_metric: str | None = None
    """What the threshold is fitted for. None if the user has set it."""

    def logits(self, margins: np.ndarray) -> np.ndarray:
        """The log-odds of the positive class, from its output less the other's."""
        return margins if self.calibration is None else self.calibration.apply(margins)

    def fitted(self, margins: np.ndarray, is_positive: np.ndarray) -> "Decision":
        """To some model's outputs on the validation part."""
        if not self.calibrates:
            return self
        calibrated = replace(self, calibration=Calibration.fit(margins, is_positive))
        if self.threshold_metric is None:
            return calibrated
        chances = probabilities(calibrated.logits(margins))
        return replace(calibrated, threshold=best_threshold(self.threshold_metric, is_positive, chances))

    def unfitted(self) -> "Decision":
        return replace(self, calibration=None, threshold=self.threshold if self.threshold_metric is None else EVEN)
