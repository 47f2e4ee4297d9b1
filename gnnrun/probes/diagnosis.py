"""One plain line on what became of a run. docs/over-smoothing.md explains the rule."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

COLLAPSED_MAD = 0.1
DEAD_SHARE = 0.5
UNFITTED, FITTED, MEMORISED = 0.5, 0.6, 0.85
GENERALISES = 0.5
FADED, VANISHED = 1e-2, 3e-3


@dataclass(frozen=True)
class Fit:
    """Scores at the best epoch, and the best training score of any epoch. A skill is a score rescaled so that the
    trivial predictor has 0 and a perfect one 1. `final_mad` is that of the last epoch. The test part plays no role."""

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


class Diagnosis(NamedTuple):
    verdict: str
    evidence: str
    advice: str = ""


def diagnose(depth: pd.DataFrame, fit: Fit, options: dict[str, Any]) -> Diagnosis:
    """`options` are the root options that the model takes, so that the advice is one it will accept."""
    before, after = (depth[depth["stage"] == stage] for stage in ("untrained", "trained"))
    first, last = after.iloc[0], after.iloc[-1]
    smooth = all(
        layers["mad"].iloc[-1] < COLLAPSED_MAD and layers["zero_rows"].max() < DEAD_SHARE for layers in (before, after)
    )
    scores = f"train {fit.metric} {fit.train:.2f}, validation {fit.val:.2f}"
    if not fit.epochs:
        evidence = f"with no training, MAD goes from {first['mad']:.3f} at layer 1 to {last['mad']:.3f} at the last"
        return Diagnosis("over-smoothed", evidence, _deep_remedy(options)) if smooth else Diagnosis("unclear", evidence)
    if fit.peak_skill < UNFITTED:
        stuck = f"train {fit.metric} never beat {fit.peak:.2f}"
        vanished = before["activation_norm"].iloc[-1] < VANISHED * before["activation_norm"].iloc[0]
        if smooth and not vanished and fit.final_mad < 3 * COLLAPSED_MAD and len(after) > 1:
            evidence = (
                f"all nodes end up alike (MAD {last['mad']:.3f}, and {before['mad'].iloc[-1]:.3f} before training)"
            )
            return Diagnosis("over-smoothed", f"{evidence}; {stuck}", _deep_remedy(options))
        if fault := _broken_signal(before, after):
            return Diagnosis("failed to train", f"{stuck}; {fault}", _deep_remedy(options))
        if fit.peak_skill < 0.1:
            evidence = f"{stuck}, hardly better than a constant, though the rows differed before training"
            return Diagnosis("failed to train", evidence, _longer(options))
        intact = "no layer collapsed"
        if after["gradient_norm"].notna().all():  # A model may hand out copies of its rows, which no gradient reaches.
            intact += " or lost its gradient"
        return Diagnosis("unclear", f"{stuck}, but {intact}", _longer(options, fit))
    if fit.peak_skill >= MEMORISED and fit.val_skill < GENERALISES * fit.peak_skill:
        evidence = f"train {fit.metric} reached {fit.peak:.2f}, and validation only {fit.val:.2f}"
        return Diagnosis("overfitted", evidence, _regularise(options))
    evidence = f"{scores}, MAD {last['mad']:.2f}"
    if fit.train_skill >= FITTED and fit.val_skill >= GENERALISES * fit.train_skill:
        if last["mad"] < COLLAPSED_MAD:
            evidence += "; the last layer's rows are alike, but the model does not rely on them"
        return Diagnosis("healthy", evidence)
    advice = _deep_remedy(options) if len(after) > 4 else _longer(options, fit)
    return Diagnosis("unclear", f"{evidence}: neither a good fit nor a clear failure", advice)


def _broken_signal(before: pd.DataFrame, after: pd.DataFrame) -> str:
    dead = after.loc[after["zero_rows"].fillna(0).idxmax()]
    if dead["zero_rows"] >= DEAD_SHARE:
        return f"{dead['zero_rows']:.0%} of the rows are zero at layer {dead['layer']}"
    for when, layers in (("before training", before), ("at the best epoch", after)):
        first, last = layers.iloc[0], layers.iloc[-1]
        if first["gradient_norm"] < FADED * last["gradient_norm"]:
            return (
                f"{when}, the gradient at layer 1 is {first['gradient_norm'] / last['gradient_norm']:.0e} of the last's"
            )
        if first["activation_norm"] and not FADED < last["activation_norm"] / first["activation_norm"] < 1 / FADED:
            return (
                f"{when}, the last layer's rows are {last['activation_norm'] / first['activation_norm']:.0e} times "
                "the first's"
            )
    return ""


def _deep_remedy(options: dict[str, Any]) -> str:
    layers = options.get("layers") or 0
    if layers <= 2:
        return _longer(options)
    if options.get("normalization") == "none":
        return "normalization=mean"
    if options.get("skip") == "none":
        return "skip=concat"
    return "feature_norm=batch" if options.get("feature_norm") == "none" else f"layers={layers // 2}"


def _longer(options: dict[str, Any], fit: Fit | None = None) -> str:
    if not 0.001 <= options["lr"] <= 0.2:
        return "lr=0.01"
    if options["weight_decay"] > 0.02:
        return "weight_decay=5e-4"
    levelled_off = fit is not None and fit.epochs - fit.best_epoch > max(100, fit.epochs / 2)
    return "" if levelled_off else f"epochs={max(200, 3 * options['epochs'])}"


def _regularise(options: dict[str, Any]) -> str:
    dropout = options.get("dropout")
    if dropout is not None and dropout < 0.5:
        return "dropout=0.5"
    return f"weight_decay={max(5e-4, 4 * options['weight_decay']):g}"
