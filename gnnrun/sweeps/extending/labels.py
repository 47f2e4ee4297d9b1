"""The swept values of a sweep that has grown. They decide which row of the table a run belongs to."""

import json
from pathlib import Path

from gnnrun.store.job import Job
from gnnrun.store.settings import REPLICATES
from gnnrun.store.spelling import as_typed, spell
from gnnrun.sweeps.extending.missing import ABSENT, values_of


def swept_values(jobs: list[Job], keys: list[str]) -> list[dict[str, str]]:
    """For each job, old or new. One of the typed `keys` becomes an axis if the jobs have several values for it.

    An option that only some jobs have, such as `model.heads`, is an axis only if nothing else tells the jobs apart.
    """
    values = [values_of(job, keys) for job in jobs]
    were_swept = {key for job in jobs for key in job.swept}
    axes = [key for key in keys if key in were_swept or len({own[key] for own in values} - {ABSENT}) > 1]
    swept = _with_axes(jobs, values, axes)
    if len(set(map(spell, swept))) == len(jobs):
        return swept
    return _with_axes(jobs, values, [key for key in keys if key in axes or len({own[key] for own in values}) > 1])


def _with_axes(jobs: list[Job], values: list[dict[str, str]], axes: list[str]) -> list[dict[str, str]]:
    labels = {key: _labels(key, jobs, [own[key] for own in values]) for key in axes}
    order = list(dict.fromkeys([*(key for job in jobs for key in job.swept), *axes]))
    order.sort(key=lambda key: key in REPLICATES)
    all_swept = []
    for job, own in zip(jobs, values, strict=True):
        swept = {key: value for key, value in job.swept.items() if key not in axes}
        swept |= {key: labels[key][own[key]] for key in axes if own[key] != ABSENT}
        all_swept.append({key: swept[key] for key in order if key in swept})
    return all_swept


def _labels(key: str, jobs: list[Job], values: list[str]) -> dict[str, str]:
    """How each value is shown. A file is known by its name, where that tells it from the others."""
    labels: dict[str, str] = {}
    for job, value in zip(jobs, values, strict=True):
        if value != ABSENT and value not in labels:
            labels[value] = as_typed(job.config.flatten().get(key, json.loads(value)))
    names = {value: Path(label).name if Path(label).is_absolute() else label for value, label in labels.items()}
    return names if len(set(names.values())) == len(names) else labels
