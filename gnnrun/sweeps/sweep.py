"""Starting and resuming a list of jobs."""

import contextlib
import functools
import time
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import pandas as pd

from gnnrun.errors import InputError
from gnnrun.reports.report import write_report
from gnnrun.reports.summary import Summary
from gnnrun.runs.assembly import Assembler
from gnnrun.runs.context import RunContext
from gnnrun.runs.execute import execute
from gnnrun.runs.memory import Budget
from gnnrun.runs.reporter import Reporter
from gnnrun.store.folders import Planned, RunFolder, SweepFolder, new_stamp, slug
from gnnrun.store.job import Job
from gnnrun.store.spelling import spell
from gnnrun.store.user_code.code import UserCode
from gnnrun.sweeps.chaining import following_moves, waves, with_sources
from gnnrun.sweeps.checks import check_jobs
from gnnrun.sweeps.launchers.launcher import Launcher
from gnnrun.system.failures import explaining_full_disk
from gnnrun.system.interrupts import forget_interrupts, interrupts_first, raise_if_interrupted
from gnnrun.tracking.mirror import Tracker


@dataclass(frozen=True)
class Results:
    """`folder` is the sweep's, or the run's if there was only one."""

    folder: Path
    report: Summary
    interrupted: bool = False

    @property
    def summary(self) -> pd.DataFrame:
        """The rows of summary.csv."""
        return self.report.table

    @property
    def runs(self) -> list[dict[str, Any]]:
        """Each run's result.json, with its `folder`."""
        return [run.to_plain() for run in self.report.runs]


@dataclass(frozen=True)
class Runs:
    """The runs of a sweep, as work for a launcher. `attempt` tells this command's results from an earlier one's."""

    plan: list[Planned]
    sweep: str
    resuming: bool = False
    attempt: int = field(default_factory=time.time_ns)

    @functools.cached_property
    def setting_numbers(self) -> dict[str, int]:
        settings = dict.fromkeys(spell(item.job.setting) for item in self.plan)
        return {setting: number for number, setting in enumerate(settings)}

    def do(self, index: int, context: RunContext) -> None:
        setting = self.setting_numbers[spell(self.plan[index].job.setting)]
        execute(self.plan[index], self.sweep, setting, self.attempt, context, self.resuming)

    def size(self, index: int) -> float:
        config = self.plan[index].job.config
        return config.epochs * (config.layers or 1) * (config.hidden or 1)

    def is_over(self, index: int) -> bool:
        run = self.plan[index].run
        return run.status() in ("finished", "failed") and run.result().attempt == self.attempt

    def settle(self, index: int, context: RunContext, killed: bool) -> None:
        run = self.plan[index].run
        if run.status() == "running":
            # A dying process may lose its connection a moment before its lock.
            with contextlib.suppress(InputError, OSError), run.claim(wait=5):
                pass
        if run.status() == "interrupted":
            result = run.result()
            if killed:
                result.status = "failed"
                result.error = "Its worker was killed, perhaps for want of memory."
            with contextlib.suppress(OSError):
                run.write_result(result)
            context.reporter.run_ended(result)
        context.tracker.catch_up(run)

    def announce(self, index: int, reporter: Reporter) -> None:
        reporter.run_ended(self.plan[index].run.result())


def start(jobs: list[Job], command: str, launcher: Launcher, reporter: Reporter) -> Results:
    assembler, budget = Assembler(), Budget()
    budget.require_workers(min(launcher.workers, len(jobs)))
    with launcher.standing_by(len(jobs)):
        checked = check_jobs(jobs, assembler, reporter)
        budget.require_side_by_side([item.need for item in checked], launcher.workers)
        folder, plan = lay_out([(item.job, item.fingerprint) for item in checked])
        output_dir = Path(jobs[0].config.output_dir)
        try:
            (output_dir / "runs").mkdir(parents=True, exist_ok=True)
            if isinstance(folder, SweepFolder):
                folder.write_plan(plan, command, assembler.code)
        except OSError as error:
            raise cannot_write(output_dir, error) from error
        context = RunContext(assembler, Tracker(output_dir, reporter.warn), reporter)
        return _work_through(folder, Runs(plan, folder.path.name), list(range(len(plan))), launcher, context)


def cannot_write(output_dir: Path, error: OSError) -> InputError:
    return InputError(f"Cannot write to {output_dir} ({error.strerror}). Give another output_dir=FOLDER.")


