"""What the training part decides about classes: their order, the positive one, whether that is rare, and the score."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd
import torch

from gnnrun.data.flagging import ONE_SIDED, TOP_METRICS
from gnnrun.data.records import Labels, Parts
from gnnrun.errors import InputError, counted, listing, suggest
from gnnrun.tables.cells import category_key, natural
from gnnrun.tasks.objectives.classification import ClassState, numbered_as
from gnnrun.tasks.objectives.decisions.decision import NO_DECISION, Decision, DecisionOptions
from gnnrun.tasks.objectives.metrics import RANKING_METRICS, led_by
from gnnrun.tasks.objectives.objective import ClassWeights, PositiveClass

ContentKey = Callable[[np.ndarray], float]
"""Any number that follows from what some items hold, and not from their names. It orders classes of equal size."""

MOST_CLASSES = 1000
IMBALANCE = 3
"""Classes are imbalanced if the largest is so many times the mean of the others."""
LEAST_SHARE = 1e-9
"""A class that training lacks must still have finite log-odds."""
SORTED_LAST = "sorted_last"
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


def fit_classes(
    labels: Labels,
    parts: Parts,
    metric: str,
    class_weights: ClassWeights,
    positive: PositiveClass,
    content_key: ContentKey,
    deciding: DecisionOptions = NO_DECISION,
) -> ClassState:
    classes = _ordered_classes(labels, parts.train, content_key)
    truth = numbered_as(labels, classes).values
    train_sizes = _sizes(truth[parts.train], len(classes))
    val_sizes = _sizes(truth[parts.val], len(classes))

    # The metric and the positive class concern only scores. A refit has none, and may have a class more than they suit.
    asked = None
    positive_class = None
    if parts.holds_out:
        asked = labels.metric if metric == "auto" else metric
        _require_usable_validation(classes, val_sizes, asked)
        positive_class = _positive_class(classes, train_sizes, positive)
    score, shown = _scores(asked, train_sizes)
    weights = None
    if class_weights == "balanced":
        balancing = train_sizes.sum() / (np.count_nonzero(train_sizes) * train_sizes.clip(1))
        weights = torch.tensor(balancing, dtype=torch.float32)
    state = ClassState(
        classes=classes,
        sorts_columns=labels.class_order == "training",
        positive=positive_class,
        # Validation breaks the tie of a balanced training part, so that the baseline is not needlessly weak.
        majority=int(np.lexsort([val_sizes, train_sizes])[-1]),
        weights=weights,
        score=score,
        shown=shown,
    )
    if not parts.holds_out:  # A refit takes over the first fit's decision.
        return state
    if len(classes) != 2:
        deciding.refuse(f"has no effect with {len(classes)} classes")
        return state
    return _for_two_classes(state, deciding, asked, train_sizes, val_sizes)


def _for_two_classes(
    state: ClassState, options: DecisionOptions, asked: str | None, train_sizes: np.ndarray, val_sizes: np.ndarray
) -> ClassState:
    """A rare positive class changes the score, and gets a calibration and a threshold."""
    assert state.positive is not None
    if asked in ONE_SIDED:
        raise InputError(
            f"task.metric={asked} cannot pick the best epoch, since a model gets a perfect one by {ONE_SIDED[asked]}. "
            f"Use task.metric=f1 or task.metric=average_precision, and set task.threshold for a higher {asked}."
        )
    num_positives = train_sizes[state.positive]
    num_negatives = train_sizes[1 - state.positive]
    share = float(np.clip(num_positives / train_sizes.sum(), LEAST_SHARE, 1 - LEAST_SHARE))
    decision = Decision(share=share)
    if options.threshold is not None:
        decision = replace(decision, threshold=options.threshold)
        state = replace(state, decision=decision)
    if asked in TOP_METRICS and val_sizes.sum() < TOP_METRICS[asked]:
        raise InputError(
            f"The validation part has {counted(val_sizes.sum(), 'item')}, so its {asked} is undefined and cannot pick "
            "the best epoch. Choose another metric."
        )
    if options.rare is False:
        return state
    if options.rare == "auto" and num_negatives < IMBALANCE * num_positives:
        has_rare_negative = bool(num_positives >= IMBALANCE * num_negatives)
        shown = tuple(dict.fromkeys((*state.shown, "roc_auc")))
        return replace(state, shown=shown, has_rare_negative=has_rare_negative)

    if not val_sizes.all():
        raise InputError(
            f"The validation part has only one class, {state.classes[val_sizes.argmax()]!r}, so it can neither pick "
            "the best epoch nor calibrate the probabilities of a rare class. Put both classes in it, or add "
            "split=random. task.rare=false trains all the same."
        )
    score = "average_precision" if asked is None else asked
    decision = replace(decision, calibrates=True)
    if options.threshold is None:
        decision = replace(decision, threshold_metric=score if score in ("accuracy", "macro_f1") else "f1")
    return replace(state, score=score, shown=led_by(score, ("average_precision", "roc_auc")), decision=decision)


def _sizes(truth: np.ndarray, num_classes: int) -> np.ndarray:
    return np.bincount(truth, minlength=num_classes)[:num_classes]


def _ordered_classes(labels: Labels, train: np.ndarray, content_key: ContentKey) -> list[str]:
    """Those of training, largest first. Neither their names nor the other parts' labels then change any weight."""
    assert labels.classes is not None
    if not 2 <= len(labels.classes) <= MOST_CLASSES:
        raise InputError(
            f"The labels have {counted(len(labels.classes), 'class')} ({listing(labels.classes, 4)}), and "
            f"classification takes 2 to {MOST_CLASSES:,}. Check which column is the label."
        )
    if labels.class_order == "sorted":
        return list(labels.classes)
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
        tie_breaker = round(content_key(train[truth == code]), 3) if is_tied else 0
        return -sizes[code], tie_breaker

    return [labels.classes[code] for code in sorted(codes, key=rank)]


