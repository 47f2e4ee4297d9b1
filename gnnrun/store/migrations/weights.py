"""Weights are saved under the names of attributes. This gives those of an earlier release today's names."""

import re
from collections.abc import Collection
from typing import Any

from gnnrun.store.migrations.encoder_names import ENCODER_RENAMES
from gnnrun.store.migrations.head_names import HEAD_RENAMES


def upgrade_weights(saved: dict[str, Any], expected: Collection[str]) -> dict[str, Any]:
    """`expected` are the keys of the model's `state_dict`.

    A key is renamed only if that makes it one of those, so the attributes of a user's own class keep their names.
    """
    return {_name_today(name, expected): weights for name, weights in saved.items()}


def upgrade_checkpoint(saved: dict[str, Any], expected: Collection[str], groups: list[list[str]]) -> dict[str, Any]:
    """`groups` are the names of the parameters in each of the optimiser's groups.

    The optimiser's state is a list in the order of the parameters, which a rename can change.
    """
    weights = upgrade_weights(saved["weights"], expected)
    saved_order = [name for group in groups for name in weights if name in group]
    order = [name for group in groups for name in group]
    return saved | {
        "weights": weights,
        "best_weights": upgrade_weights(saved["best_weights"], expected),
        "optimizer": _reordered(saved["optimizer"], [saved_order.index(name) for name in order]),
    }


def _name_today(name: str, expected: Collection[str]) -> str:
    if name in expected:
        return name
    renamed = (re.sub(pattern, replacement, name) for pattern, replacement in (*ENCODER_RENAMES, *HEAD_RENAMES))
    return next((candidate for candidate in renamed if candidate in expected), name)


def _reordered(optimizer: dict[str, Any], saved_places: list[int]) -> dict[str, Any]:
    if "moments" in optimizer:  # Adam
        return {"moments": [optimizer["moments"][place] for place in saved_places]}
    state = optimizer["state"]  # SGD has nothing for a parameter that never had a gradient.
    return optimizer | {"state": {index: state[place] for index, place in enumerate(saved_places) if place in state}}
