"""Several yes-or-no answers for each item."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gnnrun.data.features.states import UsersNames
from gnnrun.data.records import Labels, Parts
from gnnrun.errors import InputError
from gnnrun.tasks.objectives import numbers
from gnnrun.tasks.objectives.decisions.calibration import probabilities
from gnnrun.tasks.objectives.metrics import RANKING_METRICS, accuracy
from gnnrun.tasks.objectives.objective import ClassWeights, LabelObjective, Outcome, as_array


@dataclass(frozen=True, eq=False, kw_only=True)
class MultilabelState:
    kind: Literal["multilabel"] = "multilabel"
    names: UsersNames
    prior_logits: Tensor
    """Of each label's share of yes in training."""
    weights: Tensor
    """Of a yes against a no, in the loss."""
    score: str

    @classmethod
    def fit(cls, labels: Labels, parts: Parts, metric: str, class_weights: ClassWeights) -> "MultilabelState":
        score = metric
        if metric == "auto":
            score = labels.metric if labels.metric in Multilabel.metrics else "roc_auc"
        train = numbers.training_values(labels, parts.train)
        val = labels.values[parts.val]
        has_both = (val == 0).any(0) & (val == 1).any(0)
        if parts.holds_out and score in RANKING_METRICS and not has_both.any():
            raise InputError(
                f"In the validation part no label has both a yes and a no, so its {score} is undefined and "
                "cannot pick the best epoch. Put both in it, or add split=random."
            )
        share = torch.from_numpy(np.nanmean(train, 0)).clamp(1e-4, 1 - 1e-4)
        weights = ((1 - share) / share).float() if class_weights == "balanced" else torch.ones(len(share))
        return cls(names=list(labels.names), prior_logits=share.logit(), weights=weights, score=score)


class Multilabel(LabelObjective):
    """Binary cross-entropy, without the blank answers. Scores are means over the labels."""

    state: MultilabelState
    metrics = ("roc_auc", "average_precision", "accuracy")

    def __init__(self, state: MultilabelState, device: torch.device) -> None:
        self.state = state
        self.width = len(state.names)
        self.score = state.score
        self.shown = (state.score,)
        self._weights = state.weights.to(device)

    def targets(self, truth: np.ndarray) -> Tensor:
        return torch.from_numpy(truth).float()

    def loss(self, output: Tensor, targets: Tensor) -> Tensor:
        is_known = ~targets.isnan()
        total = F.binary_cross_entropy_with_logits(
            output, targets.nan_to_num(), is_known.to(output.dtype), reduction="sum", pos_weight=self._weights
        )
        return total / is_known.sum()

    def weight_in_loss(self, truth: np.ndarray) -> float:
        return int(np.count_nonzero(~np.isnan(truth)))

    def measure(self, metric: str, output: np.ndarray, truth: np.ndarray) -> float:
        scores = []
        for answers, logits in zip(truth.T, output.T, strict=True):
            is_known = ~np.isnan(answers)
            if not is_known.any():
                continue
            is_yes = answers[is_known] == 1
            if metric == "accuracy":
                scores.append(accuracy(is_yes, logits[is_known] > 0))
            else:
                scores.append(RANKING_METRICS[metric](is_yes, logits[is_known]))
        return float(np.nanmean(scores))

    def trivial_output(self) -> np.ndarray:
        return self.state.prior_logits.numpy()

    def outcome(self, output: Tensor) -> Outcome:
        return numbers.number_outcome(output, probabilities)

    def from_plain(self, answers: np.ndarray) -> np.ndarray:
        return answers - 0.5

    def columns(self, output: Tensor, labels: Labels | None) -> dict[str, Any]:
        return numbers.number_columns(self.state.names, probabilities(as_array(output)), labels)

    def describe(self, labels: Labels) -> dict[str, str]:
        return numbers.describe_numbers(labels)
