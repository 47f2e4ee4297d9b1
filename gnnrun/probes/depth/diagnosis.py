"""One plain line on what became of a run. docs/over-smoothing.md gives the rule as a table.

A *skill* is a score rescaled so that the trivial predictor has 0 and a perfect one 1. The test part plays no role.
"""

import math
from dataclasses import dataclass, replace
from typing import Literal, NamedTuple

from gnnrun.probes.depth.advice import (
    Settings,
    against_a_mismatch,
    against_depth,
    against_overfitting,
    against_underfitting,
)
from gnnrun.probes.depth.layers import Depth, Layer

# Thresholds on the training skill.
CONSTANT_SKILL = 0.1
UNFITTED_SKILL = 0.5
FITTED_SKILL = 0.6
MEMORISED_SKILL = 0.85
GENERALISES = 0.5
"""The share of its training skill that a model must keep on the validation part."""

COLLAPSED_MAD = 0.1
DEAD_SHARE = 0.5
"""A layer is dead if this share of its embeddings is zero."""
FADED = 1e-2
VANISHED = 3e-3
"""Both are ratios between the norms at the two ends of the model."""
MOST_SHALLOW_LAYERS = 4


@dataclass(frozen=True, kw_only=True)
class Fit:
    """How well a run fitted. `train` and `val` are at the best epoch, and `peak` is the best `train` of any epoch."""

    metric: str
    train: float
    val: float
    peak: float
    train_skill: float
    val_skill: float
    peak_skill: float
    epochs: int
    best_epoch: int
    final_mad: float
    """At the last epoch."""
    stopped_early: bool = False

    @property
    def has_levelled_off(self) -> bool:
        return self.stopped_early or self.epochs - self.best_epoch > max(100, self.epochs / 2)


class Finding(NamedTuple):
    """What the rule concludes. A run stores it as its `Diagnosis`."""

    verdict: Literal[
        "healthy", "over-smoothed", "failed to train", "over-smoothed and failed to train", "overfitted", "unclear"
    ]
    evidence: str
    advice: str = ""


def diagnose(depth: Depth, fit: Fit, settings: Settings) -> Finding:
    if not fit.epochs:
        return _without_training(depth, settings)
    settings = replace(settings, has_levelled_off=fit.has_levelled_off)
    if fit.peak_skill < UNFITTED_SKILL:
        return _why_unfitted(depth, fit, settings)
    if fit.peak_skill >= MEMORISED_SKILL and fit.val_skill < GENERALISES * fit.peak_skill:
        evidence = f"train {fit.metric} reached {fit.peak:.2f}, and validation only {fit.val:.2f}"
        return Finding("overfitted", evidence, against_a_mismatch(settings) or against_overfitting(settings))

    last_mad = depth.trained[-1].embeddings.mad
    evidence = f"train {fit.metric} {fit.train:.2f}, validation {fit.val:.2f}, MAD {last_mad:.2f}"
    if fit.train_skill >= FITTED_SKILL and fit.val_skill >= GENERALISES * fit.train_skill:
        if last_mad < COLLAPSED_MAD:
            evidence += "; the last layer's rows are alike, but the model does not rely on them"
        return Finding("healthy", evidence)

    is_deep = len(depth.trained) > MOST_SHALLOW_LAYERS
    advice = against_depth(settings) if is_deep else _against_a_poor_fit(settings)
    return Finding("unclear", f"{evidence}: neither a good fit nor a clear failure", advice)


def _without_training(depth: Depth, settings: Settings) -> Finding:
    first = depth.trained[0].embeddings
    last = depth.trained[-1].embeddings
    evidence = f"with no training, MAD goes from {first.mad:.3f} at layer 1 to {last.mad:.3f} at the last"
    if _ends_alike(depth.untrained) and _ends_alike(depth.trained):
        return Finding("over-smoothed", evidence, against_depth(settings))
    return Finding("unclear", evidence)


def _why_unfitted(depth: Depth, fit: Fit, settings: Settings) -> Finding:
    stuck = f"train {fit.metric} never beat {fit.peak:.2f}"
    before = depth.untrained[-1].embeddings.mad
    after = depth.trained[-1].embeddings.mad
    alike = f"all nodes end up alike (MAD {after:.3f}, and {before:.3f} before training)"
    is_over_smoothed = _is_over_smoothed(depth, fit)
    if is_over_smoothed and not _has_vanished(depth.untrained):
        return Finding("over-smoothed", f"{alike}; {stuck}", against_depth(settings))

    fault = _broken_signal(depth)
    if fault is not None:
        if is_over_smoothed:
            return Finding("over-smoothed and failed to train", f"{alike}; {stuck}; {fault}", against_depth(settings))
        evidence = f"{stuck}; {fault}"
        if _ends_alike(depth.trained) and not _ends_alike(depth.untrained):
            evidence += f"; so {alike}"
        return Finding("failed to train", evidence, against_depth(settings))
    if fit.peak_skill < CONSTANT_SKILL:
        evidence = f"{stuck}, hardly better than a constant, though the rows differed before training"
        return Finding("failed to train", evidence, against_underfitting(settings))

    evidence = f"{stuck}, but no layer collapsed"
    # A model may hand out copies of its embeddings, which no gradient reaches.
    if not any(math.isnan(layer.gradient_norm) for layer in depth.trained):
        evidence += " or lost its gradient"
    return Finding("unclear", evidence, _against_a_poor_fit(settings))


def _against_a_poor_fit(settings: Settings) -> str:
    return against_a_mismatch(settings) or against_underfitting(settings)


def _is_over_smoothed(depth: Depth, fit: Fit) -> bool:
    """The embeddings must be alike from start to end, and not merely because training went wrong."""
    if len(depth.trained) < 2:
        return False
    return _ends_alike(depth.untrained) and _ends_alike(depth.trained) and fit.final_mad < 3 * COLLAPSED_MAD


def _has_vanished(layers: list[Layer]) -> bool:
    return layers[-1].embeddings.activation_norm < VANISHED * layers[0].embeddings.activation_norm


def _ends_alike(layers: list[Layer]) -> bool:
    """Zero embeddings are alike too, but that is another failure."""
    return layers[-1].embeddings.mad < COLLAPSED_MAD and not _dead_layers(layers)


def _dead_layers(layers: list[Layer]) -> list[Layer]:
    return [layer for layer in layers if layer.embeddings.zero_rows >= DEAD_SHARE]


def _broken_signal(depth: Depth) -> str | None:
    """The evidence, if the signal or its gradient does not get through the layers."""
    dead_layers = _dead_layers(depth.trained)
    if dead_layers:
        worst = max(dead_layers, key=lambda layer: layer.embeddings.zero_rows)
        return f"{worst.embeddings.zero_rows:.0%} of the rows are zero at layer {worst.number}"
    for when, layers in (("before training", depth.untrained), ("at the best epoch", depth.trained)):
        imbalance = _imbalance(layers[0], layers[-1])
        if imbalance is not None:
            return f"{when}, {imbalance}"
    return None


def _imbalance(first: Layer, last: Layer) -> str | None:
    if first.gradient_norm < FADED * last.gradient_norm:
        return f"the gradient at layer 1 is {first.gradient_norm / last.gradient_norm:.0e} of the last's"
    if first.embeddings.activation_norm == 0:
        return None
    growth = last.embeddings.activation_norm / first.embeddings.activation_norm
    if FADED < growth < 1 / FADED:
        return None
    return f"the last layer's rows are {growth:.0e} times the first's"
