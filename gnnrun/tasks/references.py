"""Standard models that know no graph, trained on the same split."""

from typing import Literal

import numpy as np

from gnnrun.graphs.batching.samples import Samples
from gnnrun.tasks.items import in_batches, spread_sample
from gnnrun.tasks.objectives.objective import Objective

Reference = Literal["none", "forest", "knn"]
MOST_ROWS = 60_000


def reference_output(kind: Reference, samples: Samples, objective: Objective, seed: int) -> np.ndarray:
    """Their answers on the test part, as the objective's outputs. They train on the training part alone, as the GNN
    does."""
    from sklearn import ensemble, neighbors  # Slow to import, and most runs need none of scikit-learn.

    train = spread_sample(samples.parts.train, MOST_ROWS)
    known, asked = (
        np.concatenate([samples.flat(chunk) for chunk in in_batches(rows, 1024)])
        for rows in (train, samples.parts.test)
    )
    answers = objective.plain_answers(train)
    if kind == "knn":
        model = neighbors.KNeighborsRegressor(min(5, len(train)))
    elif objective.labels is not None and objective.labels.classes is not None:
        forest = ensemble.RandomForestClassifier(random_state=seed).fit(known, answers.argmax(1))
        return forest.predict_proba(asked) @ np.eye(objective.width)[forest.classes_]
    else:
        model = ensemble.RandomForestRegressor(20, random_state=seed)
    return objective.from_plain(model.fit(known, answers).predict(asked).reshape(len(asked), -1))
