"""A search from its checks to its winners."""

import contextlib
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from gnnrun.errors import InputError, counted
from gnnrun.reports.search import SearchSummary
from gnnrun.runs.assembly import Assembler
from gnnrun.runs.context import RunContext
from gnnrun.runs.fingerprints import fingerprint_now, what_changed
from gnnrun.runs.memory import Budget
from gnnrun.runs.reporter import Reporter
from gnnrun.store.files import write_csv
from gnnrun.store.folders import SearchFolder, new_stamp, slug
from gnnrun.store.records import SearchRecord
from gnnrun.store.trials.log import TrialLog
from gnnrun.store.user_code.code import UserCode
from gnnrun.sweeps.checks import count_places_for_stored, require_room_for_workers
from gnnrun.sweeps.launchers.launcher import Launcher
from gnnrun.sweeps.layout import cannot_write
from gnnrun.sweeps.results import Results
from gnnrun.sweeps.resuming import resume
from gnnrun.sweeps.search.checking import checked_record, extreme_jobs
from gnnrun.sweeps.search.request import SearchRequest
from gnnrun.sweeps.search.trials import Trials
from gnnrun.sweeps.search.winner import plan_winners
from gnnrun.system.failures import explaining_full_disk
from gnnrun.system.interrupts import interrupts_first, raise_if_interrupted
from gnnrun.tracking.feeding.feed import Feed


@dataclass(frozen=True)
class Search:
    """A search that has been checked and has its folder, so that `finish_search` can run it."""

    log: TrialLog
    assembler: Assembler
    trust: bool
    """Whether the winners' runs may load the user's own classes."""


def begin_search(request: SearchRequest, code: UserCode, workers: int, reporter: Reporter) -> Search:
    """Check the ends of the space, and only then make the search's folder."""
    assembler = Assembler(code=code, trains_here=workers > 0)
    record = checked_record(request, assembler, workers, reporter)
    return Search(TrialLog(_create_folder(record, code), record), assembler, trust=True)


def reopen_search(folder: SearchFolder, trust: bool, workers: int) -> Search:
    """Check that a search which an earlier command began can go on."""
    record = folder.record()
    log = TrialLog(folder, record)
    if folder.winner() is not None:  # Only the winners' sweep is left, and resuming it has its own checks.
        return Search(log, Assembler(), trust)
    bases = [base.job for base in record.bases]
    extremes = extreme_jobs(bases, record.space)
    configs = [job.config for job in bases + extremes]  # The space can name classes too.
    assembler = Assembler(code=UserCode.stored(folder.path, record.code, configs, trust))
    budget = Budget()
    for base, earlier in zip(bases, record.fingerprints, strict=True):
        fingerprint = fingerprint_now(base.config, assembler)
        if fingerprint != earlier:
            changed = what_changed(earlier, fingerprint, base.config)
            raise InputError(f"{changed} has changed since this search began. Restore it, or start a new search.")
    at_once = min(workers, record.trials * len(log.cells))
    require_room_for_workers(extremes * at_once, assembler, budget, at_once)
    return Search(log, assembler, trust)


def finish_search(search: Search, launcher: Launcher, reporter: Reporter) -> Results:
    """Run the trials that are left, then the winners on fresh seeds."""
    folder = search.log.folder
    tracker = Feed(folder.output_dir, reporter.warn)
    mirroring: Any = _Mirroring(reporter, tracker, folder)
    context = RunContext(search.assembler, tracker, mirroring)
    with explaining_full_disk(folder.path), interrupts_first(), folder.claim():
        try:
            sweep = folder.winner()
            if sweep is None:
                _run_trials(Trials(search.log), launcher, context)
                sweep = plan_winners(Trials(search.log), context)
        finally:
            tracker.close_trials(folder)
    search.assembler.last = None  # Frees the data, which the sweep reads for itself.
    return resume(sweep, search.trust, launcher, reporter)


class _Mirroring:
    """A reporter that also sends ended trials to MLflow.

    Under every launcher the end of a trial is reported in the command's own process, so only that one feeds MLflow.
    """

    def __init__(self, reporter: Reporter, tracker: Feed, folder: SearchFolder) -> None:
        self._reporter = reporter
        self._tracker = tracker
        self._folder = folder

    def trial_ended(self, name: str, outcome: str) -> None:
        self._reporter.trial_ended(name, outcome)
        self._tracker.sync_trials(self._folder)

    def __getattr__(self, method: str) -> Any:
        return getattr(self._reporter, method)


def _create_folder(record: SearchRecord, code: UserCode) -> SearchFolder:
    """The folder keeps a copy of the user's code."""
    bases = [base.job for base in record.bases]
    output_dir = Path(bases[0].config.output_dir)
    datasets = "-".join(dict.fromkeys(base.config.dataset.choice for base in bases))
    folder = SearchFolder(output_dir / "searches" / f"{new_stamp()}-{slug(datasets)}")
    try:
        folder.path.mkdir(parents=True)
        record.code = code.save(folder.path, [job.config for job in extreme_jobs(bases, record.space)])
        folder.write_record(record)
    except OSError as error:
        shutil.rmtree(folder.path, ignore_errors=True)
        raise cannot_write(output_dir, error) from error
    return folder


def _run_trials(trials: Trials, launcher: Launcher, context: RunContext) -> None:
    log = trials.log
    table = log.folder.path / "trials.csv"
    trials.close_abandoned()
    left = trials.left()
    context.reporter.sweep_started(len(left), "trial")
    extremes = extreme_jobs([base.job for base in log.record.bases], log.record.space)
    launcher.limit_to(lambda: count_places_for_stored(extremes, context.assembler, repeats=len(left)))
    try:
        launcher.run(trials, left, context)
    except BaseException:
        with contextlib.suppress(OSError):  # Must not hide why the search stopped.
            # Optuna may have been stopped in the middle of an update, so the journal is read anew.
            write_csv(table, TrialLog(log.folder, log.record).table())
        raise
    write_csv(table, log.table())
    raise_if_interrupted()
    from gnnrun.reports.plots.search import draw_search  # matplotlib is slow to import.

    draw_search(SearchSummary(log.folder), log.folder.path)
    num_ended = len(log.all_ended())
    if num_ended < trials.budget * len(log.cells) and not trials.left():
        context.reporter.note(f"No setting is trained twice, so the search ends after {counted(num_ended, 'trial')}.")