def lay_out(jobs: list[tuple[Job, str]]) -> tuple[RunFolder | SweepFolder, list[Planned]]:
    """Names each job's folder and, for several jobs, the sweep's. Each job comes with the fingerprint of its data."""
    config, stamp, count = jobs[0][0].config, new_stamp(), len(jobs)
    output_dir = Path(config.output_dir)
    numbers = [f"{number:0{len(str(count))}}-" for number in range(1, count + 1)] if count > 1 else [""]
    plan = [
        Planned(job, RunFolder(output_dir / "runs" / f"{stamp}-{number}{slug(job.name)}"), fingerprint)
        for number, (job, fingerprint) in zip(numbers, jobs, strict=True)
    ]
    about = config.experiment or "-".join(dict.fromkeys(item.job.config.dataset.choice for item in plan))
    sweep = SweepFolder(output_dir / "sweeps" / f"{stamp}-{slug(about)}")
    return sweep if count > 1 else plan[0].run, with_sources(plan)


def resume(folder: RunFolder | SweepFolder, trust: bool, launcher: Launcher, reporter: Reporter) -> Results:
    """Finished runs are kept, damaged ones are redone, and the rest go on from their last checkpoint."""
    if isinstance(folder, SweepFolder):
        stored_code, plan, name = folder.record().code, following_moves(folder.plan()), folder.path.name
    else:
        record = folder.job_record()
        stored_code = record.code
        plan, name = [Planned(folder.job(), folder, record.data_fingerprint)], record.sweep
    statuses = [item.run.status(thorough=True) for item in plan]
    if "running" in statuses:
        raise InputError(f"{folder.path} is being run by another process. Wait for it, or stop it first.")
    left = [index for index, status in enumerate(statuses) if status != "finished"]
    code = UserCode.stored(folder.path, stored_code, [plan[index].job.config for index in left], trust)
    budget, assembler = Budget(), Assembler(code=code)
    for index in left:
        plan[index] = _on_the_same_data(plan[index], assembler)
    require_room_for_workers([plan[index].job for index in left], assembler, budget, launcher.workers)
    if len(left) < len(plan):
        reporter.note(f"{len(plan) - len(left)} of {len(plan)} finished before; {len(left)} to go.")
    context = RunContext(assembler, Tracker(folder.output_dir, reporter.warn), reporter)
    for item, status in zip(plan, statuses, strict=True):
        if status == "finished":
            context.tracker.catch_up(item.run)
    return _work_through(folder, Runs(plan, name, resuming=True), left, launcher, context)


def require_room_for_workers(jobs: list[Job], assembler: Assembler, budget: Budget, workers: int) -> None:
    """For stored jobs, which may have been planned for fewer workers or on another machine."""
    if min(workers, len(jobs)) < 2:
        return
    # The run that a job starts from may not be there yet, and does not change its size.
    alone = [Job(job.config.with_values({"init_from": None, "freeze": False})) for job in jobs]
    budget.require_side_by_side([item.need for item in check_jobs(alone, assembler, Reporter())], workers)


def _on_the_same_data(item: Planned, assembler: Assembler) -> Planned:
    fingerprint = assembler.record(item.job.config).fingerprint
    if not item.fingerprint:
        (item.run.path / "checkpoint.pt").unlink(missing_ok=True)  # It may be from other data.
    elif fingerprint != item.fingerprint:
        raise InputError(f"The data has changed since `{item.job.name}` began. Restore it, or start a new run.")
    return replace(item, fingerprint=fingerprint)


def _work_through(
    folder: RunFolder | SweepFolder, runs: Runs, left: list[int], launcher: Launcher, context: RunContext
) -> Results:
    context.reporter.sweep_started(len(left))
    interrupted = False
    try:
        with explaining_full_disk(folder.path), interrupts_first():
            for wave in waves(runs.plan, left):
                launcher.run(runs, wave, context)
            raise_if_interrupted()
    except KeyboardInterrupt:
        interrupted = True
        forget_interrupts()  # It has had its effect, and the report is still to be written.
    summary = Summary([(item.job, item.run) for item in runs.plan])
    if isinstance(folder, SweepFolder):
        try:
            write_report(summary, folder.path, folder.command())
        except OSError as error:
            context.reporter.warn(f"Could not write the report ({error.strerror}). Run `gnnrun report` later.")
    return Results(folder.path, summary, interrupted)
