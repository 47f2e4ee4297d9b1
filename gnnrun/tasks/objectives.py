"""What a supervised task asks of its outputs, whether they belong to nodes, edges or graphs."""

from abc import ABC, abstractmethod
from typing import Any, Literal

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gnnrun.data.records import Fitted, Labels, Parts
from gnnrun.errors import InputError, counted, listing
from gnnrun.tasks import metrics
from gnnrun.tasks.task import Metrics, Outcome

Metric = Literal["auto", "accuracy", "macro_f1", "roc_auc", "average_precision", "mae", "rmse"]
ClassWeights = Literal["none", "balanced"]
MOST_CLASSES = 1000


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

    def warnings(self, parts: Parts) -> list[str]:
        return []

    def scores(self, prefix: str, output: Tensor | np.ndarray, rows: np.ndarray, every: bool = True) -> Metrics:
        values = output.float().cpu().numpy() if isinstance(output, Tensor) else output
        names = self.names if every else dict.fromkeys((self.shown[0], self.score))
        return {f"{prefix}/{name}": self.measure(name, values, rows) for name in names}

    def baseline(self, rows: np.ndarray) -> Metrics:
        return self.scores("baseline", self.trivial(rows), rows)

    def skill(self, score: float, rows: np.ndarray) -> float:
        trivial = self.measure(self.shown[0], self.trivial(rows), rows)
        perfect = 0 if self.shown[0] in metrics.LOWER_IS_BETTER else 1
        return (score - trivial) / (perfect - trivial) if trivial != perfect else np.nan


class Classify(Objective):
    def __init__(self, labels: Labels | None, fitted: Fitted, device: torch.device) -> None:
        super().__init__(labels, fitted, device)
        self.classes: list[str] = fitted["classes"]
        self.width = len(self.classes)
        self.names = ("accuracy", "macro_f1") + (("roc_auc", "average_precision") if self.width == 2 else ())
        self.weights = None if fitted["weights"] is None else fitted["weights"].to(device)

    @staticmethod
    def fit(labels: Labels, parts: Parts, metric: str, class_weights: ClassWeights) -> Fitted:
        assert labels.classes is not None
        if not 2 <= len(labels.classes) <= MOST_CLASSES:
            raise InputError(
                f"The labels have {counted(len(labels.classes), 'class')} ({listing(labels.classes, 4)}), and "
                f"classification takes 2 to {MOST_CLASSES:,}. Check which column is the label."
            )
        train, val = (
            np.bincount(labels.values[rows], minlength=len(labels.classes)) for rows in (parts.train, parts.val)
        )
        imbalanced = train.max() >= 3 * (train.sum() - train.max()) / (len(train) - 1)
        asked = labels.metric if metric == "auto" else metric
        shown = [asked or "accuracy"] + (["macro_f1"] if imbalanced and asked != "macro_f1" else [])
        weights = torch.tensor(train.sum() / (np.count_nonzero(train) * train.clip(1)), dtype=torch.float32)
        return {
            "classes": list(labels.classes),
            # Validation breaks the tie of a balanced training part, so that the baseline is not needlessly weak.
            "majority": int(np.lexsort([val, train])[-1]),
            "weights": weights if class_weights == "balanced" else None,
            # Accuracy would favour an epoch that predicts the majority for everything.
            "score": asked or ("macro_f1" if imbalanced else "accuracy"),
            "shown": shown,
        }

    def targets(self, rows: np.ndarray) -> Tensor:
        return torch.from_numpy(self.truth[rows]).to(self.device)

    def loss(self, output: Tensor, targets: Tensor) -> Tensor:
        return F.cross_entropy(output, targets, self.weights)

    def measure(self, name: str, output: np.ndarray, rows: np.ndarray) -> float:
        if name in ("accuracy", "macro_f1"):
            return getattr(metrics, name)(self.truth[rows], output.argmax(1))
        return getattr(metrics, name)(self.truth[rows] == 1, output[:, 1] - output[:, 0])

    def trivial(self, rows: np.ndarray) -> np.ndarray:
        return np.broadcast_to(np.eye(self.width)[self.fitted["majority"]], (len(rows), self.width))

    def plain_answers(self, rows: np.ndarray) -> np.ndarray:
        return np.eye(self.width)[self.truth[rows]]

    def outcome(self, output: Tensor) -> Outcome:
        best = int(output.argmax())
        spread = output.var().clamp(min=1e-12)
        return Outcome(
            self.classes[best],
            lambda other: (other - output).var() / spread,
            lambda other: other.softmax(0)[best].item(),
        )

    def columns(self, output: Tensor) -> dict[str, Any]:
        chances = output.float().softmax(1).cpu().numpy()
        known = None if self.labels is None else self.labels.classes
        return {
            "label": "" if known is None else np.array([*known, ""], dtype=object)[self.truth],
            "prediction": np.array(self.classes, dtype=object)[output.argmax(1).cpu().numpy()],
            **{f"p_{name}": chances[:, index] for index, name in enumerate(self.classes)},
        }

    def describe(self) -> dict[str, str]:
        sizes = np.bincount(self.truth[self.truth >= 0], minlength=self.width)
        shares = (
            f"{self.classes[c]}: {sizes[c]:,} ({sizes[c] / sizes.sum():.0%})" for c in np.argsort(-sizes, kind="stable")
        )
        return {
            "classes": f"{self.width}, with {(self.truth < 0).sum():,} unlabelled",
            "class balance": listing(shares),
        }

    def warnings(self, parts: Parts) -> list[str]:
        missing = np.setdiff1d(self.truth[np.concatenate([parts.val, parts.test])], self.truth[parts.train])
        if not len(missing):
            return []
        names = listing(repr(self.classes[code]) for code in missing)
        return [
            f"No training item has the class {names}, so the model cannot learn it. Label some, or change the split."
        ]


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
            values = output.float().cpu().numpy() if isinstance(output, Tensor) else output
            errors = self.in_units(values) - self.truth[rows]
            for target, error in zip(self.fitted["targets"], errors.T, strict=True):
                found[f"{prefix}/rmse/{target}"] = float(np.sqrt(np.nanmean(error**2)))
                found[f"{prefix}/mae/{target}"] = float(np.nanmean(np.abs(error)))
        return found

    def columns(self, output: Tensor) -> dict[str, Any]:
        values = self.in_units(output.float().cpu().numpy())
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


def fit_objective(labels: Labels, parts: Parts, metric: Metric, class_weights: ClassWeights) -> Fitted:
    return (Flags if labels.flags else Regress if labels.classes is None else Classify).fit(
        labels, parts, metric, class_weights
    )


def make_objective(labels: Labels | None, fitted: Fitted, device: torch.device) -> Objective:
    objective = (Classify if "classes" in fitted else Flags if "flags" in fitted else Regress)(labels, fitted, device)
    if objective.score not in objective.names:
        raise InputError(
            f"task.metric={objective.score} does not suit these labels. Choose from: {listing(objective.names)}."
        )
    return objective
