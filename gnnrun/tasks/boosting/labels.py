"""Boosting for items that have labels: a class, some yes-or-no answers, or some numbers."""

import functools
from collections.abc import Callable

import numpy as np

from gnnrun.data.arrays import ranges
from gnnrun.graphs.batching.order import in_batches
from gnnrun.tasks.boosting.rival import Columns, Outputs, Rival
from gnnrun.tasks.boosting.trees import Examples, Plan, Trees, fit_trees, loss_for_error
from gnnrun.tasks.objectives.classification import Classification
from gnnrun.tasks.objectives.multilabel import Multilabel
from gnnrun.tasks.objectives.supervision import Supervision

MOST_OUTPUTS = 100
"""Each class or target has a tree in every round. With more, boosting has to be asked for."""
MOST_ROWS = 200_000
MOST_ROWS_IN_A_ROUND = 400_000
"""Summed over its trees."""
FEWEST_ROWS = 5000
MOST_VALIDATION_ROWS = 50_000
ROWS_AT_A_TIME = 20_000
NEVER = -30.0
"""The logit of a class that training does not have."""

Predict = Callable[[np.ndarray], np.ndarray]


class LabelRival(Rival):
    """A subclass says what the columns are."""

    def __init__(self, supervision: Supervision, is_asked_for: bool) -> None:
        super().__init__(supervision)
        self.objective = supervision.objective
        self.is_asked_for = is_asked_for
        has_two_classes = isinstance(self.objective, Classification) and self.objective.width == 2
        self._trees_a_round = 1 if has_two_classes else self.objective.width
        self._most_rows = int(np.clip(MOST_ROWS_IN_A_ROUND // self._trees_a_round, FEWEST_ROWS, MOST_ROWS))

    @property
    def is_left_out(self) -> bool:
        return self.objective.width > MOST_OUTPUTS and not self.is_asked_for

    def notes(self) -> list[str]:
        if self.is_left_out:
            outputs = "classes" if isinstance(self.objective, Classification) else "targets"
            return [
                f"Boosting would be slow on {self.objective.width:,} {outputs}, so the model is not compared with it. "
                "To have it anyway, add task.reference=boosting."
            ]
        if len(self.supervision.parts.train) > self._most_rows:
            return [f"To stay quick, boosting trains on {self._most_rows:,} of the training items."]
        return []

    def fit(self, columns: Columns, with_graph: bool) -> Outputs:
        parts = self.supervision.parts
        train_rows, weight = self._training_rows()
        val_rows = _drawn(len(parts.val), MOST_VALIDATION_ROWS)
        train = Examples(columns.at("train", train_rows, with_graph), self._truth("train", train_rows), weight)
        val = Examples(columns.at("val", val_rows, with_graph), self._truth("val", val_rows))
        plan = Plan.of(train, self._trees_a_round)

        if not train.x.shape[1]:
            predict: Predict = self._trivial
        elif isinstance(self.objective, Classification):
            predict = self._fit_classes(self.objective, train, val, plan)
        else:
            predict = self._fit_targets(train, val, plan)

        outputs = {}
        for part in ("val", "test"):
            batches = in_batches(np.arange(len(parts[part])), ROWS_AT_A_TIME)
            predicted = [predict(columns.at(part, rows, with_graph)) for rows in batches]
            outputs[part] = np.concatenate(predicted, dtype=np.float32)
        return outputs

    def _truth(self, part: str, rows: np.ndarray) -> np.ndarray:
        return self.supervision.truth[self.supervision.parts[part][rows]]

    def _training_rows(self) -> tuple[np.ndarray, np.ndarray | None]:
        """Places in the training part, and their weights. Where only some are taken, rare classes stay whole."""
        num_rows = len(self.supervision.parts.train)
        if num_rows <= self._most_rows or not isinstance(self.objective, Classification):
            return _drawn(num_rows, self._most_rows), None
        classes = self._truth("train", np.arange(num_rows))
        shuffled = np.random.default_rng(0).permutation(num_rows)
        by_class = shuffled[np.argsort(classes[shuffled], kind="stable")]
        sizes = np.bincount(classes)
        place_in_class = ranges(0, sizes)
        # The classes take turns: first one row of each, then a second of each, until there are enough.
        in_turns = by_class[np.argsort(place_in_class, kind="stable")]
        rows = np.sort(in_turns[: self._most_rows])
        stands_for = sizes / np.bincount(classes[rows]).clip(1)
        return rows, stands_for[classes[rows]]

    def _trivial(self, x: np.ndarray) -> np.ndarray:
        return np.tile(self.objective.trivial_output(), (len(x), 1))

    def _fit_classes(self, objective: Classification, train: Examples, val: Examples, plan: Plan) -> Predict:
        taught = np.unique(train.y)
        if len(taught) < 2:
            return self._trivial
        val = val.take(np.isin(val.y, taught))
        if objective.state.weights is not None:
            of_class = objective.state.weights.numpy()
            train = train._replace(weight=of_class[train.y] * (1 if train.weight is None else train.weight))
            val = val._replace(weight=of_class[val.y])

        def as_output(predicted: np.ndarray) -> np.ndarray:
            logits = np.full((len(predicted), objective.width), NEVER)
            logits[:, taught] = predicted if len(taught) > 2 else predicted * [-0.5, 0.5]
            return logits

        def merit(predicted: np.ndarray) -> float:
            output = as_output(predicted)
            judge = objective.decided(output, val.y) if objective.needs_deciding(objective.score) else objective
            return judge.value_of(objective.score, output, val.y)

        trees = fit_trees("log_loss", train, val, plan, merit)
        return lambda x: as_output(trees.predict(x))

    def _fit_targets(self, train: Examples, val: Examples, plan: Plan) -> Predict:
        """Each target has trees of its own, so that a blank is left out and not filled in."""
        train = train._replace(y=self.objective.targets(train.y).numpy())
        val = val._replace(y=self.objective.targets(val.y).numpy())
        fitted = {target: self._fit_target(target, train, val, plan) for target in range(self.objective.width)}

        def predict(x: np.ndarray) -> np.ndarray:
            output = self._trivial(x)
            for target, trees in fitted.items():
                if trees is not None:
                    output[:, target] = trees.predict(x)[:, 0]
            return output

        return predict

    def _fit_target(self, target: int, train: Examples, val: Examples, plan: Plan) -> Trees | None:
        """None if it has one value in training."""
        objective = self.objective
        train, val = (_known(examples, target) for examples in (train, val))
        if len(np.unique(train.y)) < 2:
            return None
        if not isinstance(objective, Multilabel):
            return fit_trees(loss_for_error(objective.score), train, val, plan)
        weight_of_yes = float(objective.state.weights[target])
        if weight_of_yes != 1:
            train, val = (part._replace(weight=np.where(part.y == 1, weight_of_yes, 1)) for part in (train, val))
        has_both = len(np.unique(val.y)) == 2
        merit = functools.partial(objective.measure, objective.score, truth=val.y[:, None]) if has_both else None
        return fit_trees("log_loss", train, val, plan, merit)


def _known(examples: Examples, target: int) -> Examples:
    of_target = examples._replace(y=examples.y[:, target])
    return of_target.take(~np.isnan(of_target.y))


def _drawn(count: int, most: int) -> np.ndarray:
    return np.sort(np.random.default_rng(0).permutation(count)[:most])
