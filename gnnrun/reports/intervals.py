"""Confidence intervals for a mean over seeds and folds."""

import hashlib
import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from gnnrun.store.files import Damaged
from gnnrun.store.folders import RunFolder
from gnnrun.store.predictions import load_predictions
from gnnrun.store.result import Result, SplitSizes

FORMAT_1_TRAIN_SHARES = {"links": 0.85, "ratings": 0.8}


class Resample(NamedTuple):
    """One run's split: what tells its test part from another, and that part's size over the training part's."""

    test_digest: str
    test_over_train: float


def t_interval(values: np.ndarray, test_over_train: float = 0) -> tuple[float, float, float]:
    """The mean, and the ends of its 95% interval.

    Scores on different splits of one data set are correlated, since the splits share training data. So the variance of
    the mean is s² (1/n + n_test/n_train): Nadeau and Bengio, "Inference for the Generalization Error", 2003.
    """
    mean = float(values.mean()) if len(values) else math.nan
    if len(values) < 2:
        return mean, math.nan, math.nan
    variance = values.var(ddof=1) * (1 / len(values) + test_over_train)
    half_width = float(stdtrit(len(values) - 1, 0.975) * math.sqrt(variance))
    return mean, mean - half_width, mean + half_width


def overlap(resamples: Sequence[Resample | None]) -> float:
    """n_test/n_train for `t_interval`, or 0 if all the repeats were tested on the same items."""
    known = [resample for resample in resamples if resample is not None]
    if len({resample.test_digest for resample in known}) < 2:
        return 0
    return float(np.mean([resample.test_over_train for resample in known]))


def describe_split(train: np.ndarray, val: np.ndarray, test: np.ndarray) -> SplitSizes:
    """For result.json, from the indices in each part."""
    digest = hashlib.sha256(np.sort(test).astype(np.int64).tobytes()).hexdigest()[:16]
    return SplitSizes(train=len(train), val=len(val), test=len(test), test_digest=digest)


def resample_of(run: RunFolder, result: Result) -> Resample | None:
    """None for a run without a split."""
    if split := result.split:
        return Resample(split.test_digest, split.test / split.train)
    return None if result.files is not None else _resample_of_format_1(run, result)


def _resample_of_format_1(run: RunFolder, result: Result) -> Resample | None:
    """These runs saved no sizes, but their predictions name each item's part."""
    split = result.config.split.options
    if "folds" in split:
        return Resample(f"fold {split['fold']}", 1 / ((split["folds"] - 1) * (1 - split["val"])))
    try:
        table = load_predictions(run, result)
    except Damaged:
        return None
    is_links = "score" in table
    if is_links:
        table = table[table["label"] == 1]  # The other rows are negatives, which each seed draws anew.
    train, val, test = (table.loc[table["split"] == part, "id"] for part in ("train", "val", "test"))
    if test.empty:
        return None
    digest = hashlib.sha256("\0".join(sorted(test)).encode()).hexdigest()
    if len(train):
        return Resample(digest, len(test) / len(train))
    # For links and ratings only the held-out parts were saved.
    train_share = split.get("train") or FORMAT_1_TRAIN_SHARES["links" if is_links else "ratings"]
    return Resample(digest, (1 - train_share) / train_share * len(test) / (len(test) + len(val)))
