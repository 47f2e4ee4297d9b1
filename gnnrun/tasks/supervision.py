"""Which objective suits the labels."""

import torch

from gnnrun.data.records import Fitted, Labels, Parts
from gnnrun.errors import InputError, listing
from gnnrun.tasks.classification import Classify
from gnnrun.tasks.objectives import ClassWeights, Metric, Objective
from gnnrun.tasks.regression import Flags, Regress


def fit_objective(labels: Labels, parts: Parts, metric: Metric, class_weights: ClassWeights) -> Fitted:
    return (Flags if labels.flags else Regress if labels.classes is None else Classify).fit(
        labels, parts, metric, class_weights
    )


def make_objective(labels: Labels | None, fitted: Fitted, device: torch.device) -> Objective:
    objective = (Classify if "classes" in fitted else Flags if "flags" in fitted else Regress)(labels, fitted, device)
    if objective.score not in objective.names:
        raise InputError(
            f"task.metric={objective.score} does not suit these labels. Choose from: {listing(objective.names)}."
        )
    return objective
