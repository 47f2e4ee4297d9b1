"""Checking every job of a sweep before the first one starts."""

import json
from collections import defaultdict
from dataclasses import replace

from gnnrun.errors import InputError
from gnnrun.runs.assembly import Assembler
from gnnrun.runs.components import load_components
from gnnrun.runs.job import Job, as_typed, flatten, with_values
from gnnrun.runs.probing import check_probes
from gnnrun.runs.reporter import Reporter


def check_jobs(jobs: list[Job], assembler: Assembler, reporter: Reporter) -> list[tuple[Job, str]]:
    """The jobs with their folds spelled out, each with the fingerprint of its data."""
    problems: list[str] = []
    for job in jobs:  # Options first: they need no data.
        try:
            load_components(job.config)
        except InputError as error:
            problems += error.args
    if problems:
        raise InputError(*problems)
    checked: list[tuple[Job, str]] = []
    settings: dict[str, tuple[int, str, dict[str, str]]] = {}
    idle = []
    for job in jobs:
        # Seeds need no check of their own, unless a pre-trained run may have seen what one of them holds out.
        key = json.dumps(job.config | ({} if job.config["init_from"] else {"seed": None}), sort_keys=True)
        if key not in settings:
            try:
                experiment = assembler.assemble(job.config)
                check_probes(experiment, job.config["probes"])
            except InputError as error:
                problems += error.args
                continue
            inputs = experiment.task.inputs
            settings[key] = (inputs.split.folds if inputs.split else 1), inputs.record.fingerprint, experiment.idle
            assembler.ready = assembler.ready or experiment
            reporter.describe(experiment)
        folds, fingerprint, unused = settings[key]
        idle.append(unused)
        checked += [(single, fingerprint) for single in _each_fold(job, folds)]
    if problems := problems or _idle_options(jobs, idle):
        raise InputError(*problems)
    return checked


def _each_fold(job: Job, folds: int) -> list[Job]:
    if job.config["split"].get("fold") != "all":
        return [job]
    return [
        replace(job, config=with_values(job.config, {"split.fold": fold}), swept=job.swept | {"split.fold": str(fold)})
        for fold in range(folds)
    ]


def _idle_options(jobs: list[Job], idle: list[dict[str, str]]) -> list[str]:
    """An option is refused if it acts in no job, or if sweeping it would repeat a job.

    `layers=1,2,4 hidden=64` is fine, though the one-layer job has no hidden layer.
    """
    values: dict[str, list[str]] = defaultdict(list)
    for job, unused in zip(jobs, idle, strict=True):
        flat = flatten(job.config)
        for key in job.typed:
            everywhere = all(key in other for other in idle)
            if key in unused and flat.get(key) is not None and (everywhere or key in job.swept):
                values[f"{key}={{}} has no effect: {unused[key]}. Leave it out."].append(as_typed(flat[key]))
    return [message.replace("{}", ",".join(dict.fromkeys(given)), 1) for message, given in values.items()]
