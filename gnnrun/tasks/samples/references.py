"""Standard models that know no graph, trained on the same split."""

from typing import Any, Literal

import numpy as np

from gnnrun.graphs.batching.order import in_batches, spread_sample
from gnnrun.graphs.batching.samples import Samples
from gnnrun.tasks.objectives.classification import Classification
from gnnrun.tasks.objectives.objective import LabelObjective
from gnnrun.tasks.objectives.supervision import Supervision

Reference = Literal["none", "forest", "knn"]
MOST_SAMPLES = 60_000
SAMPLES_AT_A_TIME = 1024


def reference_output(kind: Reference, samples: Samples, supervision: Supervision, seed: int) -> np.ndarray:
    """The answers on the test part, as the objective's outputs. As the GNN does, they train on the training part."""
    from sklearn import ensemble, neighbors  # Slow to import, and most runs need none of scikit-learn.

    objective = supervision.objective
    assert isinstance(objective, LabelObjective)
    train = spread_sample(supervision.parts.train, MOST_SAMPLES)
    train_features = _plain_features(samples, train)
    test_features = _plain_features(samples, supervision.parts.test)
    answers = objective.plain_answers(supervision.truth[train])

    if kind == "forest" and isinstance(objective, Classification):
        forest = ensemble.RandomForestClassifier(random_state=seed).fit(train_features, answers.argmax(1))
        return forest.predict_proba(test_features) @ np.eye(objective.width)[forest.classes_]
    regressor: Any
    if kind == "forest":
        regressor = ensemble.RandomForestRegressor(20, random_state=seed)
    else:
        regressor = neighbors.KNeighborsRegressor(min(5, len(train)))
    predicted = regressor.fit(train_features, answers).predict(test_features)
    return objective.from_plain(predicted.reshape(len(test_features), -1))


def _plain_features(samples: Samples, chosen: np.ndarray) -> np.ndarray:
    return np.concatenate([samples.plain_features(batch) for batch in in_batches(chosen, SAMPLES_AT_A_TIME)])
