"""`split.history=frozen`: examples that see the history as it was some time before them."""

from dataclasses import replace

import numpy as np

from gnnrun.data.records import Parts
from gnnrun.graphs.history.examples import Examples

FRESH_SHARE = 0.15
"""Of training's examples see the history up to their own time, as new examples do once the model is in use."""


def frozen(examples: Examples, parts: Parts) -> Examples:
    """Each held-out part sees the history as it was before the part's first example.

    A model that trained on fresh histories alone would trust a stale one too much. So training's are as stale as
    validation's, by one fixed draw here, which boosting trains on.
    """
    now = examples.now.copy()
    for part in (parts.val, parts.test):
        now[part] = examples.time[part].min(initial=np.inf)
    luck = np.random.default_rng(0).random(len(parts.train))
    now[parts.train] = stale(examples.take(parts.train), span_of(examples, parts.val), luck).now
    return replace(examples, now=now)


def stale(examples: Examples, most: float, luck: np.ndarray) -> Examples:
    """With a history that ends up to `most` before each. `luck` is uniform between 0 and 1."""
    share = ((luck - FRESH_SHARE) / (1 - FRESH_SHARE)).clip(0)
    return replace(examples, now=examples.time - share * most)


def span_of(examples: Examples, part: np.ndarray) -> float:
    return float(np.ptp(examples.time[part])) if len(part) else 0.0
