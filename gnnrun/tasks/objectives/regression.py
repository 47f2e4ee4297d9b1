"""Numbers for each item, or several yes-or-no answers."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gnnrun.data.records import Fitted, Labels, Parts
from gnnrun.errors import InputError
from gnnrun.tasks.objectives import metrics
from gnnrun.tasks.objectives.objective import ClassWeights, Objective, as_array
from gnnrun.tasks.task import Metrics


class Regress(Objective):
    """Trains on standardised targets, and reports in the data's units. Blank targets are left out."""

    names = ("rmse", "mae")

    def __init__(self, labels: Labels | None, fitted: Fitted, device: torch.device) -> None:
        super().__init__(labels, fitted, device)
        self.mean, self.deviation = fitted["mean"].numpy(), fitted["deviation"].numpy()
        self.width = len(self.mean)

    @staticmethod
    def fit(labels: Labels, parts: Parts, metric: str, class_weights: ClassWeights) -> Fitted:
        if class_weights != "none":
            raise InputError("task.class_weights needs classes, and the label is a number. Leave it out.")
        train = labels.values[parts.train]
        if np.isnan(train).all(0).any():
            raise InputError(
                f"The label {labels.names[np.isnan(train).all(0).argmax()]!r} is blank in every training row."
            )
        deviation = np.nanstd(train, 0)
        score = (labels.metric or "rmse") if metric == "auto" else metric
        return {
            "targets": list(labels.names),
            "mean": torch.from_numpy(np.nanmean(train, 0)),
            "deviation": torch.from_numpy(np.where(deviation > 0, deviation, 1)),
            "score": score,
            "shown": [score],
        }

    def targets(self, rows: np.ndarray) -> Tensor:
        return torch.from_numpy((self.truth[rows] - self.mean) / self.deviation).float().to(self.device)

    def loss(self, output: Tensor, targets: Tensor) -> Tensor:
        known = ~targets.isnan()
        error = (output - targets.nan_to_num()) * known
        return (error.abs() if self.score == "mae" else error.square()).sum() / known.sum()

    def in_units(self, output: np.ndarray) -> np.ndarray:
        return output * self.deviation + self.mean

    def measure(self, name: str, output: np.ndarray, rows: np.ndarray) -> float:
        truth = self.truth[rows]
        error = (self.in_units(output) - truth)[~np.isnan(truth)]
        return float(np.sqrt((error**2).mean()) if name == "rmse" else np.abs(error).mean())

    def trivial(self, rows: np.ndarray) -> np.ndarray:
        return np.zeros((len(rows), self.width))

    def scores(self, prefix: str, output: Tensor | np.ndarray, rows: np.ndarray, every: bool = True) -> Metrics:
        found = super().scores(prefix, output, rows, every)
        if every and len(self.mean) > 1 and "mae" in self.names:
            errors = self.in_units(as_array(output)) - self.truth[rows]
            for target, error in zip(self.fitted["targets"], errors.T, strict=True):
                found[f"{prefix}/rmse/{target}"] = float(np.sqrt(np.nanmean(error**2)))
                found[f"{prefix}/mae/{target}"] = float(np.nanmean(np.abs(error)))
        return found

    def columns(self, output: Tensor) -> dict[str, Any]:
        values = self.in_units(as_array(output))
        labelled = self.labels is not None and self.labels.classes is None and self.truth.shape == values.shape
        columns: dict[str, Any] = {}
        for index, target in enumerate(self.fitted["targets"]):
            suffix = f"_{target}" if len(self.mean) > 1 else ""
            columns[f"label{suffix}"] = self.truth[:, index] if labelled else np.nan
            columns[f"prediction{suffix}"] = values[:, index]
        return columns

    def describe(self) -> dict[str, str]:
        return {
            f"target {name}": f"{np.nanmin(values):g} to {np.nanmax(values):g}, mean {np.nanmean(values):g}, "
            f"sd {np.nanstd(values):g}; {np.isnan(values).sum():,} blank"
            for name, values in list(zip(self.fitted["targets"], self.truth.T, strict=True))[:12]
        }


class Flags(Regress):
    """Several yes-or-no labels at once. Scores are means over the labels."""

    names = ("roc_auc", "average_precision", "accuracy")  # type: ignore[assignment]

    @staticmethod
    def fit(labels: Labels, parts: Parts, metric: str, class_weights: ClassWeights) -> Fitted:
        share = torch.from_numpy(np.nanmean(labels.values[parts.train], 0)).nan_to_num(0.5).clamp(1e-4, 1 - 1e-4)
        fitted = Regress.fit(labels, parts, "roc_auc" if metric == "auto" else metric, "none")
        val = labels.values[parts.val]
        if fitted["score"] != "accuracy" and not ((val == 0).any(0) & (val == 1).any(0)).any():
            raise InputError(
                f"In the validation part no label has both a yes and a no, so its {fitted['score']} is undefined and "
                "cannot pick the best epoch. Put both in it, or add split=random."
            )
        weights = ((1 - share) / share).float() if class_weights == "balanced" else torch.ones(len(share))
        return fitted | {
            "mean": 0 * share,
            "deviation": torch.ones_like(share),
            "flags": share.logit(),
            "weights": weights,
        }

    def loss(self, output: Tensor, targets: Tensor) -> Tensor:
        known, weights = ~targets.isnan(), self.fitted["weights"].to(output.device)
        return (
            F.binary_cross_entropy_with_logits(
                output, targets.nan_to_num(), known.to(output.dtype), reduction="sum", pos_weight=weights
            )
            / known.sum()
        )

    def in_units(self, output: np.ndarray) -> np.ndarray:
        return (1 + np.tanh(output / 2)) / 2

    def measure(self, name: str, output: np.ndarray, rows: np.ndarray) -> float:
        pairs = (
            (truth[known] == 1, score[known])
            for truth, score in zip(self.truth[rows].T, output.T, strict=True)
            if (known := ~np.isnan(truth)).any()
        )
        return float(
            np.nanmean(
                [getattr(metrics, name)(truth, score > 0 if name == "accuracy" else score) for truth, score in pairs]
            )
        )

    def trivial(self, rows: np.ndarray) -> np.ndarray:
        return np.broadcast_to(self.fitted["flags"].numpy(), (len(rows), self.width))

    def from_plain(self, answers: np.ndarray) -> np.ndarray:
        return answers - 0.5
