"""How much of the labels a linear model can read off fixed rows."""

import numpy as np

from gnnrun.data.records import Parts
from gnnrun.tasks.items import spread_sample
from gnnrun.tasks.objectives.classification import Classify
from gnnrun.tasks.objectives.metrics import LOWER_IS_BETTER
from gnnrun.tasks.objectives.objective import Objective

STRENGTHS = (10.0, 1.0, 0.1, 0.01)
MOST_ROWS = 20_000


def fit_probe(rows: np.ndarray, objective: Objective, parts: Parts) -> np.ndarray:
    """Weights [width + 1, outputs], the last row being the bias. Validation chooses the regularisation."""
    train = spread_sample(parts.train, MOST_ROWS)
    centre = rows[train].mean(0, dtype=np.float64)
    scale = np.sqrt(np.square(rows[train] - centre).sum(1).mean()) or 1.0
    candidates = []
    for strength in STRENGTHS:
        weights, bias = _fit((rows[train] - centre) / scale, objective, train, strength)
        candidates.append(np.vstack([weights / scale, bias - centre @ weights / scale]))
    sign = -1 if objective.score in LOWER_IS_BETTER else 1
    return max(
        candidates,
        key=lambda probe: sign * objective.measure(objective.score, apply_probe(probe, rows[parts.val]), parts.val),
    )


def apply_probe(probe: np.ndarray, rows: np.ndarray) -> np.ndarray:
    return rows @ probe[:-1] + probe[-1]


def _fit(rows: np.ndarray, objective: Objective, train: np.ndarray, strength: float) -> tuple[np.ndarray, np.ndarray]:
    from sklearn.linear_model import LogisticRegression, Ridge  # Slow to import, and most runs need neither.

    if not isinstance(objective, Classify):
        ridge = Ridge(strength).fit(rows, objective.plain_answers(train))
        return ridge.coef_.reshape(objective.width, -1).T, objective.from_plain(ridge.intercept_)
    model = LogisticRegression(C=1 / strength, max_iter=300).fit(rows, objective.truth[train])
    weights, bias = np.zeros((rows.shape[1], objective.width)), np.full(objective.width, -1e4)
    bias[model.classes_] = 0
    scored = model.classes_[-len(model.coef_) :]  # Two classes have one row of weights, for the second.
    weights[:, scored], bias[scored] = model.coef_.T, model.intercept_
    return weights, bias
