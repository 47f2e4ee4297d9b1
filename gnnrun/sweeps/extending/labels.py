"""The swept values of a sweep that has grown. They decide which row of the table a run belongs to."""

import json
from dataclasses import replace
from pathlib import Path

from gnnrun.store.job import Job
from gnnrun.store.settings import REPLICATES
from gnnrun.store.spelling import as_typed
from gnnrun.sweeps.extending.values import ABSENT, values_of


def with_labels(jobs: list[Job], keys: list[str]) -> list[Job]:
    """Each of the `keys` becomes an axis if the jobs differ in it, or if only some have it, as with `model.heads`."""
    values = [values_of(job, keys) for job in jobs]
    old_axes = axes_of(jobs)
    labels = {}
    for key in keys:
        column = [own[key] for own in values]
        if key in old_axes or len(set(column)) > 1:
            labels[key] = _labels(key, jobs, column)
    order = sorted(dict.fromkeys([*old_axes, *labels]), key=lambda key: key in REPLICATES)

    labelled = []
    for job, own in zip(jobs, values, strict=True):
        swept = {key: label for key, label in job.swept.items() if key not in labels}
        swept |= {key: labels[key][own[key]] for key in labels if own[key] != ABSENT}
        labelled.append(replace(job, swept={key: swept[key] for key in order if key in swept}))
    return labelled


def axes_of(jobs: list[Job]) -> list[str]:
    return list(dict.fromkeys(key for job in jobs for key in job.swept))


def group_option_axes(jobs: list[Job]) -> list[str]:
    """The axes, such as `model.heads`, that label every job which has that option."""
    axes = [key for key in axes_of(jobs) if "." in key and key not in REPLICATES]
    for job in jobs:
        options = job.config.flatten()
        axes = [key for key in axes if key in job.swept or key not in options]
    return axes


def _labels(key: str, jobs: list[Job], values: list[str]) -> dict[str, str]:
    """How each value is shown. A file is known by its name, where that tells it from the others."""
    labels: dict[str, str] = {}
    for job, value in zip(jobs, values, strict=True):
        if value != ABSENT and value not in labels:
            labels[value] = as_typed(job.config.flatten().get(key, json.loads(value)))
    names = {value: Path(label).name if Path(label).is_absolute() else label for value, label in labels.items()}
    return names if len(set(names.values())) == len(names) else labels
