"""Skewed numbers as normal scores: each value becomes the point of a normal distribution that has its rank.

This is scikit-learn's `QuantileTransformer(output_distribution="normal")`, but for the ends. That one sends the least
and the greatest value to ±5.2 and clips all beyond them, so a new record would look like the old one.
"""

import numpy as np
import torch

from gnnrun.data.feature_states import QuantileState

MOST_SKEWNESS = 1.5
MOST_KURTOSIS = 10
"""A normal distribution has 3. This finds long tails on both sides, whose skews cancel."""
FEWEST_VALUES = 10
"""Distinct ones. With fewer, the column is a flag or a scale, and has no tail."""
MOST_KNOTS = 200
TAIL = 1.0
"""In normal scores: the stretch at each end whose slope is continued beyond the training values."""


def skewed_columns(values: np.ndarray) -> np.ndarray:
    """Which columns of [rows, columns] have a long tail. Neither a unit nor an offset changes the answer."""
    is_skewed = np.zeros(values.shape[1], dtype=bool)
    is_flag = ((values == 0) | (values == 1)).all(axis=0)  # A bag of words has thousands of these.
    for column in np.flatnonzero(~is_flag):
        is_skewed[column] = _has_long_tail(_known(values[:, column]))
    return is_skewed


def fit_quantiles(values: np.ndarray) -> QuantileState:
    known = _known(values)
    levels, counts = np.unique(known, return_counts=True)
    mean_ranks = (counts.cumsum() - counts / 2) / len(known)
    scores = torch.special.ndtri(torch.from_numpy(mean_ranks)).numpy()
    # Knots at even steps of the score are dense in the tails, where values lie far apart.
    kept = np.unique(np.searchsorted(scores, np.linspace(scores[0], scores[-1], MOST_KNOTS)))
    knots, scores = levels[kept], scores[kept]

    # Where values crowd at an end, as amounts do above 0, the slope there would throw a new value far out.
    steepest = 1 / known.std()
    return QuantileState(
        knots=torch.from_numpy(knots),
        scores=torch.from_numpy(scores),
        slope_below=float(min(steepest, _slope_at_the_top(-knots[::-1], -scores[::-1]))),
        slope_above=float(min(steepest, _slope_at_the_top(knots, scores))),
    )


def normal_scores(values: np.ndarray, state: QuantileState) -> np.ndarray:
    """Beyond the training values the scores go on in a straight line, so that a trend does too. NaN stays NaN."""
    knots = state.knots.numpy()
    within = np.interp(values, knots, state.scores.numpy())
    below = np.minimum(values - knots[0], 0)
    above = np.maximum(values - knots[-1], 0)
    return within + state.slope_below * below + state.slope_above * above


def _known(values: np.ndarray) -> np.ndarray:
    return values[~np.isnan(values)]


def _has_long_tail(values: np.ndarray) -> bool:
    if len(values) < FEWEST_VALUES or values.min() == values.max():
        return False
    standard = (values - values.mean()) / values.std()
    squares = np.square(standard)
    skewness = np.mean(squares * standard)
    kurtosis = np.mean(np.square(squares))
    is_lopsided = abs(skewness) > MOST_SKEWNESS or kurtosis > MOST_KURTOSIS
    return bool(is_lopsided) and len(np.unique(values)) >= FEWEST_VALUES


def _slope_at_the_top(knots: np.ndarray, scores: np.ndarray) -> float:
    start = min(int(np.searchsorted(scores, scores[-1] - TAIL)), len(knots) - 2)
    return (scores[-1] - scores[start]) / (knots[-1] - knots[start])
