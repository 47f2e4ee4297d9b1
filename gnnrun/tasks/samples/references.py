"""Standard models that know no graph, trained on the same split."""

from typing import Any, Literal

import numpy as np

from gnnrun.data.molecules import Molecules
from gnnrun.errors import InputError
from gnnrun.graphs.batching.collection import GraphSamples
from gnnrun.graphs.batching.order import in_batches, spread_sample
from gnnrun.graphs.batching.samples import Samples
from gnnrun.tasks.objectives.classification import Classification
from gnnrun.tasks.objectives.metrics import Metrics
from gnnrun.tasks.objectives.multilabel import Multilabel
from gnnrun.tasks.objectives.objective import LabelObjective
from gnnrun.tasks.objectives.supervision import Supervision

Reference = Literal["none", "forest", "knn", "morgan"]
MOST_SAMPLES = 60_000
SAMPLES_AT_A_TIME = 1024
LEAST_CHANCE = 1e-3
SHARE_OF_FINGERPRINT = 0.1
"""How much of it a regression tree tries at each split. All of it would take ten times as long."""


def require_suitable(kind: Reference, samples: Samples) -> None:
    if kind == "morgan" and _molecules_of(samples) is None:
        raise InputError(
            "task.reference=morgan needs molecules with their SMILES, as in dataset=smiles. Use task.reference=forest."
        )


def reference_scores(kind: Reference, samples: Samples, supervision: Supervision, seed: int) -> Metrics:
    """On the test part. As the GNN does, it trains on the training part, and gets any threshold from validation."""
    parts = supervision.parts
    output = _output(kind, samples, np.concatenate([parts.val, parts.test]), supervision, seed)
    if isinstance(supervision.objective, Classification):
        output = np.log(output.clip(LEAST_CHANCE))
    val_output, test_output = np.split(output, [len(parts.val)])
    return supervision.decided(val_output).scores("test", test_output, prefix=kind)


def _output(kind: Reference, samples: Samples, chosen: np.ndarray, supervision: Supervision, seed: int) -> np.ndarray:
    """For the `chosen` samples: the objective's outputs or, for classes, their chances."""
    from sklearn import ensemble, neighbors  # Slow to import, and most runs need none of scikit-learn.

    objective = supervision.objective
    assert isinstance(objective, LabelObjective)
    train = spread_sample(supervision.parts.train, MOST_SAMPLES)
    train_features = _features(kind, samples, train)
    asked_features = _features(kind, samples, chosen)
    answers = objective.plain_answers(supervision.truth[train])

    if kind != "knn" and isinstance(objective, Classification):
        forest = ensemble.RandomForestClassifier(random_state=seed).fit(train_features, answers.argmax(1))
        return forest.predict_proba(asked_features) @ np.eye(objective.width)[forest.classes_]
    if kind == "morgan":
        are_flags = isinstance(objective, Multilabel)
        is_known = ~np.isnan(supervision.truth[train])
        columns = [
            _one_target(train_features[known], target[known], asked_features, are_flags, seed)
            for target, known in zip(answers.T, is_known.T, strict=True)
        ]
        return objective.from_plain(np.stack(columns, axis=1))
    regressor: Any
    if kind == "forest":
        regressor = ensemble.RandomForestRegressor(20, random_state=seed)
    else:
        regressor = neighbors.KNeighborsRegressor(min(5, len(train)))
    predicted = regressor.fit(train_features, answers).predict(asked_features)
    return objective.from_plain(predicted.reshape(len(asked_features), -1))


def _one_target(train: np.ndarray, answers: np.ndarray, test: np.ndarray, is_flag: bool, seed: int) -> np.ndarray:
    """Each target has a forest of its own, so that a blank label is left out and not filled in."""
    from sklearn import ensemble

    if is_flag:
        forest = ensemble.RandomForestClassifier(random_state=seed).fit(train, answers)
        return forest.predict_proba(test) @ forest.classes_
    regressor = ensemble.RandomForestRegressor(max_features=SHARE_OF_FINGERPRINT, random_state=seed)
    return regressor.fit(train, answers).predict(test)


def _molecules_of(samples: Samples) -> Molecules | None:
    return samples.collection.molecules if isinstance(samples, GraphSamples) else None


def _features(kind: Reference, samples: Samples, chosen: np.ndarray) -> np.ndarray:
    if kind == "morgan":
        molecules = _molecules_of(samples)
        assert molecules is not None
        return molecules.morgan_counts[chosen]
    return np.concatenate([samples.plain_features(batch) for batch in in_batches(chosen, SAMPLES_AT_A_TIME)])
