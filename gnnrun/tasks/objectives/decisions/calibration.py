"""Probabilities that rank items as their logits do, and that mean what they say."""

from dataclasses import dataclass

import numpy as np
import scipy

SURE = 16.0
"""The logit at which a float32 probability is about to become 1."""
SLOPE_SPREAD = 1.5
"""The deviation of the prior on the slope's logarithm. A few dozen positives outweigh it."""
LOG_SLOPE_BOUNDS = (-10.0, 10.0)


def probabilities(logits: np.ndarray) -> np.ndarray:
    """The sigmoid, to within 1e-7. It never reaches 0 or 1, where items with different logits would tie."""
    return _sigmoid(_softened(logits))


@dataclass(frozen=True)
class Calibration:
    """Platt scaling: the log-odds become `slope · logit + bias`. The slope is positive, so the ranking stays."""

    slope: float
    bias: float

    def apply(self, logits: np.ndarray) -> np.ndarray:
        return self.slope * _softened(logits) + self.bias

    @classmethod
    def fit(cls, logits: np.ndarray, is_positive: np.ndarray) -> "Calibration":
        """Minimises cross-entropy + log(slope)² / (2 · SLOPE_SPREAD²).

        scikit-learn's has no such prior, and turns the ranking round if a few positives happen to score low.
        """
        x = _softened(logits)  # Otherwise one item that is absurdly sure would set the slope.
        centre = x.mean()
        x = x - centre
        targets = _platt_targets(is_positive)

        def cost_and_gradient(parameters: np.ndarray) -> tuple[float, np.ndarray]:
            log_slope, bias = parameters
            slope = np.exp(log_slope)
            calibrated = slope * x + bias
            cross_entropy = (np.logaddexp(0, calibrated) - targets * calibrated).sum()
            errors = _sigmoid(calibrated) - targets
            cost = cross_entropy + (log_slope / SLOPE_SPREAD) ** 2 / 2
            gradient = np.array([slope * (errors * x).sum() + log_slope / SLOPE_SPREAD**2, errors.sum()])
            return cost, gradient

        start = [-np.log1p(x.std()), log_odds(targets.mean())]
        bounds = [LOG_SLOPE_BOUNDS, (None, None)]
        log_slope, bias = scipy.optimize.minimize(cost_and_gradient, start, jac=True, bounds=bounds, tol=1e-12).x
        slope = np.exp(log_slope)
        return cls(slope=float(slope), bias=float(bias - slope * centre))


def log_odds(share: float) -> float:
    return float(np.log(share) - np.log1p(-share))


def _platt_targets(is_positive: np.ndarray) -> np.ndarray:
    """Short of 0 and 1 by the rule of succession, so that the fit stays finite when the classes do not overlap."""
    num_positives = np.count_nonzero(is_positive)
    num_negatives = len(is_positive) - num_positives
    return np.where(is_positive, (num_positives + 1) / (num_positives + 2), 1 / (num_negatives + 2))


def _softened(logits: np.ndarray) -> np.ndarray:
    """In float64. Beyond ±`SURE` they grow only as a logarithm does."""
    logits = logits.astype(np.float64)
    within = logits.clip(-SURE, SURE)
    return within + np.arcsinh(logits - within)


def _sigmoid(logits: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -logits))
