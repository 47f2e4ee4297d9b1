"""Scores. They run every epoch, where scikit-learn's checks of its input would cost more than the training step."""

from collections.abc import Sequence

import numpy as np

from gnnrun.data.flagging import by_threshold
from gnnrun.errors import InputError, listing

Metrics = dict[str, float]

MOST_LISTED = 12
LOWER_IS_BETTER = frozenset(
    {"loss", "mae", "rmse", "position_error", "median_error", "conductance", "brier", "interval_width"}
)


def kind_of(metric: str) -> str:
    """`mae` of `mae/Kettle`, which is that metric for one target."""
    return metric.partition("/")[0]


def lower_is_better(metric: str) -> bool:
    return kind_of(metric) in LOWER_IS_BETTER


def require_reported(metric: str, reported: Sequence[str], subject: str = "these labels") -> None:
    """Refuses a `task.metric` that is not among those that the task has for this data."""
    if metric not in reported:
        raise InputError(
            f"task.metric={metric} does not suit {subject}. Choose from: {listing(reported, MOST_LISTED)}."
        )


def led_by(metric: str, shown: tuple[str, ...]) -> tuple[str, ...]:
    """The metrics for a summary, with `metric` first."""
    return tuple(dict.fromkeys((metric, *shown)))


def prefixed(prefix: str, metrics: Metrics) -> Metrics:
    return {f"{prefix}/{name}": value for name, value in metrics.items()}


def accuracy(truth: np.ndarray, predicted: np.ndarray) -> float:
    return np.count_nonzero(truth == predicted) / len(truth)


def macro_f1(truth: np.ndarray, predicted: np.ndarray) -> float:
    """The mean over the classes that occur or are predicted."""
    num_classes = max(truth.max(), predicted.max()) + 1
    hits = np.bincount(truth[truth == predicted], minlength=num_classes)
    sizes = np.bincount(truth, minlength=num_classes) + np.bincount(predicted, minlength=num_classes)
    occurs = sizes > 0
    return float((2 * hits[occurs] / sizes[occurs]).mean())


def roc_auc(is_positive: np.ndarray, score: np.ndarray) -> float:
    """The chance that a positive outranks a negative, with ties as half. NaN unless both occur."""
    _, positives, negatives = by_threshold(is_positive, score)
    num_pairs = positives.sum() * negatives.sum()
    if not num_pairs:
        return np.nan
    positives_above = positives.cumsum() - positives / 2
    return float((negatives * positives_above).sum() / num_pairs)


def average_precision(is_positive: np.ndarray, score: np.ndarray) -> float:
    _, positives, negatives = by_threshold(is_positive, score)
    if not positives.sum():
        return np.nan
    precision = positives.cumsum() / (positives + negatives).cumsum()
    return float((positives * precision).sum() / positives.sum())


RANKING_METRICS = {"roc_auc": roc_auc, "average_precision": average_precision}


def rank_metrics(cut_offs: tuple[int, ...]) -> tuple[str, ...]:
    """The names that `of_ranks` gives."""
    return ("mrr", *(f"hits_at_{k}" for k in cut_offs))


def of_ranks(ranks: np.ndarray, cut_offs: tuple[int, ...]) -> Metrics:
    """Ranks start at 1, and a tie counts as half a place."""
    means = [(1 / ranks).mean(), *((ranks <= k).mean() for k in cut_offs)]
    return dict(zip(rank_metrics(cut_offs), map(float, means), strict=True))


ERRORS = ("rmse", "mae")


def error(metric: str, differences: np.ndarray) -> float:
    """`rmse` or `mae`, of the differences that are not NaN."""
    if metric == "rmse":
        return float(np.sqrt(np.nanmean(differences**2)))
    return float(np.nanmean(np.abs(differences)))
