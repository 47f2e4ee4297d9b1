"""A sweep from its jobs to its report. A single run is a sweep of one job, without a folder of its own."""

import contextlib
from dataclasses import replace
from pathlib import Path

from gnnrun.reports.summary import Summary
from gnnrun.runs.assembly import Assembler
from gnnrun.runs.context import RunContext
from gnnrun.runs.memory import Budget
from gnnrun.runs.reporter import Reporter
from gnnrun.store.folders import RunFolder, SweepFolder
from gnnrun.store.job import Job
from gnnrun.store.records import JobRecord
from gnnrun.store.user_code.code import UserCode
from gnnrun.sweeps.chaining import waves
from gnnrun.sweeps.checks import changes_since, check_jobs, count_places
from gnnrun.sweeps.launchers.hooks import Hooks
from gnnrun.sweeps.launchers.launcher import Launcher
from gnnrun.sweeps.layout import cannot_write, lay_out
from gnnrun.sweeps.results import Results
from gnnrun.sweeps.runs import Runs
from gnnrun.system.failures import explaining_full_disk
from gnnrun.system.interrupts import forget_interrupts, interrupts_first, raise_if_interrupted
from gnnrun.tracking.feeding.feed import Feed
from gnnrun.tracking.filing import file_jobs


def start_sweep(
    jobs: list[Job],
    command: str,
    code: UserCode,
    launcher: Launcher,
    reporter: Reporter,
    hooks: Hooks | None = None,
    repeated: JobRecord | None = None,
) -> Results:
    """Check all the jobs, and only then run them.

    `command` is the line that the user typed, for the record. `repeated` is the run whose config they start from.
    """
    hooks = hooks or Hooks()
    output_dir = Path(jobs[0].config.output_dir)
    jobs = file_jobs([replace(job, command=command) for job in jobs], reporter.warn)
    assembler = Assembler(code=code, trains_here=launcher.workers > 0)
    budget = Budget()
    budget.require_workers(min(launcher.workers, len(jobs)))
    with launcher.standing_by(len(jobs)), contextlib.ExitStack() as claims:
        checked = check_jobs(jobs, assembler, reporter)
        for warning in changes_since(repeated, checked, code):
            reporter.warn(warning)
        budget.require_side_by_side([item.need for item in checked], launcher.workers)
        launcher.limit_to(lambda: count_places(checked))
        folder, plan = lay_out([(item.job, item.fingerprint) for item in checked])
        try:
            (output_dir / "runs").mkdir(parents=True, exist_ok=True)
            if isinstance(folder, SweepFolder):
                folder.write_plan(plan, command, code)
                claims.enter_context(folder.claim())
        except OSError as error:
            raise cannot_write(output_dir, error) from error
        context = RunContext(assembler, Feed(output_dir, reporter.warn), reporter)
        everything = list(range(len(plan)))
        with hooks.around_sweep(folder.path, plan, reporter):
            return work_through(folder, Runs(plan, folder.path.name, hooks=hooks), everything, launcher, context)


def work_through(
    folder: RunFolder | SweepFolder, runs: Runs, indices: list[int], launcher: Launcher, context: RunContext
) -> Results:
    """Do the runs at `indices`, and report on the whole plan, even after Ctrl-C."""
    context.reporter.sweep_started(len(indices))
    interrupted = False
    try:
        with explaining_full_disk(folder.path), interrupts_first():
            for wave in waves(runs.plan, indices):
                launcher.run(runs, wave, context)
            raise_if_interrupted()
    except KeyboardInterrupt:
        interrupted = True
        forget_interrupts()  # It has had its effect, and the report is still to be written.
    summary = Summary([(planned.job, planned.run) for planned in runs.plan])
    if isinstance(folder, SweepFolder):
        from gnnrun.reports.report import write_report  # matplotlib is slow to import.

        try:
            write_report(summary, folder.path, folder.command())
        except OSError as error:
            context.reporter.warn(f"Could not write the report ({error.strerror}). Run `gnnrun report` later.")
    return Results(folder.path, summary, interrupted)
