"""How good the lists are that `gnnrun predict --top` offers."""

import numpy as np
from scipy import sparse

from gnnrun.graphs.batching.order import spread_sample
from gnnrun.tasks.objectives.metrics import Metrics

TOP = 20
TOP_METRICS = (f"recall_at_{TOP}", f"ndcg_at_{TOP}")
POPULARITY = "popularity"
MOST_ASKED = 1000
"""A task that is not about such lists makes them for no more sources than this."""


def sources_to_ask(wanted: sparse.csr_array, most: int | None = MOST_ASKED) -> np.ndarray:
    """Those that want any target, or an even sample of them."""
    sources = np.flatnonzero(np.diff(wanted.indptr))
    return sources if most is None else spread_sample(sources, most)


def top_quality(offered: tuple[np.ndarray, ...], wanted: sparse.csr_array, sources: np.ndarray) -> Metrics:
    """The means over `sources`. `offered` is a `Top` of theirs, and `wanted` has an entry for each held-out pair.

    Recall is the share of a source's wanted targets that it is offered. NDCG counts 1 / log₂(1 + rank) for each, and
    divides by what the best possible list would get.
    """
    source, target, rank = offered
    is_hit = wanted[source, target] != 0 if len(source) else np.zeros(0, dtype=bool)
    num_wanted = np.diff(wanted.indptr)[sources]
    worth = 1 / np.log2(2 + np.arange(TOP))
    hits = np.bincount(source, is_hit, wanted.shape[0])[sources]
    gains = np.bincount(source, is_hit * worth[rank - 1], wanted.shape[0])[sources]
    best_gains = worth.cumsum()[num_wanted.clip(max=TOP) - 1]
    means = [(hits / num_wanted).mean(), (gains / best_gains).mean()]
    return dict(zip(TOP_METRICS, map(float, means), strict=True))
