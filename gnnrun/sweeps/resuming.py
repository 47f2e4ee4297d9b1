"""Finishing a run or a sweep that an earlier command began."""

import contextlib
import functools
from dataclasses import replace
from typing import NamedTuple

from gnnrun.errors import InputError
from gnnrun.runs.assembly import Assembler
from gnnrun.runs.context import RunContext
from gnnrun.runs.fingerprints import fingerprint_now, what_changed
from gnnrun.runs.memory import Budget
from gnnrun.runs.reporter import Reporter
from gnnrun.store.folders import Planned, RunFolder, SweepFolder
from gnnrun.store.records import Code
from gnnrun.store.spelling import spell
from gnnrun.store.user_code.code import UserCode
from gnnrun.sweeps.chaining import following_moves
from gnnrun.sweeps.checks import check_stored, count_places_for_stored, require_room_for_workers
from gnnrun.sweeps.launchers.launcher import Launcher
from gnnrun.sweeps.results import Results
from gnnrun.sweeps.runs import Runs
from gnnrun.sweeps.sweep import work_through
from gnnrun.tracking.feeding.feed import Feed

PROCESSES = "trainer.processes"


class StoredPlan(NamedTuple):
    """All the runs that a folder should come to hold, whether or not they have started."""

    plan: list[Planned]
    sweep: str
    code: Code | None


def resume(
    folder: RunFolder | SweepFolder, trust: bool, launcher: Launcher, reporter: Reporter, processes: int | None = None
) -> Results:
    """Finished runs are kept, damaged ones are redone, and the rest go on from their last checkpoint.

    `processes` replaces the number that those had.
    """
    with contextlib.ExitStack() as claims:
        if isinstance(folder, SweepFolder):
            with contextlib.suppress(OSError):  # Nobody can change a read-only one, and MLflow may still lack its runs.
                claims.enter_context(folder.claim())
        return _resume(folder, trust, launcher, reporter, processes)


def require_not_running(folder: RunFolder | SweepFolder, statuses: list[str]) -> None:
    if "running" in statuses:
        raise InputError(f"{folder.path} is being run by another process. Wait for it, or stop it first.")


def _resume(
    folder: RunFolder | SweepFolder, trust: bool, launcher: Launcher, reporter: Reporter, processes: int | None
) -> Results:
    plan, sweep, stored_code = read_plan(folder)
    statuses = [planned.run.status(thorough=True) for planned in plan]
    require_not_running(folder, statuses)
    finished = [index for index, status in enumerate(statuses) if status == "finished"]
    left = [index for index, status in enumerate(statuses) if status != "finished"]
    moved = [index for index in left if processes not in (None, plan[index].job.config.num_processes)]
    for index in moved:
        plan[index] = _with_processes(plan[index], processes)
    jobs_left = [plan[index].job for index in left]

    code = UserCode.stored(folder.path, stored_code, [job.config for job in jobs_left], trust)
    assembler = Assembler(code=code)
    budget = Budget()
    for index in left:
        plan[index] = _on_the_same_data(plan[index], assembler)
    if moved:
        check_stored([plan[index].job for index in moved], assembler)
    require_room_for_workers(jobs_left, assembler, budget, launcher.workers)
    launcher.limit_to(functools.cache(lambda: count_places_for_stored(jobs_left, assembler)))

    if finished:
        reporter.note(f"{len(finished)} of {len(plan)} finished before; {len(left)} to go.")
    context = RunContext(assembler, Feed(folder.output_dir, reporter.warn), reporter)
    runs = Runs(plan, sweep, resuming=True)
    for index in finished:
        _catch_up(runs, plan[index], context.tracker)
    return work_through(folder, runs, left, launcher, context)


def _with_processes(planned: Planned, processes: int | None) -> Planned:
    if PROCESSES in planned.job.swept:
        raise InputError(f"This sweep compares values of {PROCESSES}, so each run must go on with its own number.")
    return replace(planned, job=planned.job.with_values({PROCESSES: processes}))


def _catch_up(runs: Runs, planned: Planned, tracker: Feed) -> None:
    """A run that finished before its sweep grew has another place in it now."""
    result = planned.run.result()
    if (result.sweep, result.swept) == (runs.sweep, planned.job.swept):
        tracker.catch_up(planned.run)
    else:
        tracker.relabel(planned.run, planned.job, runs.sweep, runs.setting_numbers[spell(planned.job.setting)])


def read_plan(folder: RunFolder | SweepFolder) -> StoredPlan:
    if isinstance(folder, SweepFolder):
        return StoredPlan(following_moves(folder.plan()), folder.path.name, folder.record().code)
    record = folder.job_record()
    only_run = Planned(folder.job(), folder, record.data_fingerprint)
    return StoredPlan([only_run], record.sweep, record.code)


def _on_the_same_data(planned: Planned, assembler: Assembler) -> Planned:
    """Refuses a run whose data has changed. One that has lost its fingerprint starts again on the data as it is."""
    fingerprint = fingerprint_now(planned.job.config, assembler)
    if not planned.fingerprint:
        (planned.run.path / "checkpoint.pt").unlink(missing_ok=True)  # It may be from other data.
    elif fingerprint != planned.fingerprint:
        changed = what_changed(planned.fingerprint, fingerprint, planned.job.config)
        raise InputError(f"{changed} has changed since `{planned.job.name}` began. Restore it, or start a new run.")
    return replace(planned, fingerprint=fingerprint)
