"""Checking every job of a sweep before the first one starts."""

import json
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from gnnrun.errors import InputError
from gnnrun.runs.assembly import Assembler
from gnnrun.runs.experiment import Experiment
from gnnrun.runs.fingerprints import fingerprint_in, what_changed
from gnnrun.runs.memory import Budget, Need, most_side_by_side
from gnnrun.runs.options.components import load_components
from gnnrun.runs.probing.by_name import check_probes
from gnnrun.runs.refit import check_refit
from gnnrun.runs.reporter import Reporter
from gnnrun.store.job import MOST_JOBS, Job
from gnnrun.store.questions import data_source
from gnnrun.store.records import JobRecord
from gnnrun.store.spelling import as_typed
from gnnrun.store.user_code.code import UserCode
from gnnrun.system.cores import usable_cores
from gnnrun.system.phases import phase


class Checked(NamedTuple):
    """A job that can run, with the fingerprint of its data, and the memory and the threads that it takes."""

    job: Job
    fingerprint: str
    need: Need
    threads: int


class _Findings(NamedTuple):
    """What assembling one job tells about all those that differ from it in the seed alone."""

    num_folds: int
    fingerprint: str
    need: Need
    threads: int
    unused_options: dict[str, str]

    @classmethod
    def of(cls, experiment: Experiment) -> "_Findings":
        unused = experiment.trainer.idle_values() | experiment.unused_options()
        return cls(experiment.num_folds, fingerprint_in(experiment), experiment.need, experiment.num_threads, unused)


def check_jobs(jobs: list[Job], assembler: Assembler, reporter: Reporter) -> list[Checked]:
    """Raise one `InputError` for the problems of all jobs, or else return them, with a job for each fold."""
    _require_valid_options(jobs, assembler)
    declared_folds = [job.config.split.options.get("folds", 1) for job in jobs]
    _require_within_limit(sum(map(_num_runs, jobs, declared_folds)))
    findings = _assemble_each(jobs, assembler, reporter)
    _require_effect(jobs, [found.unused_options for found in findings])
    checked = []
    for job, found in zip(jobs, findings, strict=True):
        for single in each_fold(job, found.num_folds):
            checked.append(Checked(single, found.fingerprint, found.need, found.threads))
    return checked


def changes_since(repeated: JobRecord | None, checked: list[Checked], code: UserCode) -> list[str]:
    """Why jobs that repeat a run may not give its result, though their options are the same."""
    if repeated is None:
        return []
    source = data_source(repeated.config)
    fingerprints = {item.fingerprint for item in checked if data_source(item.job.config) == source}
    others = fingerprints - {repeated.data_fingerprint}
    if repeated.data_fingerprint and others:
        changed = what_changed(repeated.data_fingerprint, min(others), repeated.config)
        return [
            f"{changed} has changed since the run that this repeats, so its scores may differ.",
            *code.differences(),
        ]
    return code.differences()


def require_room_for_workers(jobs: list[Job], assembler: Assembler, budget: Budget, workers: int) -> None:
    """Check the memory for stored jobs, which may have been planned for fewer workers or on another machine."""
    if min(workers, len(jobs)) < 2:
        return
    budget.require_side_by_side([item.need for item in check_stored(jobs, assembler)], workers)


