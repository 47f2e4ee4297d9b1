"""What to try next, as an override for the command line."""

from dataclasses import dataclass

LOWEST_USUAL_LR = 0.001
HIGHEST_USUAL_LR = 0.2
HIGHEST_USUAL_WEIGHT_DECAY = 0.02


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The options that advice may change. One that the model does not take is None, and is never suggested."""

    lr: float
    weight_decay: float
    epochs: int
    layers: int | None = None
    normalization: str | None = None
    skip: str | None = None
    feature_norm: str | None = None
    dropout: float | None = None


def against_depth(settings: Settings) -> str:
    """For a signal that does not survive the layers."""
    if settings.layers is None or settings.layers <= 2:
        return against_underfitting(settings)
    if settings.normalization == "none":
        return "normalization=mean"
    if settings.skip == "none":
        return "skip=concat"
    if settings.feature_norm == "none":
        return "feature_norm=batch"
    return f"layers={settings.layers // 2}"


def against_underfitting(settings: Settings, has_levelled_off: bool = False) -> str:
    """It is empty if the optimiser's settings are usual ones, and more epochs would not help."""
    if not LOWEST_USUAL_LR <= settings.lr <= HIGHEST_USUAL_LR:
        return "lr=0.01"
    if settings.weight_decay > HIGHEST_USUAL_WEIGHT_DECAY:
        return "weight_decay=5e-4"
    if has_levelled_off:
        return ""
    return f"epochs={max(200, 3 * settings.epochs)}"


def against_overfitting(settings: Settings) -> str:
    if settings.dropout is not None and settings.dropout < 0.5:
        return "dropout=0.5"
    return f"weight_decay={max(5e-4, 4 * settings.weight_decay):g}"
