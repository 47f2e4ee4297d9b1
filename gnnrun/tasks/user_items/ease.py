"""EASE (Steck 2019, "Embarrassingly Shallow Autoencoders for Sparse Data"), a linear model that is hard to beat."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from gnnrun.data.records import Parts
from gnnrun.tasks.objectives.metrics import Metrics, prefixed
from gnnrun.tasks.objectives.top_quality import MOST_ASKED, TOP, sources_to_ask, top_quality
from gnnrun.tasks.predictors.top import best_for
from gnnrun.tasks.predictors.user_items.data import UserItemData

EASE = "ease"
MOST_ITEMS = 4000
"""It inverts a matrix of items × items, so it keeps to the most popular."""
PENALTIES = (10.0, 50.0, 200.0, 500.0, 2000.0)


class Ease:
    """A user's scores are their row of X times B = I − P / diag(P), with P = (XᵀX + λI)⁻¹."""

    def __init__(self, chosen: sparse.csr_array) -> None:
        """`chosen` is X: [users, items]."""
        counts = chosen.sum(0)
        self._items = np.argsort(-counts, kind="stable")[: min(MOST_ITEMS, np.count_nonzero(counts))]
        self._chosen = chosen[:, self._items]
        self._gram = torch.from_numpy((self._chosen.T @ self._chosen).toarray()).float()

    def quality(self, penalty: float, seen: sparse.csr_array, wanted: sparse.csr_array, users: np.ndarray) -> Metrics:
        weights = self._weights(penalty)

        def score(chunk: np.ndarray) -> Tensor:
            chosen = self._chosen[chunk]
            scores = chosen @ weights
            scores[np.diff(chosen.indptr) == 0] = -np.arange(len(self._items))  # The most popular, as for the model.
            return torch.from_numpy(scores)

        top = best_for(users, score, seen[:, self._items], TOP)
        return top_quality(top._replace(target=self._items[top.target]), wanted, users)

    def _weights(self, penalty: float) -> np.ndarray:
        penalised = self._gram.clone()
        penalised.diagonal().add_(penalty)
        inverse = torch.cholesky_inverse(torch.linalg.cholesky(penalised))
        return (-inverse / inverse.diagonal()).fill_diagonal_(0).contiguous().numpy()


def ease_scores(data: UserItemData, parts: Parts, metric: str) -> Metrics:
    """With the λ that validates best. For the test it is fitted again, on training and validation together."""

    def quality_by_penalty(
        known: np.ndarray, held_out: np.ndarray, penalties: Sequence[float], most: int | None
    ) -> dict[float, Metrics]:
        model = Ease(data.matrix(data.edges_among(known)))
        seen = data.matrix(known)
        wanted = data.matrix(data.edges_among(held_out))
        return {penalty: model.quality(penalty, seen, wanted, sources_to_ask(wanted, most)) for penalty in penalties}

    validated = quality_by_penalty(parts.train, parts.val, PENALTIES, MOST_ASKED)
    best = max(PENALTIES, key=lambda penalty: validated[penalty][metric])
    return prefixed(EASE, quality_by_penalty(np.append(parts.train, parts.val), parts.test, [best], None)[best])


def ease_notes(data: UserItemData) -> list[str]:
    if data.num_items <= MOST_ITEMS:
        return []
    return [f"EASE, which the model is compared with, knows only the {MOST_ITEMS:,} most popular items."]
