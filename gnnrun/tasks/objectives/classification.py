"""One class for each item."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import torch
import torch.nn.functional as F
from torch import Tensor

from gnnrun.data.records import Fitted, Labels, Parts
from gnnrun.errors import InputError, counted, listing, suggest
from gnnrun.tables.cells import category_key, natural
from gnnrun.tasks.objectives import metrics
from gnnrun.tasks.objectives.objective import ClassWeights, Objective, PositiveClass
from gnnrun.tasks.task import Outcome

MOST_CLASSES = 1000
IGNORED = -100
NO_AND_YES = (
    ("0", "1"),
    ("-1", "1"),
    ("-1", "+1"),
    ("false", "true"),
    ("f", "t"),
    ("no", "yes"),
    ("n", "y"),
    ("negative", "positive"),
    ("neg", "pos"),
)
SORTED_LAST = "sorted_last"


class Classify(Objective):
    """Output i is for `classes[i]`. In `truth`, classes that have no output come after those."""

    def __init__(self, labels: Labels | None, fitted: Fitted, device: torch.device) -> None:
        self.classes: list[str] = fitted["classes"]
        super().__init__(labels and _numbered_as(labels, self.classes), fitted, device)
        self.width = len(self.classes)
        self.names = ("accuracy", "macro_f1") + (("roc_auc", "average_precision") if self.width == 2 else ())
        self.weights = None if fitted["weights"] is None else fitted["weights"].to(device)
        self.positive: int | None = fitted["positive"]

    @staticmethod
    def fit(
        labels: Labels,
        parts: Parts,
        metric: str,
        class_weights: ClassWeights,
        positive: PositiveClass,
        content_key: Callable[[np.ndarray], float],
    ) -> Fitted:
        assert labels.classes is not None
        if not 2 <= len(labels.classes) <= MOST_CLASSES:
            raise InputError(
                f"The labels have {counted(len(labels.classes), 'class')} ({listing(labels.classes, 4)}), and "
                f"classification takes 2 to {MOST_CLASSES:,}. Check which column is the label."
            )
        classes = list(labels.classes)
        if labels.class_order == "training":
            classes = _training_classes(labels, parts.train, content_key)
        truth = _numbered_as(labels, classes).values
        train, val = (
            np.bincount(truth[rows], minlength=len(classes))[: len(classes)] for rows in (parts.train, parts.val)
        )
        if not val.any():
            raise InputError("No validation item has a class that training has. Label more, or change the split.")
        imbalanced = train.max() >= 3 * (train.sum() - train.max()) / (len(train) - 1)
        asked = labels.metric if metric == "auto" else metric
        shown = [asked or "accuracy"] + (["macro_f1"] if imbalanced and asked != "macro_f1" else [])
        if asked in ("roc_auc", "average_precision") and len(classes) == 2 and not val.all():
            raise InputError(
                f"The validation part has only one class, {classes[val.argmax()]!r}, so its {asked} is undefined and "
                "cannot pick the best epoch. Put both classes in it, or add split=random."
            )
        weights = torch.tensor(train.sum() / (np.count_nonzero(train) * train.clip(1)), dtype=torch.float32)
        return {
            "classes": classes,
            "by_training": labels.class_order == "training",
            "positive": _positive_class(classes, train, positive),
            # Validation breaks the tie of a balanced training part, so that the baseline is not needlessly weak.
            "majority": int(np.lexsort([val, train])[-1]),
            "weights": weights if class_weights == "balanced" else None,
            # Accuracy would favour an epoch that predicts the majority for everything.
            "score": asked or ("macro_f1" if imbalanced else "accuracy"),
            "shown": shown,
        }

    def targets(self, rows: np.ndarray) -> Tensor:
        truth = self.truth[rows]
        return torch.from_numpy(np.where(truth < self.width, truth, IGNORED)).to(self.device)

    def loss(self, output: Tensor, targets: Tensor) -> Tensor:
        return F.cross_entropy(output, targets, self.weights, ignore_index=IGNORED)

    def measure(self, name: str, output: np.ndarray, rows: np.ndarray) -> float:
        if name in ("accuracy", "macro_f1"):
            return getattr(metrics, name)(self.truth[rows], output.argmax(1))
        assert self.positive is not None
        margin = output[:, self.positive] - output[:, 1 - self.positive]
        return getattr(metrics, name)(self.truth[rows] == self.positive, margin)

    def notes(self) -> list[str]:
        if self.positive is None:
            return []
        return [f"The positive class is {self.classes[self.positive]!r}. To change that, set task.positive."]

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
        by_name = sorted(self.classes, key=natural) if self.fitted.get("by_training") else self.classes
        return {
            "label": "" if known is None else np.array([*known, ""], dtype=object)[self.truth],
            "prediction": np.array(self.classes, dtype=object)[output.argmax(1).cpu().numpy()],
            **{f"p_{name}": chances[:, self.classes.index(name)] for name in by_name},
        }

    def describe(self) -> dict[str, str]:
        names = self._all_classes()
        sizes = np.bincount(self.truth[self.truth >= 0], minlength=len(names))
        largest_first = sorted(range(len(names)), key=lambda code: (-sizes[code], natural(names[code])))
        shares = (f"{names[code]}: {sizes[code]:,} ({sizes[code] / sizes.sum():.0%})" for code in largest_first)
        return {
            "classes": f"{len(names)}, with {(self.truth < 0).sum():,} unlabelled",
            "class balance": listing(shares),
        }

    def warnings(self, parts: Parts) -> list[str]:
        names, found = self._all_classes(), []
        missing = np.setdiff1d(self.truth[np.concatenate([parts.val, parts.test])], self.truth[parts.train])
        if len(missing):
            found.append(
                f"No training item has the class {listing(repr(names[code]) for code in missing)}, so the model "
                "cannot learn it. Label some, or change the split."
            )
        for part, purpose in (("val", "pick the best epoch"), ("test", "judge the model")):
            classes = np.unique(self.truth[parts[part]])
            if len(classes) == 1:
                found.append(f"The {part} part has only the class {names[classes[0]]!r}, so it can hardly {purpose}.")
        return found

    def _all_classes(self) -> tuple[str, ...]:
        assert self.labels is not None and self.labels.classes is not None
        return self.labels.classes


def _numbered_as(labels: Labels, classes: list[str]) -> Labels:
    """The same labels, with `classes` first and any others after them."""
    if labels.classes is None:
        return labels
    names = tuple(dict.fromkeys([*classes, *labels.classes]))
    code_of = {name: code for code, name in enumerate(names)}
    codes = np.array([*(code_of[name] for name in labels.classes), -1])
    return replace(labels, values=codes[labels.values], classes=names)


def _training_classes(labels: Labels, train: np.ndarray, content_key: Callable[[np.ndarray], float]) -> list[str]:
    """The largest first. Neither their names nor the labels of the other parts then change any weight."""
    assert labels.classes is not None
    truth = labels.values[train]
    sizes = np.bincount(truth)
    codes = pd.unique(truth)
    if len(codes) < 2:
        raise InputError(
            f"Every training item has the class {labels.classes[codes[0]]!r}. Label some of the others, or change "
            "the split."
        )

    def rank(code: int) -> tuple[int, float]:
        is_tied = np.count_nonzero(sizes == sizes[code]) > 1
        return -sizes[code], round(content_key(train[truth == code]), 3) if is_tied else 0

    return [labels.classes[code] for code in sorted(codes, key=rank)]


def _positive_class(classes: list[str], sizes: np.ndarray, asked: PositiveClass) -> int | None:
    """The one that is asked for; else the yes of a yes-or-no pair; else the rarer in training."""
    if len(classes) != 2:
        if asked not in (None, SORTED_LAST):
            raise InputError(f"task.positive has no effect with {len(classes)} classes. Leave it out.")
        return None
    keys = [category_key(name).lower() for name in classes]
    if asked == SORTED_LAST:
        return classes.index(max(classes, key=natural))
    if asked is not None:
        name = str(asked)
        if name not in classes and category_key(name).lower() not in keys:
            raise InputError(f"task.positive={name} is not a class. {suggest(name, classes)}")
        return classes.index(name) if name in classes else keys.index(category_key(name).lower())
    for no, yes in NO_AND_YES:
        if set(keys) == {no, yes}:
            return keys.index(yes)
    return int(sizes[1] <= sizes[0])