def count_places(checked: list[Checked]) -> int:
    """How many of these jobs can run at once, each on the threads that it would have alone, and so to the same result.

    Runs on a GPU get one place: they would compete for it, and any other GPU may be somebody else's.
    """
    if any(item.need.device.type != "cpu" for item in checked):
        return 1
    if any(item.job.config.num_processes > 1 for item in checked):
        return 1
    if any(item.threads > 1 and item.job.config.trainer.options.get("threads") is None for item in checked):
        return 1  # A large run takes all the threads that it finds, and would find fewer in a worker.
    by_cores = max(1, usable_cores() // max(item.threads for item in checked))
    return most_side_by_side(sorted((item.need for item in checked), key=lambda need: need.size)[-by_cores:])


def count_places_for_stored(jobs: list[Job], assembler: Assembler, repeats: int = 1) -> int:
    """As `count_places`, for jobs that this command has not checked, and that may each run `repeats` times."""
    if usable_cores() == 1:
        return 1
    try:
        return count_places(check_stored(jobs, assembler) * repeats)
    except InputError:  # The job that is at fault will say so when it runs.
        return 1


def check_stored(jobs: list[Job], assembler: Assembler) -> list[Checked]:
    # The run that a job starts from may not be there yet, and does not change its size.
    from_scratch = [Job(job.config.with_values({"init_from": None, "freeze": False})) for job in jobs]
    return check_jobs(from_scratch, assembler, Reporter())


def _require_valid_options(jobs: list[Job], assembler: Assembler) -> None:
    """This needs no data, so it comes first."""
    problems: list[str] = []
    for job in jobs:
        try:
            load_components(job.config, assembler.code)
        except InputError as error:
            problems.extend(error.args)
    if problems:
        raise InputError(*problems)


def _assemble_each(jobs: list[Job], assembler: Assembler, reporter: Reporter) -> list[_Findings]:
    """The findings for each job. Of the jobs that differ in the seed alone, only the first is assembled."""
    by_setting: dict[str, _Findings | None] = {}
    findings = []
    problems: list[str] = []
    num_runs = 0
    for job in jobs:
        setting = _setting_key(job)
        if setting not in by_setting:
            try:
                by_setting[setting] = _try_out(job, assembler, reporter)
            except InputError as error:
                by_setting[setting] = None
                problems.extend(error.args)
        found = by_setting[setting]
        if found is not None:
            findings.append(found)
            num_runs += _num_runs(job, found.num_folds)  # Only the data tells how many splits come with it.
            _require_within_limit(num_runs)
    if problems:
        raise InputError(*problems)
    return findings


def _setting_key(job: Job) -> str:
    """Seeds need no check of their own, unless a pre-trained run may have seen what one of them holds out."""
    plain = job.config.to_plain()
    if not job.config.init_from:
        del plain["seed"]
    return json.dumps(plain, sort_keys=True)


@phase("checking the data")
def _try_out(job: Job, assembler: Assembler, reporter: Reporter) -> _Findings:
    experiment = check_refit(assembler.assemble(job.config), assembler)
    check_probes(experiment, job.config.probes)
    if assembler.ready is None:  # The first job to run need not be assembled again.
        assembler.ready = experiment
    reporter.describe(experiment)
    return _Findings.of(experiment)


def _num_runs(job: Job, num_folds: int) -> int:
    return num_folds if job.config.fold == "all" else 1


def _require_within_limit(num_runs: int) -> None:
    if num_runs > MOST_JOBS:
        raise InputError(
            f"With its folds this sweep has more than {MOST_JOBS:,} jobs, which is the limit. Sweep fewer values, "
            "or use fewer folds."
        )


def each_fold(job: Job, num_folds: int) -> list[Job]:
    """The job itself, unless its fold is `all`."""
    if job.config.fold != "all":
        return [job]
    jobs = []
    for fold in range(num_folds):
        jobs.append(replace(job.with_values({"split.fold": fold}), swept=job.swept | {"split.fold": str(fold)}))
    return jobs


def _require_effect(jobs: list[Job], unused_by_job: list[dict[str, str]]) -> None:
    """Refuse a typed option if it acts in no job, or if sweeping it would repeat a job.

    `layers=1,2,4 hidden=64` is fine, though the one-layer job has no hidden layer.
    """
    unused_everywhere = set(unused_by_job[0]).intersection(*unused_by_job)
    refused_values: dict[tuple[str, str], list[str]] = defaultdict(list)
    for job, unused in zip(jobs, unused_by_job, strict=True):
        values = job.config.flatten()
        for key in job.typed:
            is_set_in_vain = key in unused and values.get(key) is not None
            if is_set_in_vain and (key in unused_everywhere or key in job.swept):
                refused_values[key, unused[key]].append(as_typed(values[key]))
    problems = []
    for (key, reason), refused in refused_values.items():
        distinct = ",".join(dict.fromkeys(refused))
        problems.append(f"{key}={distinct} has no effect: {reason}. Leave it out.")
    if problems:
        raise InputError(*problems)
