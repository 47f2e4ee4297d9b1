"""Which objective suits the labels."""

from gnnrun.data.records import Labels, Record
from gnnrun.errors import InputError, listing
from gnnrun.tasks.objectives.classification import SORTED_LAST, Classify
from gnnrun.tasks.objectives.objective import ClassWeights, Metric, Objective, PositiveClass
from gnnrun.tasks.objectives.regression import Flags, Regress
from gnnrun.tasks.task import Task


def no_labels(record: Record) -> InputError:
    """The error for a task that needs labels, on data that has none."""
    return InputError(
        record.label_problem or "This task needs labels. For your own files, name the column with dataset.label=COLUMN."
    )


def choose_objective(
    task: Task,
    labels: Labels | None,
    metric: Metric = "auto",
    class_weights: ClassWeights = "none",
    positive: PositiveClass = None,
) -> Objective:
    """Fitted on the task's training part, unless the task was handed what an earlier run fitted."""
    if "objective" not in task.fitted:
        assert labels is not None
        if labels.classes is not None:
            fitted = Classify.fit(labels, task.parts, metric, class_weights, positive, task.content_key)
        elif positive not in (None, SORTED_LAST):
            raise InputError("task.positive needs one label with two classes. Leave it out.")
        else:
            fitted = (Flags if labels.flags else Regress).fit(labels, task.parts, metric, class_weights)
        task.fitted["objective"] = fitted
    fitted = task.fitted["objective"]
    kind = Classify if "classes" in fitted else Flags if "flags" in fitted else Regress
    objective = kind(labels, fitted, task.inputs.device)
    if objective.score not in objective.names:
        raise InputError(
            f"task.metric={objective.score} does not suit these labels. Choose from: {listing(objective.names)}."
        )
    if task.inputs.split is not None:
        task.notes += objective.notes()
    return objective
