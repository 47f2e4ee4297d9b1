"""What to try next, as overrides for the command line."""

from dataclasses import dataclass

from gnnrun.graphs.statistics import Homophily

LOWEST_USUAL_LR = 0.001
HIGHEST_USUAL_LR = 0.2
HIGHEST_USUAL_WEIGHT_DECAY = 0.02
USUAL_WEIGHT_DECAY = 5e-4
FEWEST_EDGES = 30
"""With fewer between labelled nodes, homophily cannot be told from chance."""
LOW_HOMOPHILY = 0.15
HIGH_HOMOPHILY = 0.4
"""Both are on a scale from 0 for chance to 1."""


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
    self_loops: bool | None = None

    reads_edges: bool = True
    homophily: Homophily | None = None
    """These two are no options, and say whether the model suits the graph."""
    has_levelled_off: bool = False
    """Whether more epochs would change nothing."""


def against_a_mismatch(settings: Settings) -> str:
    """It is empty unless the model ignores edges that tell the class, or blurs each node with unlike neighbours."""
    found = settings.homophily
    if found is None or found.num_edges < FEWEST_EDGES or found.chance == 1:
        return ""
    above_chance = (found.share - found.chance) / (1 - found.chance)
    if not settings.reads_edges:
        return "model=sage" if above_chance > HIGH_HOMOPHILY else ""
    blurs = settings.self_loops and settings.skip == "none"
    return "model=sage" if blurs and above_chance < LOW_HOMOPHILY else ""


def against_depth(settings: Settings) -> str:
    """For a signal that does not survive the layers."""
    if settings.layers is None or settings.layers <= 2:
        return against_underfitting(settings)
    remedies = []
    if settings.normalization == "none":
        remedies.append("normalization=mean")
    if settings.skip == "none":
        remedies.append("skip=concat")
    if remedies:  # Where both are lacking, neither helps alone.
        return " ".join(remedies)
    if settings.feature_norm == "none":
        return "feature_norm=batch"
    return f"layers={settings.layers // 2}"


def against_underfitting(settings: Settings) -> str:
    """It is empty if the optimiser's settings are usual ones, and more epochs would not help."""
    if not LOWEST_USUAL_LR <= settings.lr <= HIGHEST_USUAL_LR:
        return "lr=0.01"
    if settings.weight_decay > HIGHEST_USUAL_WEIGHT_DECAY:
        return "weight_decay=5e-4"
    if settings.has_levelled_off:
        return ""
    return f"epochs={max(200, 3 * settings.epochs)}"


def against_overfitting(settings: Settings) -> str:
    """It is empty if the model is held back already. Then only more labels or better features can help."""
    if settings.dropout is not None and settings.dropout < 0.5:
        return "dropout=0.5"
    return "weight_decay=5e-4" if settings.weight_decay < USUAL_WEIGHT_DECAY else ""
