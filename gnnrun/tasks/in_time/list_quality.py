"""How good the lists of `gnnrun predict --top` are, on data with times."""

from collections.abc import Callable

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from gnnrun.graphs.history.examples import Examples
from gnnrun.graphs.history.past import Past
from gnnrun.models.model import Model
from gnnrun.tasks.objectives.metrics import Metrics, prefixed
from gnnrun.tasks.objectives.top_quality import POPULARITY, TOP, sources_to_ask, top_quality
from gnnrun.tasks.popularity import by_popularity
from gnnrun.tasks.predictors.in_time.pairs import Asking, best_next, kinds_of
from gnnrun.tasks.predictors.in_time.predictor import HistoryPredictor
from gnnrun.tasks.predictors.network import require_links
from gnnrun.tasks.predictors.top import Top, best_for

MOST_ASKED = 200
"""Each source costs a pass of the head for some hundred candidates."""


def quality_at_the_start(
    predictor: HistoryPredictor,
    model: Model,
    past: Past,
    test: Examples,
    merit: Callable[[Tensor], Tensor],
    may_repeat: bool,
) -> Metrics:
    """The lists are made as of just before the links `test`, and should hold those links' targets.

    A source that had no link by then gets no list, and does not count. Links with types are not judged.
    """
    history = past.history
    links = require_links(history.network)
    assert history.link_time is not None
    earlier = np.flatnonzero(history.link_time < test.time.min())
    if links.type is not None or not len(earlier):
        return {}
    known = _matrix(links.index[:, earlier], len(history.network), links.directed)
    wanted = _matrix(test.ends, len(history.network), links.directed)
    sources = sources_to_ask(wanted.multiply(np.diff(known.indptr)[:, None] > 0).tocsr() > 0, MOST_ASKED)
    if not len(sources):
        return {}

    best = best_next(predictor, model, past, TOP, merit, may_repeat, Asking(sources, now=test.time.min()))
    own = Top(best.examples.ends[0], best.examples.ends[1], best.rank)

    counts = known.sum(0)
    of_popularity = by_popularity(counts)
    kinds = kinds_of(history)
    joins = np.zeros((kinds.max() + 1,) * 2, dtype=bool)
    joins[tuple(kinds[np.stack(known.nonzero())])] = True

    def popular(chunk: np.ndarray) -> Tensor:
        return of_popularity(chunk).masked_fill_(torch.from_numpy(~joins[kinds[chunk]][:, kinds]), -torch.inf)

    itself = sparse.eye_array(len(counts), format="csr")
    usual = best_for(sources, popular, itself if may_repeat else itself + known, TOP)
    return prefixed("test", top_quality(own, wanted, sources)) | prefixed(
        POPULARITY, top_quality(usual, wanted, sources)
    )


def _matrix(pairs: np.ndarray, num_nodes: int, directed: bool) -> sparse.csr_array:
    """[nodes, nodes]: how often each pair occurs."""
    counts = sparse.csr_array((np.ones(pairs.shape[1]), tuple(pairs)), shape=(num_nodes, num_nodes))
    return counts if directed else (counts + counts.T).tocsr()
