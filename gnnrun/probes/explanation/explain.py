"""Finding the masks that explain a prediction: as small as can be, while the output stays as it was.

    minimise   distance(output under the masks, output) + weight · Σ over the kinds of mean(mask)

GNNExplainer raises the chance of the predicted class instead, which a mask can do by pushing the input somewhere new.
PyG's explainer hooks into its own layers, which these models do not use.
"""

from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd
import torch
from torch import Tensor

from gnnrun.probes.explanation.masks import KINDS, Kind, Masking, Masks
from gnnrun.system.phases import phase
from gnnrun.tasks.objectives.objective import Outcome
from gnnrun.tasks.predictors.explanation import ExplanationTarget
from gnnrun.training.adam import Adam

SIZE_WEIGHT = 2.0
LEARNING_RATE = 0.1
FIRST_LOGIT = 2.0
FEWEST_ENTRIES: dict[Kind, int] = {"features": 10, "edges": 100, "nodes": 100}
"""A mask's mean is taken as if it had at least this many entries. Otherwise each of a few would cost too much."""


class Fidelity(NamedTuple):
    """The prediction's value when only the strongest entries of one kind are kept, and when only they are removed."""

    only_top: float
    without_top: float


@dataclass(frozen=True, kw_only=True)
class Explanation:
    outcome: Outcome
    value: float
    """The prediction as one number, with nothing masked."""
    tables: dict[Kind, pd.DataFrame]
    """Every kind's mask, strongest first. The table of a kind that was not asked for is empty."""
    fidelity: dict[Kind, Fidelity]
    """For the kinds that were asked for."""


@torch.no_grad()
def explain(target: ExplanationTarget, top: int = 5, steps: int = 60, kinds: tuple[Kind, ...] = KINDS) -> Explanation:
    """Optimises the masks of `kinds` together for `steps`, and tests the `top` entries of each."""
    masking = Masking(target)
    out = target.output(target.graph)
    outcome = target.outcome(out)
    masks = _optimise(masking, outcome, kinds, steps)
    return Explanation(
        outcome=outcome,
        value=outcome.value(out),
        tables={kind: masking.table(kind, masks.get(kind)) for kind in KINDS},
        fidelity={kind: _fidelity(masking, outcome, kind, mask, top) for kind, mask in masks.items()},
    )


def _optimise(masking: Masking, outcome: Outcome, kinds: tuple[Kind, ...], steps: int) -> Masks:
    """Each mask's mean over the steps. Entries end near 0 or 1, and the mean also ranks them by how long they held."""
    logits = {}
    for kind in kinds:
        logits[kind] = torch.full((masking.num_free(kind),), FIRST_LOGIT, device=masking.device, requires_grad=True)
    parameters = list(logits.values())
    optimizer = Adam([{"params": parameters, "weight_decay": 0.0}], LEARNING_RATE)

    size_weight = _size_weight(masking, outcome, logits)
    means = {kind: torch.zeros_like(logits[kind]) for kind in kinds}
    # cuDNN refuses the backward pass of an LSTM in eval mode.
    with torch.enable_grad(), torch.backends.cudnn.flags(enabled=False), phase("fitting the masks") as fitting:
        for _ in fitting.counting(range(steps)):
            masks = {kind: logits[kind].sigmoid() for kind in kinds}
            size = sum(mask.sum() / max(len(mask), FEWEST_ENTRIES[kind]) for kind, mask in masks.items())
            loss = outcome.distance(masking.output(masks)) + size_weight * size
            optimizer.zero_grad()
            loss.backward(inputs=parameters)  # The model's weights get no gradient.
            optimizer.step()
            for kind, mask in masks.items():
                means[kind] += mask.detach() / steps
    return means


def _size_weight(masking: Masking, outcome: Outcome, masks: Masks) -> float:
    """Less than `SIZE_WEIGHT` if masking everything changes the output only a little.

    No entry of an unsure prediction would be worth the full price, and so all would fall together.
    """
    nothing = {kind: torch.zeros_like(mask) for kind, mask in masks.items()}
    at_stake = outcome.distance(masking.output(nothing)).nan_to_num(1).clamp(0, 1)
    return SIZE_WEIGHT * float(at_stake)


def _fidelity(masking: Masking, outcome: Outcome, kind: Kind, mask: Tensor, top: int) -> Fidelity:
    strongest = mask.argsort(descending=True, stable=True)[:top]
    only_top = torch.zeros_like(mask).index_fill(0, strongest, 1)
    return Fidelity(
        only_top=outcome.value(masking.output({kind: only_top})),
        without_top=outcome.value(masking.output({kind: 1 - only_top})),
    )
