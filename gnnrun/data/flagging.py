"""What a threshold on some scores flags, rightly and wrongly. Tasks measure it, and reports draw it."""

from typing import NamedTuple

import numpy as np

FLAGGING_METRICS = ("precision", "recall", "f1")
ONE_SIDED = {"precision": "flagging only its surest item", "recall": "flagging every item"}
"""The metrics that cannot be a run's score, and how a useless model would win on each."""
TOP_METRICS = {f"precision_at_{k}": k for k in (10, 100, 1000)}


class Flagged(NamedTuple):
    """How many items are flagged rightly and wrongly. The first two have an entry for each of some thresholds."""

    hits: np.ndarray
    false_alarms: np.ndarray
    num_positives: int
    num_negatives: int

    @classmethod
    def of(cls, is_positive: np.ndarray, is_flagged: np.ndarray) -> "Flagged":
        """At one threshold."""
        hits = np.sum(is_flagged & is_positive)
        return cls(hits, np.sum(is_flagged) - hits, int(np.sum(is_positive)), int(np.sum(~is_positive)))

    def score(self, metric: str) -> np.ndarray:
        """As in scikit-learn, a share of nothing is 0."""
        misses = self.num_positives - self.hits
        rightly_passed = self.num_negatives - self.false_alarms
        mistakes = misses + self.false_alarms
        match metric:
            case "precision":
                return _share(self.hits, self.false_alarms)
            case "recall":
                return _share(self.hits, misses)
            case "f1":
                return _share(2 * self.hits, mistakes)
            case "macro_f1":
                return (_share(2 * self.hits, mistakes) + _share(2 * rightly_passed, mistakes)) / 2
            case "accuracy":
                return _share(self.hits + rightly_passed, mistakes)
        raise ValueError(metric)


def by_threshold(is_positive: np.ndarray, score: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The distinct scores, highest first, and how many positives and negatives have each."""
    negated, level = np.unique(-score, return_inverse=True)
    positives = np.bincount(level, weights=is_positive)
    return -negated, positives, np.bincount(level) - positives


def at_each_threshold(is_positive: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, Flagged]:
    """The distinct scores, highest first, and what is flagged when each is the threshold."""
    levels, positives, negatives = by_threshold(is_positive, scores)
    return levels, Flagged(positives.cumsum(), negatives.cumsum(), int(positives.sum()), int(negatives.sum()))


def precision_at(k: np.ndarray | int, is_positive: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The share of positives among the `k` highest scores, or NaN if there are fewer items.

    Items that tie for the last places count by their share of positives, so that their order changes nothing.
    """
    _, flagged = at_each_threshold(is_positive, scores)
    sizes = np.append(0, flagged.hits + flagged.false_alarms)
    return np.interp(k, sizes, np.append(0, flagged.hits), right=np.nan) / k


def _share(counted: np.ndarray, others: np.ndarray) -> np.ndarray:
    return counted / np.maximum(counted + others, 1)
