"""Fitting scikit-learn's histogram boosting with a bounded amount of work.

The bound is on counted work and not on seconds, so that every machine gives the same answer.
"""

import itertools
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

import numpy as np

from gnnrun.tasks.objectives.metrics import kind_of

TreeLoss = Literal["log_loss", "squared_error", "absolute_error"]

MOST_WORK = 8 * 10**9
"""Roughly in nanoseconds of one core, for all the trees of one reference."""
MOST_ROUNDS = 500
FEWEST_ROUNDS = 25
PATIENCE = 15
LEAVES = (31, 15, 7, 4)
BINS = 127
SHARE_TRIED = 0.3
"""Of the columns, at each split. Trying all does worse on small tables."""
FEWEST_TRIED = 4


class Examples(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    weight: np.ndarray | None = None

    def take(self, rows: np.ndarray) -> "Examples":
        return Examples(self.x[rows], self.y[rows], None if self.weight is None else self.weight[rows])


class Plan(NamedTuple):
    rounds: int
    leaves: int
    trees_a_round: int

    @classmethod
    def of(cls, train: Examples, trees_a_round: int, most_rounds: int = MOST_ROUNDS) -> "Plan":
        """As many rounds as the work allows. Where those would be too few to learn from, the trees get smaller."""
        num_rows, num_columns = train.x.shape
        for leaves in LEAVES:
            # In the units of `MOST_WORK`. At each level of a tree, about half the rows go into a histogram for each
            # column. Their gradients and their dealing into leaves count as ten more columns.
            of_histograms = num_rows * (num_columns + 10) * np.log2(leaves) / 2
            # A tree has a fixed cost, and so has each leaf, which also searches each column's bins for a split.
            of_nodes = 1_000_000 + leaves * (100_000 + 500 * num_columns)
            rounds = int(MOST_WORK / (trees_a_round * (of_histograms + of_nodes)))
            if rounds >= 2 * FEWEST_ROUNDS:
                break
        return cls(int(np.clip(rounds, FEWEST_ROUNDS, most_rounds)), leaves, trees_a_round)

    @property
    def learning_rate(self) -> float:
        """Fewer rounds take longer steps."""
        return float(np.clip(15 / self.rounds, 0.1, 0.3))


@dataclass(frozen=True)
class Trees:
    """A fitted model, cut off after its best round."""

    model: Any
    best_round: int

    def predict(self, x: np.ndarray) -> np.ndarray:
        """[rows, 1] for a number or for the logit of the second of two classes, and [rows, classes] for more."""
        return next(itertools.islice(_after_each_round(self.model, x), self.best_round, None))


def loss_for_error(metric: str) -> TreeLoss:
    return "absolute_error" if kind_of(metric) == "mae" else "squared_error"


def fit_trees(
    loss: TreeLoss, train: Examples, val: Examples, plan: Plan, merit: Callable[[np.ndarray], float] | None = None
) -> Trees:
    """Stops once the loss on `val` no longer falls, and keeps the round whose predictions there have most `merit`.

    The loss breaks ties, and decides alone without a `merit`. Without any `val`, all rounds count.
    """
    from sklearn import ensemble  # Slow to import.

    kind = ensemble.HistGradientBoostingClassifier if loss == "log_loss" else ensemble.HistGradientBoostingRegressor
    model = kind(
        loss=loss,
        learning_rate=plan.learning_rate,
        max_iter=plan.rounds,
        max_leaf_nodes=plan.leaves,
        min_samples_leaf=int(np.clip(len(train.y) // 40, 2, 20)),
        # Without it, the leaves of a rare class take huge steps. Of many classes, each is rare.
        l2_regularization=max(1.0, plan.trees_a_round / 10),
        max_bins=BINS,
        max_features=float(np.clip(FEWEST_TRIED / train.x.shape[1], SHARE_TRIED, 1)),
        early_stopping=len(val.y) > 0,
        n_iter_no_change=PATIENCE,
        random_state=0,
    )
    if train.weight is not None:
        train = train._replace(x=_with_few_values(train.x))
    if not len(val.y):
        return Trees(model.fit(*train), plan.rounds - 1)
    model.fit(*train, X_val=val.x, y_val=val.y, sample_weight_val=val.weight)
    by_loss = model.validation_score_[1:]  # The first is that of no trees.
    if merit is None:
        return Trees(model, int(by_loss.argmax()))
    by_merit = np.nan_to_num([merit(predicted) for predicted in _after_each_round(model, val.x)])
    return Trees(model, int(np.lexsort([by_loss, by_merit])[-1]))


def _with_few_values(x: np.ndarray) -> np.ndarray:
    """Each column rounded to at most `BINS` of its quantiles.

    scikit-learn then needs no weighted quantiles for its bins, which take it longer than all the trees.
    """
    rounded = x.copy()
    for column in rounded.T:
        if len(np.unique(column)) > BINS:
            levels = np.unique(np.quantile(column, (np.arange(BINS) + 0.5) / BINS, method="nearest"))
            column[:] = levels[np.searchsorted((levels[1:] + levels[:-1]) / 2, column)]
    return rounded


def _after_each_round(model: Any, x: np.ndarray) -> Iterator[np.ndarray]:
    stages = model.staged_decision_function(x) if model.loss == "log_loss" else model.staged_predict(x)
    return (predicted.reshape(len(x), -1) for predicted in stages)
