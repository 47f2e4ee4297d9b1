"""From the space of a search to jobs: those to check beforehand, and the one that a trial proposes.

A search has a base job for each combination of the config files searched over, as in `model=gcn,sage`. The other
options that it varies are its space.
"""

from dataclasses import replace
from typing import Any

from optuna.trial import BaseTrial

from gnnrun.store.job import Job
from gnnrun.store.records import Choices, Interval, Space
from gnnrun.store.spelling import as_typed


def extreme_jobs(bases: list[Job], space: Space) -> list[Job]:
    """Jobs that try each choice and each end of each interval, one key at a time."""
    highest = {key: axis.extremes[-1] for key, axis in space.items()}
    points = [highest]
    for key, axis in space.items():
        for value in axis.extremes[:-1]:
            points.append(highest | {key: value})
    jobs = []
    for base in bases:
        for point in points:
            jobs.append(replace(base, config=base.config.with_values(point), swept={}, typed=(*base.typed, *space)))
    return jobs


def proposed_job(trial: BaseTrial, bases: list[Job], space: Space) -> Job:
    base = _propose_base(trial, bases)
    values = {key: _propose_value(trial, key, axis) for key, axis in space.items()}
    spelled = {key: as_typed(value) for key, value in values.items()}
    return Job(base.config.with_values(values), base.swept | spelled)


def _propose_base(trial: BaseTrial, bases: list[Job]) -> Job:
    chosen = {}
    for key in bases[0].swept:
        names = list(dict.fromkeys(base.swept[key] for base in bases))
        chosen[key] = trial.suggest_categorical(key, names)
    return next(base for base in bases if base.swept == chosen)


def _propose_value(trial: BaseTrial, key: str, axis: Choices | Interval) -> Any:
    if isinstance(axis, Choices):
        # Optuna stores only scalars, and a choice may be a list.
        by_spelling = {as_typed(choice): choice for choice in axis.choices}
        return by_spelling[trial.suggest_categorical(key, list(by_spelling))]
    if isinstance(axis.low, int):
        return trial.suggest_int(key, axis.low, int(axis.high), log=axis.log)
    exact = trial.suggest_float(key, axis.low, axis.high, log=axis.log)
    rounded = float(f"{exact:.3g}")  # So that the winner can be read and typed.
    return min(max(rounded, axis.low), axis.high)
