"""How much better one predictor did than another on the test part, over all the runs of a row."""

import math
from typing import Literal, NamedTuple

import numpy as np
import scipy  # It loads its parts when they are first used.

from gnnrun.reports.intervals import LEVEL, Estimate, overlap
from gnnrun.reports.rows import Row

Finding = Literal["yes", "no", "no sign", "unknown"]
"""Whether there is a gain. With `no sign` none shows, though a modest one cannot be ruled out."""

TRIFLING = 0.005
SMALL = 0.05
LARGE = 0.2
"""Gains, as shares of what there was to gain: the error, or the way from the baseline to a perfect score."""


class Gain(NamedTuple):
    estimate: Estimate
    """Signed so that more is better."""
    room: float

    @property
    def finding(self) -> Finding:
        mean, low, high = self.estimate
        if low > 0 and mean >= TRIFLING * self.room:
            return "yes"
        if high < SMALL * self.room:
            return "no"
        if high < LARGE * self.room and mean < SMALL * self.room:
            return "no sign"
        return "unknown"


def gain(row: Row, first: str, second: str) -> Gain:
    """Of one prefix of metrics over another, in the order of `Comparison.standard_errors`."""
    metric = row.main_metric
    first_scores = row.by_repeat(f"{first}/{metric}")
    second_scores = row.by_repeat(f"{second}/{metric}")
    repeats = []
    errors = []
    groups = []
    for repeat, run in row.runs.items():
        comparison = run.result.comparison
        if comparison is not None and repeat in first_scores and repeat in second_scores:
            repeats.append(repeat)
            errors.append(comparison.standard_errors.get(first, {}).get(second, math.nan))
            groups.append(comparison.groups)
    if not repeats:
        return Gain(Estimate(), math.nan)

    gaps = np.array([first_scores[repeat] - second_scores[repeat] for repeat in repeats])
    if row.score.lower_is_better:
        gaps = -gaps
        room = row.mean(f"{second}/{metric}")
    else:
        room = 1 - row.mean(f"baseline/{metric}")
    test_over_train = overlap([row.resamples[repeat] for repeat in repeats])
    return Gain(interval(gaps, np.array(errors), min(groups), test_over_train), room)


def interval(gaps: np.ndarray, errors: np.ndarray, num_groups: int, test_over_train: float) -> Estimate:
    """The mean of the runs' `gaps`, given each one's standard error from its test items.

    Two things make it uncertain. Other test items would give other gaps, which more seeds on the same items do nothing
    about. And the runs may differ by more than their test items explain, as training does with the seed.
    `test_over_train` is 0 if all runs share a test part, and else says how much their splits overlap, as in
    `t_interval`.
    """
    mean = float(gaps.mean())
    if num_groups < 2 or np.isnan(errors).any():
        return Estimate(mean)
    num_runs = len(gaps)
    of_one_run = float(np.mean(errors**2))
    shared = min(test_over_train, 1) if test_over_train else 1
    of_items = of_one_run * (shared + (1 - shared) / num_runs)
    of_training = 0.0
    if num_runs > 1:
        unexplained = max(gaps.var(ddof=1) - (1 - shared) * of_one_run, 0)
        of_training = unexplained * (1 / num_runs + test_over_train)
    variance = of_items + of_training
    if not variance:
        return Estimate(mean, mean, mean)
    # Welch and Satterthwaite's degrees of freedom.
    freedom = 1 / ((of_items / variance) ** 2 / (num_groups - 1) + (of_training / variance) ** 2 / max(num_runs - 1, 1))
    half_width = float(scipy.special.stdtrit(freedom, 1 - LEVEL / 2) * math.sqrt(variance))
    return Estimate(mean, mean - half_width, mean + half_width)
