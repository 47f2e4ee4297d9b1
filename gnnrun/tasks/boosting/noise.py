"""How much of the difference between two test scores is the luck of which items were tested."""

import itertools
import warnings
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from gnnrun.graphs.batching.order import spread_sample
from gnnrun.tasks.boosting.rival import Rival
from gnnrun.tasks.objectives.classification import Classification
from gnnrun.tasks.objectives.metrics import lower_is_better
from gnnrun.tasks.objectives.multilabel import Multilabel
from gnnrun.tasks.objectives.objective import Objective

MOST_GROUPS = 100
FEWEST_GROUPS = 20
MOST_VALUES = 2 * 10**6
"""A larger test part is thinned out, which can only make the noise look larger than it is."""
FEWEST_ITEMS = 200


class Answer(NamedTuple):
    """What one predictor said of the test items, and the objective that has its threshold."""

    objective: Objective
    output: np.ndarray


class Noise(NamedTuple):
    standard_errors: dict[tuple[str, str], float]
    """For each pair of predictors. It is NaN where the test items are too few to give one."""
    num_groups: int


def noise_of_differences(metric: str, answers: Mapping[str, Answer], rival: Rival) -> Noise:
    """By the jackknife, which leaves out one group of test items at a time and scores all predictors on the rest.

    It suits any metric, and draws no random numbers.
    """
    supervision = rival.supervision
    width = supervision.objective.width
    test = supervision.parts.test
    places = spread_sample(np.arange(len(test)), max(FEWEST_ITEMS, MOST_VALUES // width))
    most_groups = int(np.clip(MOST_VALUES // (len(places) * width), FEWEST_GROUPS, MOST_GROUPS))
    groups = rival.test_groups(most_groups)
    names, group_of_item = np.unique(groups[places], return_inverse=True)
    num_groups = len(names)
    pairs = list(itertools.combinations(answers, 2))
    if num_groups < 2:
        return Noise(dict.fromkeys(pairs, np.nan), num_groups)

    truth = supervision.truth[test[places]]
    scores = {name: np.empty(num_groups) for name in answers}
    with warnings.catch_warnings(action="ignore"):  # NumPy warns of the mean of nothing.
        for group in range(num_groups):
            is_kept = group_of_item != group
            for name, (objective, output) in answers.items():
                scores[name][group] = objective.value_of(metric, output[places[is_kept]], truth[is_kept])
    least = _least_variance(metric, supervision.objective, truth)
    variances = [(num_groups - 1) * np.var(scores[first] - scores[second]) + least for first, second in pairs]
    return Noise(dict(zip(pairs, np.sqrt(variances).tolist(), strict=True)), num_groups)


def _least_variance(metric: str, objective: Objective, truth: np.ndarray) -> float:
    """That of one more item that only the first predictor gets right, and one that only the second does.

    Otherwise two predictors that agree on a handful of items would be known to be equal (Agresti and Min, 2005).
    """
    if lower_is_better(metric):
        return 0
    num_items = len(truth)
    if metric != "accuracy" and isinstance(objective, Classification) and objective.width == 2:
        num_items = int(min((truth == 0).sum(), (truth == 1).sum()))
    elif metric != "accuracy" and isinstance(objective, Multilabel):
        num_items = int(np.minimum((truth == 0).sum(0), (truth == 1).sum(0)).sum())
    return 2 / max(num_items, 1) ** 2
