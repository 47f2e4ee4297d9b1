"""Scores. They run every epoch, where scikit-learn's checks of its input would cost more than the training step."""

import numpy as np

LOWER_IS_BETTER = frozenset({"loss", "mae", "rmse", "position_error", "conductance"})


def accuracy(truth: np.ndarray, predicted: np.ndarray) -> float:
    return np.count_nonzero(truth == predicted) / len(truth)


def macro_f1(truth: np.ndarray, predicted: np.ndarray) -> float:
    """The mean over the classes that occur or are predicted."""
    classes = max(truth.max(), predicted.max()) + 1
    hits = np.bincount(truth[truth == predicted], minlength=classes)
    sizes = np.bincount(truth, minlength=classes) + np.bincount(predicted, minlength=classes)
    return float((2 * hits[sizes > 0] / sizes[sizes > 0]).mean())


def roc_auc(positive: np.ndarray, score: np.ndarray) -> float:
    """The chance that a positive outranks a negative, with ties as half. NaN unless both occur."""
    positives, negatives = _by_threshold(positive, score)
    pairs = positives.sum() * negatives.sum()
    return float((negatives * (positives.cumsum() - positives / 2)).sum() / pairs) if pairs else np.nan


def average_precision(positive: np.ndarray, score: np.ndarray) -> float:
    positives, negatives = _by_threshold(positive, score)
    precision = positives.cumsum() / (positives + negatives).cumsum()
    return float((positives * precision).sum() / positives.sum()) if positives.sum() else np.nan


def _by_threshold(positive: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How many positives and negatives have each distinct score, highest first."""
    level = np.unique(-score, return_inverse=True)[1]
    positives = np.bincount(level, weights=positive)
    return positives, np.bincount(level) - positives


def of_ranks(prefix: str, ranks: np.ndarray, cut_offs: tuple[int, ...]) -> dict[str, float]:
    """Ranks start at 1, and a tie counts as half a place."""
    return {f"{prefix}/mrr": float((1 / ranks).mean())} | {
        f"{prefix}/hits_at_{k}": float((ranks <= k).mean()) for k in cut_offs
    }
