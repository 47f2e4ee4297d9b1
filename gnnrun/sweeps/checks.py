"""Checking every job of a sweep before the first one starts."""

import json
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from gnnrun.errors import InputError
from gnnrun.runs.assembly import Assembler
from gnnrun.runs.components import load_components
from gnnrun.runs.memory import Need
from gnnrun.runs.probing import check_probes
from gnnrun.runs.reporter import Reporter
from gnnrun.store.job import MOST_JOBS, Job
from gnnrun.store.spelling import as_typed


class Checked(NamedTuple):
    job: Job
    fingerprint: str
    need: Need


class _Setting(NamedTuple):
    """What assembling one job tells about all those that differ from it in the seed alone."""

    folds: int
    fingerprint: str
    need: Need
    idle: dict[str, str]


def check_jobs(jobs: list[Job], assembler: Assembler, reporter: Reporter) -> list[Checked]:
    """The jobs, with their folds spelled out."""
    problems: list[str] = []
    for job in jobs:  # Options first: they need no data.
        try:
            load_components(job.config, assembler.code)
        except InputError as error:
            problems += error.args
    if problems:
        raise InputError(*problems)
    _require_within_limit(sum(_fold_count(job, job.config.split.options.get("folds", 1)) for job in jobs))
    known: dict[str, _Setting | None] = {}
    settings: list[_Setting] = []
    count = 0
    for job in jobs:
        # Seeds need no check of their own, unless a pre-trained run may have seen what one of them holds out.
        config = job.config if job.config.init_from else job.config.with_values({"seed": None})
        key = json.dumps(config.to_plain(), sort_keys=True)
        if key not in known:
            try:
                known[key] = _try_out(job, assembler, reporter)
            except InputError as error:
                known[key] = None
                problems += error.args
        if setting := known[key]:
            settings.append(setting)
            count += _fold_count(job, setting.folds)  # Only the data tells how many splits come with it.
            _require_within_limit(count)
    if problems := problems or _idle_options(jobs, [setting.idle for setting in settings]):
        raise InputError(*problems)
    return [
        Checked(single, setting.fingerprint, setting.need)
        for job, setting in zip(jobs, settings, strict=True)
        for single in _each_fold(job, setting.folds)
    ]


def _try_out(job: Job, assembler: Assembler, reporter: Reporter) -> _Setting:
    experiment = assembler.assemble(job.config)
    check_probes(experiment, job.config.probes)
    assembler.ready = assembler.ready or experiment
    reporter.describe(experiment)
    inputs = experiment.task.inputs
    return _Setting(
        inputs.split.folds if inputs.split else 1, inputs.record.fingerprint, experiment.need, experiment.idle
    )


def _fold_count(job: Job, folds: int) -> int:
    return folds if job.config.fold == "all" else 1


def _require_within_limit(count: int) -> None:
    if count > MOST_JOBS:
        raise InputError(
            f"With its folds this sweep has more than {MOST_JOBS:,} jobs, which is the limit. Sweep fewer values, "
            "or use fewer folds."
        )


def _each_fold(job: Job, folds: int) -> list[Job]:
    if job.config.fold != "all":
        return [job]
    return [
        replace(job, config=job.config.with_values({"split.fold": fold}), swept=job.swept | {"split.fold": str(fold)})
        for fold in range(folds)
    ]


def _idle_options(jobs: list[Job], idle: list[dict[str, str]]) -> list[str]:
    """An option is refused if it acts in no job, or if sweeping it would repeat a job.

    `layers=1,2,4 hidden=64` is fine, though the one-layer job has no hidden layer.
    """
    values: dict[str, list[str]] = defaultdict(list)
    idle_everywhere = set.intersection(*map(set, idle))
    for job, unused in zip(jobs, idle, strict=True):
        flat = job.config.flatten()
        for key in job.typed:
            if key in unused and flat.get(key) is not None and (key in idle_everywhere or key in job.swept):
                values[f"{key}={{}} has no effect: {unused[key]}. Leave it out."].append(as_typed(flat[key]))
    return [message.replace("{}", ",".join(dict.fromkeys(given)), 1) for message, given in values.items()]
