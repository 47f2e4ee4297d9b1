"""Adding to a sweep's plan the jobs that it lacks. They are then trained as any stopped sweep is resumed."""

import contextlib
from pathlib import Path
from typing import Any, NamedTuple

from gnnrun.errors import InputError, counted
from gnnrun.runs.assembly import Assembler
from gnnrun.runs.memory import Budget
from gnnrun.runs.reporter import Reporter
from gnnrun.store.config import Config
from gnnrun.store.finding import sweep_of
from gnnrun.store.folders import NAME, Planned, RunFolder, SweepFolder
from gnnrun.store.records import Code, SweepRecord
from gnnrun.store.user_code.code import UserCode
from gnnrun.sweeps.extending.new_jobs import NewJobs
from gnnrun.sweeps.extending.request import Extension
from gnnrun.sweeps.layout import cannot_write, lay_out_more, new_sweep
from gnnrun.sweeps.resuming import read_plan, require_not_running


class Extended(NamedTuple):
    folder: RunFolder | SweepFolder
    """It is still a run only if it is alone, and nothing was missing."""
    trust: bool
    """Whether its jobs may load the user's own classes."""


class _NoCode(UserCode):
    def load(self, module: str, attribute: str, config_dirs: list[str]) -> Any:
        raise InputError(
            f"{module}.{attribute} is code from outside gnnrun, and the sweep says where it is looked for. If you "
            "trust it, add --trust."
        )


def extend(folder: RunFolder | SweepFolder, request: Extension, workers: int, reporter: Reporter) -> Extended:
    """Nothing is written until every new job has passed its checks, and no run's folder is touched.

    A run stands for its own setting. What is added goes into its sweep, which is made if it has none.
    """
    output_dir = _output_dir_of(folder)
    with contextlib.ExitStack() as claims:
        try:
            claims.enter_context(folder.claim())
            sweep = folder if isinstance(folder, SweepFolder) else sweep_of(folder)
            if sweep not in (None, folder):
                claims.enter_context(sweep.claim())
        except OSError as error:
            raise cannot_write(output_dir, error) from error
        holder = sweep or folder
        plan, _, stored_code = read_plan(holder)
        require_not_running(holder, [planned.run.status() for planned in plan if planned.run != folder])

        configs = [planned.job.config for planned in plan]
        code = UserCode.stored(holder.path, stored_code, configs, request.trust)
        trust = request.trust or not _reads_stored_config_files(configs, request)
        assembler = Assembler(code=code if trust else _NoCode(), trains_here=workers > 0)
        record = _record_of_lone_run(plan[0], stored_code) if sweep is None else sweep.record()
        new_jobs = NewJobs(plan, output_dir, request, assembler, reporter)
        only = folder if isinstance(folder, RunFolder) else None
        old, new = new_jobs.find(only, record.trial_seeds)
        if not new:
            reporter.note("There is no job to add: all of these are there already.")
            return Extended(holder, request.trust)

        Budget().require_side_by_side([item.need for item in new], workers)
        jobs = [(item.job, item.fingerprint) for item in new]
        whole = lay_out_more(old, jobs, is_new_sweep=sweep is None)
        sweep = sweep or new_sweep(whole)
        try:
            _write(sweep, record, whole, request.command, code)
        except OSError as error:
            raise cannot_write(output_dir, error) from error
    if stored_code is not None and stored_code.modules:
        reporter.note("New jobs use the sweep's copy of your code. To try an edit, start a new sweep.")
    reporter.note(f"Added {counted(len(jobs), 'job')} to the sweep {sweep.path.name}.")
    return Extended(sweep, trust)


def _output_dir_of(folder: RunFolder | SweepFolder) -> Path:
    is_run = isinstance(folder, RunFolder)
    if folder.output_dir is None or folder.path.parent.name != ("runs" if is_run else "sweeps"):
        raise InputError(f"{folder.path} is outside its outputs folder, where new runs would go. Move it back.")
    if is_run and not NAME.fullmatch(folder.path.name):
        raise InputError(f"A sweep cannot hold a run called {folder.path.name}. Use letters, digits and _ . - alone.")
    return folder.output_dir


def _reads_stored_config_files(configs: list[Config], request: Extension) -> bool:
    distinct = {(config.config_file, *config.config_dirs): config for config in configs}
    return any(map(request.files.names_any_of_its_own, distinct.values()))


def _record_of_lone_run(run: Planned, code: Code | None) -> SweepRecord:
    return SweepRecord(command=run.job.command, jobs=[run.stored()], code=code)


def _write(sweep: SweepFolder, record: SweepRecord, plan: list[Planned], command: str, code: UserCode) -> None:
    """The plan is replaced in one step, after the code that it names has been copied."""
    sweep.path.mkdir(parents=True, exist_ok=True)
    copied = code.save(sweep.path, [planned.job.config for planned in plan])
    if copied is not None and record.code is not None:
        copied.installed |= record.code.installed  # Later runs are compared with what the first ones had.
    jobs = [planned.stored() for planned in plan]
    extensions = (*record.extensions, command)
    sweep.write_record(record.model_copy(update={"jobs": jobs, "code": copied, "extensions": extensions}))
