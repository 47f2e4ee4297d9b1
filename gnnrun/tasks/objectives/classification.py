"""One class for each item."""

from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from gnnrun.data.features.states import UsersNames
from gnnrun.data.records import Labels, Parts
from gnnrun.errors import listing
from gnnrun.tables.cells import natural
from gnnrun.tasks.objectives.decisions.calibration import probabilities
from gnnrun.tasks.objectives.decisions.decision import Decision
from gnnrun.tasks.objectives.metrics import RANKING_METRICS, accuracy, macro_f1
from gnnrun.tasks.objectives.objective import LabelObjective, Outcome, as_array

CLASSES_AT_A_TIME = 16
IGNORED = -100


@dataclass(frozen=True, eq=False, kw_only=True)
class ClassState:
    kind: Literal["classes"] = "classes"
    classes: UsersNames
    """One for each output."""
    sorts_columns: bool
    """Whether the table of predictions lists them by name, and not in this order."""
    positive: int | None
    majority: int
    weights: Tensor | None
    score: str
    shown: tuple[str, ...]
    decision: Decision | None = None
    """Without one, the prediction is the class with the largest output."""
    has_rare_negative: bool = False
    """Whether the other class would count as rare if it were the positive one."""


class Classification(LabelObjective):
    """Cross-entropy. In `truth`, classes that have no output are numbered after those that have one."""

    state: ClassState

    def __init__(self, state: ClassState, device: torch.device) -> None:
        self.state = state
        self.classes = state.classes
        self.width = len(state.classes)
        self.positive = 1 if state.positive is None else state.positive
        """It means something only with two classes."""
        self.score = state.score
        self.shown = state.shown
        self.metrics = ("accuracy", "macro_f1")
        if self.width == 2:
            self.metrics += tuple(RANKING_METRICS)
        self._weights = None if state.weights is None else state.weights.to(device)

    def truth(self, labels: Labels) -> np.ndarray:
        return numbered_as(labels, self.classes).values

    def targets(self, truth: np.ndarray) -> Tensor:
        return torch.from_numpy(np.where(truth < self.width, truth, IGNORED))

    def loss(self, output: Tensor, targets: Tensor) -> Tensor:
        return F.nll_loss(_log_softmax(output), targets, self._weights, ignore_index=IGNORED)

    def weight_in_loss(self, truth: np.ndarray) -> float:
        known = truth[truth < self.width]
        return len(known) if self.state.weights is None else float(self.state.weights.numpy()[known].sum())

    def measure(self, metric: str, output: np.ndarray, truth: np.ndarray) -> float:
        if metric == "accuracy":
            return accuracy(truth, self.predicted(output))
        if metric == "macro_f1":
            return macro_f1(truth, self.predicted(output))
        return RANKING_METRICS[metric](truth == self.positive, self.margins(output))

    def margins(self, output: np.ndarray) -> np.ndarray:
        """Of two classes, the positive one's output less the other's. Items are ranked by it."""
        return output[:, self.positive] - output[:, 1 - self.positive]

    def logits(self, output: np.ndarray) -> np.ndarray:
        """Of two classes, the log-odds of the positive one."""
        return self.margins(output)

    def predicted(self, output: np.ndarray) -> np.ndarray:
        return output.argmax(1)

    def chances(self, output: Tensor) -> np.ndarray:
        """[items, classes]. Of two classes, they rank the items as the metrics do, however sure the model is."""
        if self.width > 2:
            return as_array(output.float().softmax(1))
        signs = np.where(np.arange(2) == self.positive, 1, -1)
        return probabilities(self.logits(as_array(output))[:, None] * signs)

    def trivial_output(self) -> np.ndarray:
        return np.eye(self.width)[self.state.majority]

    def outcome(self, output: Tensor) -> Outcome:
        best = int(output.argmax())
        spread = output.var().clamp(min=1e-12)
        return Outcome(
            text=self.classes[best],
            distance=lambda other: (other - output).var() / spread,  # Softmax ignores a shift of all logits.
            value=lambda other: other.softmax(0)[best].item(),
        )

    def plain_answers(self, truth: np.ndarray) -> np.ndarray:
        return np.eye(self.width)[truth]

    def columns(self, output: Tensor, labels: Labels | None) -> dict[str, Any]:
        columns: dict[str, Any] = {"label": ""}
        if labels is not None and labels.classes is not None:
            columns["label"] = np.array([*labels.classes, ""], dtype=object)[labels.values]
        columns["prediction"] = np.array(self.classes, dtype=object)[self.predicted(as_array(output))]
        chances = dict(zip(self.classes, self.chances(output).T, strict=True))
        listed = sorted(self.classes, key=natural) if self.state.sorts_columns else self.classes
        for name in listed:
            columns[f"p_{name}"] = chances[name]
        return columns

    def describe(self, labels: Labels) -> dict[str, str]:
        names, truth = self._all_classes(labels)
        sizes = np.bincount(truth[truth >= 0], minlength=len(names))
        largest_first = sorted(range(len(names)), key=lambda code: (-sizes[code], natural(names[code])))
        shares = [f"{names[code]}: {sizes[code]:,} ({sizes[code] / sizes.sum():.0%})" for code in largest_first]
        return {"classes": f"{len(names)}, with {(truth < 0).sum():,} unlabelled", "class balance": listing(shares)}

    def notes(self) -> list[str]:
        if self.state.positive is None:
            return []
        note = f"The positive class is {self.classes[self.positive]!r}. To change that, set task.positive."
        if self.state.has_rare_negative:
            note += f" If you are looking for the rare {self.classes[1 - self.positive]!r}, make that the positive one."
        return [note]

    def warnings(self, labels: Labels, parts: Parts) -> list[str]:
        names, truth = self._all_classes(labels)
        warnings = []
        untaught = np.setdiff1d(truth[np.concatenate([parts.val, parts.test])], truth[parts.train])
        if len(untaught):
            warnings.append(
                f"No training item has the class {listing(repr(names[code]) for code in untaught)}, so the model "
                "cannot learn it. Label some, or change the split."
            )
        for part, purpose in (("val", "pick the best epoch"), ("test", "judge the model")):
            only, *others = np.unique(truth[parts[part]])
            if not others:
                warnings.append(f"The {part} part has only the class {names[only]!r}, so it can hardly {purpose}.")
        return warnings

    def _all_classes(self, labels: Labels) -> tuple[tuple[str, ...], np.ndarray]:
        """Their names, and each item's code among them."""
        numbered = numbered_as(labels, self.classes)
        assert numbered.classes is not None
        return numbered.classes, numbered.values


def numbered_as(labels: Labels, classes: list[str]) -> Labels:
    """The same labels, with `classes` first and any others after them."""
    assert labels.classes is not None
    names = tuple(dict.fromkeys([*classes, *labels.classes]))
    code_of = {name: code for code, name in enumerate(names)}
    new_codes = np.array([*(code_of[name] for name in labels.classes), -1])  # A blank is −1, and stays so.
    return replace(labels, values=new_codes[labels.values], classes=names)


def _log_softmax(logits: Tensor) -> Tensor:
    """Of each row. torch's kernel works on many classes at a time, so for fewer, columns are six times as fast."""
    dtype = torch.promote_types(logits.dtype, torch.float32)
    if logits.shape[1] < CLASSES_AT_A_TIME:
        return logits.t().log_softmax(0, dtype=dtype).t()
    return logits.log_softmax(1, dtype=dtype)