def _require_usable_validation(classes: list[str], val_sizes: np.ndarray, metric: str | None) -> None:
    if not val_sizes.any():
        raise InputError("No validation item has a class that training has. Label more, or change the split.")
    if metric in RANKING_METRICS and len(classes) == 2 and not val_sizes.all():
        raise InputError(
            f"The validation part has only one class, {classes[val_sizes.argmax()]!r}, so its {metric} is undefined "
            "and cannot pick the best epoch. Put both classes in it, or add split=random."
        )


def _scores(asked: str | None, train_sizes: np.ndarray) -> tuple[str, tuple[str, ...]]:
    """The metric that picks the best epoch, and those that are shown."""
    mean_of_others = (train_sizes.sum() - train_sizes.max()) / (len(train_sizes) - 1)
    first = "accuracy" if asked is None else asked
    if train_sizes.max() < IMBALANCE * mean_of_others or asked == "macro_f1":
        return first, (first,)
    # Accuracy would favour an epoch that predicts the majority for everything.
    score = "macro_f1" if asked is None else asked
    return score, (first, "macro_f1")


def _positive_class(classes: list[str], sizes: np.ndarray, asked: PositiveClass) -> int | None:
    """The one that is asked for; else the yes of a yes-or-no pair; else the rarer in training."""
    if len(classes) != 2:
        if asked not in (None, SORTED_LAST):
            raise InputError(f"task.positive has no effect with {len(classes)} classes. Leave it out.")
        return None
    if asked == SORTED_LAST:
        return classes.index(max(classes, key=natural))
    keys = [category_key(name).lower() for name in classes]
    if asked is not None:
        name = str(asked)
        if name in classes:
            return classes.index(name)
        if category_key(name).lower() in keys:
            return keys.index(category_key(name).lower())
        raise InputError(f"task.positive={name} is not a class. {suggest(name, classes)}")
    for no, yes in NO_AND_YES:
        if set(keys) == {no, yes}:
            return keys.index(yes)
    return int(sizes[1] <= sizes[0])
