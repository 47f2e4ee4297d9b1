"""One class for each item."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gnnrun.data.records import Fitted, Labels, Parts
from gnnrun.errors import InputError, counted, listing
from gnnrun.tasks import metrics
from gnnrun.tasks.objectives import ClassWeights, Objective
from gnnrun.tasks.task import Outcome

MOST_CLASSES = 1000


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
