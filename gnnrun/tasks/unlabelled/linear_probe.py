"""How much of the labels a linear model can read off fixed embeddings."""

import numpy as np

from gnnrun.graphs.batching.order import spread_sample
from gnnrun.tasks.objectives.classification import Classification
from gnnrun.tasks.objectives.metrics import Metrics, lower_is_better
from gnnrun.tasks.objectives.objective import LabelObjective
from gnnrun.tasks.objectives.supervision import Supervision

STRENGTHS = (10.0, 1.0, 0.1, 0.01)
MOST_ITEMS = 20_000
NEVER = -1e4
"""The logit of a class that training does not have."""


def fit_probe(embeddings: np.ndarray, supervision: Supervision) -> np.ndarray:
    """Weights [width + 1, outputs], the last row being the bias. Validation chooses the regularisation."""
    objective = supervision.objective
    assert isinstance(objective, LabelObjective)
    train = spread_sample(supervision.parts.train, MOST_ITEMS)
    centre = embeddings[train].mean(0, dtype=np.float64)
    centred = embeddings[train] - centre
    scale = np.sqrt(np.square(centred).sum(1).mean())
    if not scale:
        scale = 1.0

    probes = []
    for strength in STRENGTHS:
        weights, bias = _fit(centred / scale, supervision.truth[train], objective, strength)
        probes.append(np.vstack([weights / scale, bias - centre @ weights / scale]))

    val = supervision.parts.val
    scores = [
        objective.value_of(objective.score, _apply(probe, embeddings[val]), supervision.truth[val]) for probe in probes
    ]
    best = min if lower_is_better(objective.score) else max
    return probes[best(range(len(probes)), key=scores.__getitem__)]


def probe_scores(prefix: str, embeddings: np.ndarray, supervision: Supervision) -> Metrics:
    """The test scores of a probe that is fitted for the purpose."""
    probe = fit_probe(embeddings, supervision)
    return supervision.scores("test", _apply(probe, embeddings[supervision.parts.test]), prefix)


def _apply(probe: np.ndarray, embeddings: np.ndarray) -> np.ndarray:
    return embeddings @ probe[:-1] + probe[-1]


def _fit(x: np.ndarray, truth: np.ndarray, objective: LabelObjective, strength: float) -> tuple[np.ndarray, np.ndarray]:
    from sklearn.linear_model import LogisticRegression, Ridge  # Slow to import, and most runs need neither.

    if not isinstance(objective, Classification):
        ridge = Ridge(strength).fit(x, objective.plain_answers(truth))
        return ridge.coef_.reshape(objective.width, -1).T, objective.from_plain(ridge.intercept_)

    logistic = LogisticRegression(C=1 / strength, max_iter=300).fit(x, truth)
    weights = np.zeros((x.shape[1], objective.width))
    bias = np.full(objective.width, NEVER)
    bias[logistic.classes_] = 0
    scored = logistic.classes_[-len(logistic.coef_) :]  # Two classes have one row of weights, for the second.
    weights[:, scored] = logistic.coef_.T
    bias[scored] = logistic.intercept_
    return weights, bias
