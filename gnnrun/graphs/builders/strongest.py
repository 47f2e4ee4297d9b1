"""From a matrix of similarities to a sparse graph."""

import numpy as np

from gnnrun.data.records import Links


def strongest(similarity: np.ndarray, k: int | None, threshold: float | None = None) -> Links:
    """Undirected weighted links: each node's `k` most similar others, among those at or above `threshold`.

    A strong negative similarity counts as much as a positive one.
    """
    strength = np.nan_to_num(np.abs(similarity))
    np.fill_diagonal(strength, 0)
    is_kept = strength > 0
    if threshold is not None:
        is_kept &= strength >= threshold
    if k is not None and k < len(strength):
        is_top = np.zeros_like(is_kept)
        np.put_along_axis(is_top, np.argpartition(-strength, k, axis=1)[:, :k], True, axis=1)
        is_kept &= is_top
    source, target = np.nonzero(np.triu(is_kept | is_kept.T))
    weight = np.maximum(strength, strength.T)[source, target]
    return Links(np.stack([source, target]), weight=weight.astype(np.float64))
