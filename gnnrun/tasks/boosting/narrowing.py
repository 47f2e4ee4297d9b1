"""From any number of columns to as few as trees can get through, without a dense copy of them all.

Trees are poor at adding up thousands of weak columns, such as words, and a linear model is good at it. So a wide table
becomes a ridge regression's score for each output, followed by the columns that tell most by themselves. A narrow
table gets those scores too if it has columns that few rows fill, such as those of a category with many values.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gnnrun.data.features.blocks import Matrix
from gnnrun.graphs.batching.order import spread_sample
from gnnrun.tasks.boosting.matrices import dense
from gnnrun.tasks.objectives.objective import LabelObjective
from gnnrun.tasks.objectives.supervision import Supervision

MOST_COLUMNS = 128
"""A table with no more keeps them all."""
MOST_RARE_COLUMNS = 32
FILLED = 0.25
"""A column with a smaller share of entries that are not 0 is rare, as a word is. A measurement is filled."""
SCARCE = 0.05
"""A column that a smaller share of the rows fill may have too few of them for a leaf of its own."""
MOST_WITHOUT_LABELS = 64
FOLDS = 5
PENALTIES = (0.1, 1, 10)
"""Of the ridge regression, relative to the mean squared length of a row."""
MOST_ITERATIONS = 30
MOST_ENTRIES = 2 * 10**7
"""Entries times outputs, in the rows that a narrowing is fitted on."""
FEWEST_ROWS = 2000
ROWS_FOR_SHARES = 20_000


@dataclass(frozen=True, eq=False)
class Narrowing:
    mixing: np.ndarray
    """[columns, scores]"""
    kept: np.ndarray
    """The columns that follow the scores, the most useful first."""

    def __call__(self, x: Matrix) -> np.ndarray:
        return np.concatenate([x @ self.mixing, dense(x[:, self.kept])], axis=1, dtype=np.float32)


class LabelledNarrowing(NamedTuple):
    """A row that the regression was fitted on would look better than new rows do, so it gets its scores from a
    regression that was fitted without it."""

    plain: Narrowing
    fitted_on: np.ndarray
    """Places in the training part."""
    unseen_scores: np.ndarray

    def __call__(self, x: Matrix, train: np.ndarray | None = None) -> np.ndarray:
        """`train` says where the training part is among the rows of `x`, if it is there."""
        narrow = self.plain(x)
        if train is not None:
            narrow[train[self.fitted_on], : self.unseen_scores.shape[1]] = self.unseen_scores
        return narrow


def fit_with_labels(x: Matrix, train: np.ndarray, supervision: Supervision) -> LabelledNarrowing:
    """`train` are the rows of `x` that belong to the training part, in its order."""
    objective = supervision.objective
    assert isinstance(objective, LabelObjective)
    is_narrow = x.shape[1] <= MOST_COLUMNS
    if len(train) < FOLDS or (is_narrow and not _has_scarce_columns(x[spread_sample(train, ROWS_FOR_SHARES)])):
        return LabelledNarrowing(_first_columns(x, MOST_COLUMNS), train[:0], np.empty((0, 0)))

    places = spread_sample(np.arange(len(train)), _affordable_rows(x, train, objective.width))
    sample = _sparse_if_thin(x[train[places]])
    answers = objective.plain_answers(supervision.truth[supervision.parts.train[places]])
    answers = (answers - answers.mean(0)).astype(np.float32)
    mixing, unseen_scores = _ridge(sample, answers)
    kept = np.arange(x.shape[1]) if is_narrow else _most_telling(sample, answers)
    return LabelledNarrowing(Narrowing(mixing, kept), places, unseen_scores)


def fit_without_labels(x: Matrix, rows: np.ndarray) -> Narrowing:
    """For nodes whose edges or graphs have the labels: the leading singular vectors, and the most filled columns."""
    if x.shape[1] <= MOST_WITHOUT_LABELS:
        return _first_columns(x, MOST_WITHOUT_LABELS)
    from sklearn.utils.extmath import randomized_svd  # Slow to import.

    half = MOST_WITHOUT_LABELS // 2
    sample = _sparse_if_thin(x[spread_sample(rows, _affordable_rows(x, rows, num_outputs=1))])
    most_filled = np.argsort(-_share_filled(sample), kind="stable")
    num_used = np.count_nonzero(_share_filled(sample))
    if num_used <= MOST_WITHOUT_LABELS:
        return Narrowing(_no_scores(x), most_filled[:num_used])
    _, _, directions = randomized_svd(sample, half, n_iter=3, random_state=0)
    return Narrowing(directions.T.astype(np.float32), most_filled[:half])


def _first_columns(x: Matrix, most: int) -> Narrowing:
    return Narrowing(_no_scores(x), np.arange(min(x.shape[1], most)))


def _no_scores(x: Matrix) -> np.ndarray:
    return np.empty((x.shape[1], 0), dtype=np.float32)


def _affordable_rows(x: Matrix, rows: np.ndarray, num_outputs: int) -> int:
    """It goes by these rows alone, so that no other part decides how many there are."""
    examples = x[spread_sample(rows, 256)]
    entries_in_row = max(1, _share_filled(examples).sum())
    return max(FEWEST_ROWS, int(MOST_ENTRIES / (entries_in_row * num_outputs)))


def _sparse_if_thin(x: Matrix) -> Matrix:
    if isinstance(x, np.ndarray) and _share_filled(x).mean() < FILLED:
        return sparse.csr_array(x)
    return x


def _share_filled(x: Matrix) -> np.ndarray:
    return (x != 0).sum(axis=0) / x.shape[0]


def _has_scarce_columns(x: Matrix) -> bool:
    shares = _share_filled(x)
    return bool(((shares > 0) & (shares < SCARCE)).any())


def _ridge(x: Matrix, answers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The weights [columns, outputs], as the mean over the folds, and each row's scores from the fold without it."""
    from sklearn.linear_model import Ridge  # Slow to import.

    fold_of_row = np.random.default_rng(0).permutation(len(answers)) % FOLDS
    unit = max(float((x * x).sum()) / len(answers), 1e-12)

    def weights_without(fold: int, penalty: float) -> np.ndarray:
        rows = np.flatnonzero(fold_of_row != fold)
        ridge = Ridge(penalty * unit, fit_intercept=False, solver="lsqr", max_iter=MOST_ITERATIONS)
        return ridge.fit(x[rows], answers[rows]).coef_.reshape(answers.shape[1], -1).T.astype(np.float32)

    def error_on_first_fold(penalty: float) -> float:
        rows = np.flatnonzero(fold_of_row == 0)
        return float(np.square(x[rows] @ weights_without(0, penalty) - answers[rows]).sum())

    best_penalty = min(PENALTIES, key=error_on_first_fold)
    total = np.zeros((x.shape[1], answers.shape[1]), dtype=np.float32)
    scores = np.empty_like(answers)
    for fold in range(FOLDS):
        rows = np.flatnonzero(fold_of_row == fold)
        weights = weights_without(fold, best_penalty)
        scores[rows] = x[rows] @ weights
        total += weights
    return total / FOLDS, scores


def _most_telling(x: Matrix, answers: np.ndarray) -> np.ndarray:
    """Columns by their correlation with the centred answers. Filled ones come first, since a measurement may tell
    nothing alone and much with another."""
    mean = x.sum(axis=0) / x.shape[0]
    variance = (x * x).sum(axis=0) / x.shape[0] - mean**2
    varying = np.flatnonzero(variance > 1e-6 * mean**2)
    covariance = (x.T @ answers)[varying] / answers.std(0).clip(1e-12)
    strength = np.square(covariance).max(1) / variance[varying]
    ranked = varying[np.argsort(-strength, kind="stable")]
    is_filled = _share_filled(x)[ranked] >= FILLED
    return np.concatenate([ranked[is_filled], ranked[~is_filled][:MOST_RARE_COLUMNS]])[:MOST_COLUMNS]
