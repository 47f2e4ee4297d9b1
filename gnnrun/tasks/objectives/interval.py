"""An interval around each forecast, by split conformal prediction (Lei et al. 2018) on the validation part."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy
import torch
from torch import Tensor

from gnnrun.tasks.objectives.metrics import Metrics

MOST_UNITS = 10
"""One wild reading must not decide what makes an interval wide. It counts in full when the coverage is set."""
LEAST_BASE = 0.01
"""In units of the sensor's usual change. No interval is empty just because its window was flat."""


class Forecasts(NamedTuple):
    """In the data's units."""

    changes: np.ndarray
    """[windows, sensors, horizon]: from the last reading."""
    roughness: np.ndarray
    """[windows, sensors]: the mean absolute change from one reading of the window to the next."""
    staleness: np.ndarray
    """[windows, sensors]: how many blanks the window ends with. It is NaN if the window has no reading."""

    @property
    def growth(self) -> np.ndarray:
        """[windows, sensors, horizon]: how much larger an error is for those blanks, as it is in a random walk."""
        steps = 1 + np.arange(self.changes.shape[2])
        return np.sqrt(1 + self.staleness[:, :, None] / steps)


@dataclass(frozen=True, eq=False, kw_only=True)
class Interval:
    """forecast ± (base + per_roughness · roughness + per_change · |change|), with other weights for each step ahead.

    So it is narrow while a sensor is calm, and wide when it jumps about or is expected to move.
    """

    base: Tensor
    """[sensors, horizon]. It is NaN for a step that validation had no reading for."""
    per_roughness: Tensor
    """[horizon]"""
    per_change: Tensor
    """[horizon]"""

    @classmethod
    def fit(cls, forecasts: Forecasts, truth: np.ndarray, unit: np.ndarray, level: float) -> "Interval":
        """At each step it covers `level` of `truth`, the true changes. `unit` is each sensor's usual change."""
        errors = np.abs(truth - forecasts.changes) / unit[:, None] / forecasts.growth
        # A sensor that never moves is always covered, and would leave the others less than their share.
        moves = np.nan_to_num(truth).any((0, 2))
        if moves.any():
            errors[:, ~moves] = np.nan
        roughness = forecasts.roughness / unit
        weights = []
        for step in range(truth.shape[2]):
            size = np.abs(forecasts.changes[:, :, step]) / unit
            terms = np.stack([np.ones_like(size), roughness, size], 2)
            is_known = ~np.isnan(errors[:, :, step])
            weights.append(_weights(terms[is_known], errors[:, :, step][is_known], level))
        base, per_roughness, per_change = torch.from_numpy(np.stack(weights, 1))
        return cls(base=torch.from_numpy(unit)[:, None] * base, per_roughness=per_roughness, per_change=per_change)

    def half_widths(self, forecasts: Forecasts) -> np.ndarray:
        """[windows, sensors, horizon]"""
        for_roughness = self.per_roughness.numpy() * forecasts.roughness[:, :, None]
        for_change = self.per_change.numpy() * np.abs(forecasts.changes)
        return (self.base.numpy() + for_roughness + for_change) * forecasts.growth

    def scores(self, forecasts: Forecasts, truth: np.ndarray) -> Metrics:
        """The share of the true readings that it covers, and its mean width there. Every step counts the same."""
        half_widths = self.half_widths(forecasts)
        is_known = ~np.isnan(truth) & ~np.isnan(half_widths)
        counts = is_known.sum((0, 1))
        steps = np.flatnonzero(counts)
        if not len(steps):
            return {}
        totals = {
            "coverage": (np.abs(truth - forecasts.changes) <= half_widths).sum((0, 1)),
            "interval_width": 2 * half_widths.sum((0, 1), where=is_known),
        }
        metrics = {}
        for name, total in totals.items():
            means = total[steps] / counts[steps]
            metrics[name] = float(means.mean())
            for step, mean in zip(steps, means, strict=True):
                metrics[f"{name}/step_{step + 1}"] = float(mean)
        return metrics


def conformal_rank(count: int, level: float) -> int:
    """Which of so many errors, from the least, a new one stays within with chance `level`. It may be too high."""
    return math.ceil(round((count + 1) * level, 9))


def _weights(terms: np.ndarray, errors: np.ndarray, level: float) -> np.ndarray:
    """[count, 3] and [count] -> [3]. Least squares gives the usual error, which is then stretched to cover `level`."""
    if not len(errors):
        return np.full(terms.shape[1], np.nan)
    weights, _ = scipy.optimize.nnls(terms.clip(max=MOST_UNITS), errors.clip(max=MOST_UNITS))
    weights[0] = max(weights[0], LEAST_BASE)
    stretches = np.sort(errors / (terms @ weights))
    rank = min(conformal_rank(len(errors), level), len(errors))
    return weights * stretches[rank - 1] * (1 + 1e-9)  # Rounding must not push out the errors on the edge.
