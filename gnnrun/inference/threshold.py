"""The threshold of one prediction: the one that the run saved, or another that the user asks for."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import torch

from gnnrun.errors import InputError
from gnnrun.options import Share
from gnnrun.runs.options.signatures import check_value
from gnnrun.tasks.objectives.classification import ClassState
from gnnrun.tasks.objectives.deciding import Deciding
from gnnrun.tasks.objectives.decisions.decision import Decision
from gnnrun.tasks.predictors.state import PredictorState

OPTION = "task.threshold"
NOT_TWO_CLASSES = f"{OPTION} is for a model that predicts one of two classes, and this one does not. Leave it out."


def takes_threshold(fitted: PredictorState) -> bool:
    return isinstance(fitted.objective, ClassState) and fitted.objective.positive is not None


class Threshold:
    """It works on the table's probabilities, and so also serves the table that a run has stored."""

    objective: Deciding | None = None
    """The run's, with this threshold. None if it saved none and none is `asked` for."""

    def __init__(self, fitted: PredictorState, asked: Any) -> None:
        self._is_asked = asked is not None
        if self._is_asked and not takes_threshold(fitted):
            raise InputError(NOT_TWO_CLASSES)
        state = fitted.objective
        if not isinstance(state, ClassState):
            return
        decision = state.decision
        if self._is_asked:
            decision = replace(decision or Decision(), threshold=_checked(asked), threshold_metric=None)
        if decision is not None:
            self.objective = Deciding(replace(state, decision=decision), torch.device("cpu"))

    def apply(self, table: pd.DataFrame, note: Callable[[str], None]) -> pd.DataFrame:
        """To a table of the run's predictions. It says what the threshold is, if there is one."""
        objective = self.objective
        if objective is None:
            return table
        if self._is_asked:
            column = f"p_{objective.positive_name}"
            if column not in table:  # Clusters, for instance, are scored on two classes and predict none.
                raise InputError(NOT_TWO_CLASSES)
            classes = np.array(objective.classes, dtype=object)
            table = table.assign(prediction=classes[objective.class_at(table[column].to_numpy())])
        note(objective.rule())
        return table


def _checked(threshold: Any) -> float:
    if isinstance(threshold, np.floating):
        threshold = float(threshold)
    problems = check_value(OPTION, threshold, Share)
    if problems:
        raise InputError(*problems)
    return threshold
