"""Skewed numbers as normal scores: each value becomes the point of a normal distribution that has its rank.

This is what scikit-learn's `QuantileTransformer` does, without its import, and without sending the least and the
greatest value to ±5.2. The scores go beside the scaled numbers, which keep the sizes and the trends that ranks lose.
"""

import numpy as np
import torch

from gnnrun.data.features.states import QuantileState

MOST_SKEWNESS = 1.5
MOST_KURTOSIS = 10
"""A normal distribution has 3. This finds long tails on both sides, whose skews cancel."""
FEWEST_VALUES = 10
"""Distinct ones. With fewer, the column is a flag or a scale, and has no tail."""
MOST_KNOTS = 200


def has_long_tail(values: np.ndarray) -> bool:
    """Neither a unit nor an offset changes the answer."""
    known = _known(values)
    if np.count_nonzero((known != 0) & (known != 1)) == 0 or np.ptp(known) == 0:  # A bag of words has thousands such.
        return False
    standard = (known - known.mean()) / known.std()
    squares = np.square(standard)
    skewness = np.mean(squares * standard)
    kurtosis = np.mean(np.square(squares))
    is_lopsided = abs(skewness) > MOST_SKEWNESS or kurtosis > MOST_KURTOSIS
    return bool(is_lopsided) and len(np.unique(known)) >= FEWEST_VALUES


def fit_quantiles(values: np.ndarray) -> QuantileState:
    known = _known(values)
    levels, counts = np.unique(known, return_counts=True)
    mean_ranks = (counts.cumsum() - counts / 2) / len(known)
    scores = torch.special.ndtri(torch.from_numpy(mean_ranks)).numpy()
    # Knots at even steps of the score are dense in the tails, where values lie far apart.
    kept = np.unique(np.searchsorted(scores, np.linspace(scores[0], scores[-1], MOST_KNOTS)))
    return QuantileState(knots=torch.from_numpy(levels[kept]), scores=torch.from_numpy(scores[kept]))


def normal_scores(values: np.ndarray, state: QuantileState) -> np.ndarray:
    """A value beyond those of training gets the score of the nearest. A blank gets 0, which is the median's."""
    return np.nan_to_num(np.interp(values, state.knots.numpy(), state.scores.numpy()))


def _known(values: np.ndarray) -> np.ndarray:
    return values[~np.isnan(values)]
