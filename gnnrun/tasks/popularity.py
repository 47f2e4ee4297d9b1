"""Lists of the most popular targets, which a model's own lists are compared with."""

import numpy as np
import torch
from scipy import sparse

from gnnrun.tasks.objectives.metrics import Metrics, prefixed
from gnnrun.tasks.objectives.top_quality import POPULARITY, TOP, top_quality
from gnnrun.tasks.predictors.top import ScoreAll, best_for


def by_popularity(counts: np.ndarray) -> ScoreAll:
    """The same scores for every source. A tie goes to the earlier target, so that no library decides it."""
    places = np.empty(len(counts), dtype=np.float32)
    places[np.argsort(-counts, kind="stable")] = -np.arange(len(counts))
    return lambda sources: torch.from_numpy(places).repeat(len(sources), 1)


def popularity_scores(
    counts: np.ndarray, sources: np.ndarray, known: sparse.csr_array, wanted: sparse.csr_array
) -> Metrics:
    """`known` and `wanted` are [sources, targets]. What is known is not offered."""
    return prefixed(POPULARITY, top_quality(best_for(sources, by_popularity(counts), known, TOP), wanted, sources))
