"""Which objective suits some labels, and which one a saved state belongs to."""

from typing import Annotated

import torch
from pydantic import Field

from gnnrun.data.records import Labels, Parts
from gnnrun.errors import InputError
from gnnrun.tasks.objectives.changes import Changes, ChangeState
from gnnrun.tasks.objectives.classes import SORTED_LAST, ContentKey, fit_classes
from gnnrun.tasks.objectives.classification import Classification, ClassState
from gnnrun.tasks.objectives.deciding import Deciding
from gnnrun.tasks.objectives.decisions.decision import NO_DECISION, DecisionOptions
from gnnrun.tasks.objectives.losses import Loss
from gnnrun.tasks.objectives.multilabel import Multilabel, MultilabelState
from gnnrun.tasks.objectives.objective import ClassWeights, Metric, Objective, PositiveClass
from gnnrun.tasks.objectives.position import Position, PositionState
from gnnrun.tasks.objectives.power import Power, PowerState
from gnnrun.tasks.objectives.regression import Regression, RegressionState

ObjectiveState = Annotated[
    ClassState | MultilabelState | RegressionState | PositionState | PowerState | ChangeState,
    Field(discriminator="kind"),
]


def fit_labels(
    labels: Labels,
    parts: Parts,
    content_key: ContentKey,
    metric: Metric,
    class_weights: ClassWeights,
    positive: PositiveClass,
    loss: Loss = "auto",
    deciding: DecisionOptions = NO_DECISION,
) -> ObjectiveState:
    if loss != "auto" and (labels.classes is not None or labels.flags):
        raise InputError(
            f"task.loss={loss} needs a label that is a number. Classes train on cross-entropy. Leave it out."
        )
    if labels.classes is not None:
        return fit_classes(labels, parts, metric, class_weights, positive, content_key, deciding)
    deciding.refuse("needs one label with two classes")
    if positive not in (None, SORTED_LAST):
        raise InputError("task.positive needs one label with two classes. Leave it out.")
    if labels.flags:
        return MultilabelState.fit(labels, parts, metric, class_weights)
    if class_weights != "none":
        raise InputError("task.class_weights needs classes, and the label is a number. Leave it out.")
    return RegressionState.fit(labels, parts.train, metric, loss)


def objective_for(state: ObjectiveState, device: torch.device) -> Objective:
    match state:
        case ClassState() if state.decision is not None:
            return Deciding(state, device)
        case ClassState():
            return Classification(state, device)
        case MultilabelState():
            return Multilabel(state, device)
        case RegressionState():
            return Regression(state)
        case PositionState():
            return Position(state)
        case PowerState():
            return Power(state, device)
        case ChangeState():
            return Changes(state)
