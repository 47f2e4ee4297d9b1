"""Confidence intervals and tests for a mean over seeds and folds."""

import hashlib
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
import scipy  # It loads its parts when they are first used.

from gnnrun.store.config import Section
from gnnrun.store.files import Damaged
from gnnrun.store.folders import RunFolder
from gnnrun.store.predictions import load_predictions
from gnnrun.store.result import Result, SplitSizes

LEVEL = 0.05
ROUNDING = 1e-5
"""The relative error of scores that were computed in single precision."""
FORMAT_1_LINK_TRAIN_SHARE = 0.85
FORMAT_1_RATING_TRAIN_SHARE = 0.8


class Estimate(NamedTuple):
    """A mean and the ends of its 95% interval. What is not known is NaN."""

    mean: float = math.nan
    low: float = math.nan
    high: float = math.nan


class Resample(NamedTuple):
    """What an interval needs to know of one run's split."""

    test_digest: str
    """Equal for two runs that were tested on the same items."""
    test_over_train: float
    """n_test/n_train."""


def t_interval(values: np.ndarray, test_over_train: float = 0) -> Estimate:
    """Student's interval for the mean of `values`, widened if they come from different splits.

    Scores on different splits of one data set are correlated, since the splits share training data. So the variance of
    the mean is s² (1/n + n_test/n_train): Nadeau and Bengio, "Inference for the Generalization Error", 2003.
    """
    if len(values) == 0:
        return Estimate()
    mean = float(values.mean())
    if len(values) == 1:
        return Estimate(mean)
    t_quantile = scipy.special.stdtrit(len(values) - 1, 1 - LEVEL / 2)  # scipy.stats is slow to import.
    half_width = float(t_quantile * _standard_error(values, test_over_train))
    return Estimate(mean, mean - half_width, mean + half_width)


def paired_test(gaps: np.ndarray, test_over_train: float = 0) -> tuple[Estimate, float]:
    """The mean of paired differences with its `t_interval`, and the two-sided p-value of that mean being 0.

    On a small test part, two seeds often give the very same gap by chance, which a t-test would take for certainty.
    So equal gaps get no interval, and the p-value of the sign test. One gap gets neither.
    """
    estimate = t_interval(gaps, test_over_train)
    if len(gaps) < 2:
        return estimate, math.nan
    if not gaps.any():
        return estimate, 1.0
    if np.allclose(gaps, estimate.mean, rtol=ROUNDING, atol=0):
        return Estimate(estimate.mean), 2 * 0.5 ** len(gaps)
    t = estimate.mean / _standard_error(gaps, test_over_train)
    return estimate, float(2 * scipy.special.stdtr(len(gaps) - 1, -abs(t)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values (1979). A NaN stands for a test that was not made, and does not count.

    Of those below `LEVEL`, the chance that any is a false alarm is at most `LEVEL`, however many tests there are.
    """
    tested = sorted((p, place) for place, p in enumerate(p_values) if not math.isnan(p))
    adjusted = [math.nan] * len(p_values)
    largest = 0.0
    for num_smaller, (p, place) in enumerate(tested):
        largest = max(largest, (len(tested) - num_smaller) * p)
        adjusted[place] = min(largest, 1.0)
    return adjusted


def overlap(resamples: Sequence[Resample | None]) -> float:
    """n_test/n_train for `t_interval`, or 0 if all the repeats were tested on the same items."""
    known = [resample for resample in resamples if resample is not None]
    test_parts = {resample.test_digest for resample in known}
    if len(test_parts) < 2:
        return 0
    return float(np.mean([resample.test_over_train for resample in known]))


def describe_split(train: np.ndarray, val: np.ndarray, test: np.ndarray) -> SplitSizes:
    """What a run must store for its intervals, from the indices in each part."""
    test_bytes = np.sort(test).astype(np.int64).tobytes()
    digest = hashlib.sha256(test_bytes).hexdigest()[:16]
    return SplitSizes(train=len(train), val=len(val), test=len(test), test_digest=digest)


def resample_of(run: RunFolder, result: Result) -> Resample | None:
    """None for a run without a split."""
    if result.split is not None:
        return Resample(result.split.test_digest, result.split.test / result.split.train)
    if result.files is not None:
        return None
    return _resample_of_format_1(run, result)


def _standard_error(values: np.ndarray, test_over_train: float) -> float:
    return math.sqrt(values.var(ddof=1) * (1 / len(values) + test_over_train))


def _resample_of_format_1(run: RunFolder, result: Result) -> Resample | None:
    """These runs saved no sizes, but the options of k-fold give them, and the predictions name each item's part."""
    split = result.config.split
    if "folds" in split.options:
        training_folds = (split.options["folds"] - 1) * (1 - split.options["val"])
        return Resample(f"fold {split.options['fold']}", 1 / training_folds)
    try:
        return _resample_from_predictions(load_predictions(run, result), split)
    except Damaged:
        return None


def _resample_from_predictions(table: pd.DataFrame, split: Section) -> Resample | None:
    is_links = "score" in table
    if is_links:
        table = table[table["label"] == 1]  # The other rows are negatives, which each seed draws anew.
    test_ids = table.loc[table["split"] == "test", "id"]
    if test_ids.empty:
        return None
    digest = hashlib.sha256("\0".join(sorted(test_ids)).encode()).hexdigest()
    sizes = table["split"].value_counts()
    if "train" in sizes:
        return Resample(digest, len(test_ids) / sizes["train"])

    # For links and ratings only the held-out parts were saved.
    train_share = split.options.get("train")
    if not train_share:
        train_share = FORMAT_1_LINK_TRAIN_SHARE if is_links else FORMAT_1_RATING_TRAIN_SHARE
    test_share = (1 - train_share) * len(test_ids) / (len(test_ids) + sizes.get("val", 0))
    return Resample(digest, test_share / train_share)
