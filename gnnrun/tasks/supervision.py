"""Which objective suits the labels."""

from gnnrun.data.records import Labels
from gnnrun.errors import InputError, listing
from gnnrun.tasks.classification import Classify
from gnnrun.tasks.objectives import ClassWeights, Metric, Objective
from gnnrun.tasks.regression import Flags, Regress
from gnnrun.tasks.task import Task


def choose_objective(
    task: Task, labels: Labels | None, metric: Metric = "auto", class_weights: ClassWeights = "none"
) -> Objective:
    """Fitted on the task's training part, unless the task was handed what an earlier run fitted."""
    if "objective" not in task.fitted:
        assert labels is not None
        kind = Flags if labels.flags else Regress if labels.classes is None else Classify
        task.fitted["objective"] = kind.fit(labels, task.parts, metric, class_weights)
    fitted = task.fitted["objective"]
    kind = Classify if "classes" in fitted else Flags if "flags" in fitted else Regress
    objective = kind(labels, fitted, task.inputs.device)
    if objective.score not in objective.names:
        raise InputError(
            f"task.metric={objective.score} does not suit these labels. Choose from: {listing(objective.names)}."
        )
    return objective
