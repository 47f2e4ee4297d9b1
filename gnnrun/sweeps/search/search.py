"""A search from its checks to its winner."""

import contextlib
import shutil
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from gnnrun.errors import InputError
from gnnrun.runs.assembly import Assembler
from gnnrun.runs.context import RunContext
from gnnrun.runs.memory import Budget
from gnnrun.runs.reporter import Reporter
from gnnrun.store.files import write_csv
from gnnrun.store.folders import SearchFolder, new_stamp, slug
from gnnrun.store.job import Job
from gnnrun.store.questions import question
from gnnrun.store.records import SearchRecord, Space, StoredJob
from gnnrun.store.spelling import spell
from gnnrun.store.user_code.code import UserCode
from gnnrun.sweeps.checks import check_jobs, require_room_for_workers
from gnnrun.sweeps.launchers.launcher import Launcher
from gnnrun.sweeps.layout import cannot_write
from gnnrun.sweeps.results import Results
from gnnrun.sweeps.resuming import resume
from gnnrun.sweeps.search.space import extreme_jobs
from gnnrun.sweeps.search.trials import Trials
from gnnrun.sweeps.search.winner import plan_winner
from gnnrun.system.failures import explaining_full_disk
from gnnrun.system.interrupts import interrupts_first, raise_if_interrupted
from gnnrun.tracking.mirror import Tracker


@dataclass(frozen=True)
class SearchRequest:
    """One search that the user asks for. All its trials compete, so they must be on one problem."""

    bases: list[Job]
    """A job for each combination of the config files that are searched over."""
    space: Space
    trials: int
    reruns: int
    command: str


@dataclass(frozen=True)
class Search:
    """A search that has been checked and has its folder, so that `finish_search` can run it."""

    trials: Trials
    assembler: Assembler
    trust: bool
    """Whether the winner's runs may load the user's own classes."""


def begin_search(request: SearchRequest, code: UserCode, workers: int, reporter: Reporter) -> Search:
    """Check the ends of the space, and only then make the search's folder."""
    extremes = extreme_jobs(request.bases, request.space)
    _require_one_problem(extremes)
    assembler = Assembler(code=code)
    budget = Budget()
    needs = [item.need for item in check_jobs(extremes, assembler, reporter)]
    at_once = min(workers, max(request.trials, request.reruns))
    budget.require_side_by_side(needs * at_once, at_once)  # Every worker may be given the largest setting.
    assembler.ready = None  # No trial will take the experiment that the checks kept.
    record = SearchRecord(
        bases=[StoredJob(**vars(base)) for base in request.bases],
        space=request.space,
        trials=request.trials,
        reruns=request.reruns,
        command=request.command,
        fingerprints=_fingerprints(request.bases, assembler),
    )
    folder = _create_folder(record, code, extremes)
    return Search(Trials(folder, record), assembler, trust=True)


def reopen_search(folder: SearchFolder, trust: bool, workers: int) -> Search:
    """Check that a search which an earlier command began can go on."""
    record = folder.record()
    trials = Trials(folder, record)
    if folder.winner() is not None:  # Only the winner's sweep is left, and resuming it has its own checks.
        return Search(trials, Assembler(), trust)
    extremes = extreme_jobs(trials.bases, record.space)
    configs = [job.config for job in trials.bases + extremes]  # The space can name classes too.
    assembler = Assembler(code=UserCode.stored(folder.path, record.code, configs, trust))
    budget = Budget()
    if _fingerprints(trials.bases, assembler) != record.fingerprints:
        raise InputError("The data has changed since this search began. Restore it, or start a new search.")
    at_once = min(workers, record.trials)
    require_room_for_workers(extremes * at_once, assembler, budget, at_once)
    return Search(trials, assembler, trust)


def finish_search(search: Search, launcher: Launcher, reporter: Reporter) -> Results:
    """Run the trials that are left, then the winner on fresh seeds."""
    folder = search.trials.folder
    context = RunContext(search.assembler, Tracker(folder.output_dir, reporter.warn), reporter)
    with explaining_full_disk(folder.path), interrupts_first(), folder.claim():
        sweep = folder.winner()
        if sweep is None:
            _run_trials(search.trials, launcher, context)
            sweep = plan_winner(search.trials, context)
    search.assembler.last = None  # Frees the data, which the sweep reads for itself.
    return resume(sweep, search.trust, launcher, reporter)


def _require_one_problem(jobs: list[Job]) -> None:
    if any(job.config.fold == "all" for job in jobs):
        raise InputError(
            "A search needs one split: with all folds, each one's test part would help to choose. Add split.fold=0."
        )
    questions = {spell(question(job.config)) for job in jobs}
    if len(questions) > 1:
        raise InputError(
            "This search changes the data or what is predicted, so the easiest problem would win. Give those dataset. "
            "and task. options one value each."
        )


def _fingerprints(bases: list[Job], assembler: Assembler) -> list[str]:
    return [assembler.record(base.config).fingerprint for base in bases]


def _create_folder(record: SearchRecord, code: UserCode, jobs: list[Job]) -> SearchFolder:
    """The folder keeps a copy of the user's code that `jobs` name."""
    config = record.bases[0].config
    output_dir = Path(config.output_dir)
    folder = SearchFolder(output_dir / "searches" / f"{new_stamp()}-{slug(config.dataset.choice)}")
    try:
        folder.path.mkdir(parents=True)
        record.code = code.save(folder.path, [job.config for job in jobs])
        folder.write_record(record)
    except OSError as error:
        shutil.rmtree(folder.path, ignore_errors=True)
        raise cannot_write(output_dir, error) from error
    return folder


def _run_trials(trials: Trials, launcher: Launcher, context: RunContext) -> None:
    trials.close_abandoned()
    ended = trials.ended()
    left = [index for index in range(trials.record.trials) if index not in ended]
    context.reporter.sweep_started(len(left), "trial")
    try:
        launcher.run(trials, left, context)
    except BaseException:
        with contextlib.suppress(OSError):  # Must not hide why the search stopped.
            # Optuna may have been stopped in the middle of an update, so the journal is read anew.
            _write_table(Trials(trials.folder, trials.record))
        raise
    _write_table(trials)
    raise_if_interrupted()


def _write_table(trials: Trials) -> None:
    rows = [
        {
            "trial": index + 1,
            "state": trial.state.name.lower(),
            **trial.params,
            "score": trial.user_attrs.get("score"),
            "error": trial.user_attrs.get("error", ""),
        }
        for index, trial in trials.ended().items()
    ]
    write_csv(trials.folder.path / "trials.csv", pd.DataFrame(rows))
