"""A search from its checks to its winner. The trials themselves are in `tuning`."""

import contextlib
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import optuna
import pandas as pd
import yaml
from optuna.trial import TrialState

from gnnrun.errors import InputError, TrainingError
from gnnrun.runs.assembly import Assembler
from gnnrun.runs.context import RunContext
from gnnrun.runs.memory import Budget
from gnnrun.runs.reporter import Reporter
from gnnrun.store.config import Config
from gnnrun.store.files import write_bytes, write_csv
from gnnrun.store.folders import SearchFolder, SweepFolder, new_stamp, slug
from gnnrun.store.job import Job
from gnnrun.store.questions import question
from gnnrun.store.records import BaseJob, SearchRecord, Space
from gnnrun.store.spelling import GROUPS, spell
from gnnrun.store.user_code.code import UserCode
from gnnrun.sweeps.checks import check_jobs
from gnnrun.sweeps.launchers.launcher import Launcher
from gnnrun.sweeps.sweep import Results, cannot_write, lay_out, require_room_for_workers, resume
from gnnrun.sweeps.trials import Search
from gnnrun.system.failures import explaining_full_disk
from gnnrun.system.interrupts import interrupts_first, raise_if_interrupted
from gnnrun.tracking.mirror import Tracker

NOT_IN_A_RECIPE = ("device", "data_dir", "output_dir", "config_dirs", "experiment", "variant", "seed", "split_seed")


def begin_search(
    bases: list[Job], space: Space, trials: int, reruns: int, command: str, workers: int, reporter: Reporter
) -> tuple[Search, Assembler]:
    """Checks the space before anything is written."""
    jobs = _corners(bases, space)
    if any(job.config.fold == "all" for job in jobs):
        raise InputError(
            "A search needs one split: with all folds, each one's test part would help to choose. Add split.fold=0."
        )
    if len({spell(question(job.config)) for job in jobs}) > 1:
        raise InputError(
            "This search changes the data or what is predicted, so the easiest problem would win. Give those dataset. "
            "and task. options one value each."
        )
    budget, assembler = Budget(), Assembler()
    needs = [item.need for item in check_jobs(jobs, assembler, reporter)]
    at_once = min(workers, max(trials, reruns))
    budget.require_side_by_side(needs * at_once, at_once)  # Every worker may be given the largest setting.
    assembler.ready = None
    output_dir = Path(bases[0].config.output_dir)
    folder = SearchFolder(output_dir / "searches" / f"{new_stamp()}-{slug(bases[0].config.dataset.choice)}")
    fingerprints = [assembler.record(base.config).fingerprint for base in bases]
    search = Search(folder, bases, space, trials, reruns, command, fingerprints)
    record = SearchRecord(
        bases=[BaseJob(config=base.config, swept=base.swept, typed=base.typed) for base in bases],
        space=space,
        trials=trials,
        reruns=reruns,
        command=command,
        fingerprints=fingerprints,
    )
    try:
        folder.path.mkdir(parents=True)
        record.code = assembler.code.save(folder.path, [job.config for job in jobs])
        folder.write_record(record)
    except OSError as error:
        shutil.rmtree(folder.path, ignore_errors=True)
        raise cannot_write(output_dir, error) from error
    return search, assembler


def reopen_search(folder: SearchFolder, trust: bool, workers: int) -> tuple[Search, Assembler]:
    record = folder.record()
    bases = [Job(base.config, base.swept) for base in record.bases]
    search = Search(folder, bases, record.space, record.trials, record.reruns, record.command, record.fingerprints)
    if folder.winner() is not None:
        return search, Assembler()
    # The space can name classes too.
    corners = _corners(bases, search.space)
    code = UserCode.stored(folder.path, record.code, [job.config for job in bases + corners], trust)
    budget, assembler = Budget(), Assembler(code=code)
    if [assembler.record(base.config).fingerprint for base in bases] != search.fingerprints:
        raise InputError("The data has changed since this search began. Restore it, or start a new search.")
    at_once = min(workers, search.trials)
    require_room_for_workers(corners * at_once, assembler, budget, at_once)
    return search, assembler


def finish_search(search: Search, assembler: Assembler, trust: bool, launcher: Launcher, reporter: Reporter) -> Results:
    """Runs the trials that are left, then the winner on fresh seeds."""
    context = RunContext(assembler, Tracker(search.folder.output_dir, reporter.warn), reporter)
    with explaining_full_disk(search.folder.path), interrupts_first(), search.folder.claim():
        sweep = search.folder.winner()
        if sweep is None:
            _run_trials(search, launcher, context)
            sweep = _plan_winner(search, context)
    assembler.last = None  # The sweep reads its own.
    return resume(sweep, trust, launcher, reporter)


def _corners(bases: list[Job], space: Space) -> list[Job]:
    """Each choice and each end of each range, one key at a time."""
    ends = {key: axis.extremes for key, axis in space.items()}
    first = {key: values[-1] for key, values in ends.items()}
    corners = [first] + [first | {key: value} for key, values in ends.items() for value in values[:-1]]
    return [
        replace(base, config=base.config.with_values(values), swept={}, typed=(*base.typed, *space))
        for base in bases
        for values in corners
    ]


def _run_trials(search: Search, launcher: Launcher, context: RunContext) -> None:
    left = sorted(set(range(search.trials)) - set(search.ended()))
    dropped = search.study().get_trials(states=[TrialState.RUNNING])
    for index in {trial.user_attrs.get("piece", 0) for trial in dropped}:
        search.settle(index, context, killed=False)
    context.reporter.sweep_started(len(left), "trial")
    try:
        launcher.run(search, left, context)
    except BaseException:
        with contextlib.suppress(OSError):  # Must not hide why the search stopped.
            _write_trials(replace(search))  # A new object reads the journal anew: this one was stopped anywhere.
        raise
    _write_trials(search)
    raise_if_interrupted()


def _plan_winner(search: Search, context: RunContext) -> SweepFolder:
    """The search names the sweep before it is written, so that a stop between the two leaves no stray sweep."""
    jobs = _winner(search, context.reporter)
    named, plan = lay_out([(job, context.assembler.record(job.config).fingerprint) for job in jobs])
    search.folder.write_winner(named.path)
    sweep = SweepFolder(named.path)
    sweep.write_plan(plan, search.command, context.assembler.code)
    return sweep


def _write_trials(search: Search) -> None:
    rows = [
        {
            "trial": index + 1,
            "state": trial.state.name.lower(),
            **trial.params,
            "score": trial.user_attrs.get("score"),
            "error": trial.user_attrs.get("error", ""),
        }
        for index, trial in sorted(search.ended().items())
    ]
    write_csv(search.folder.path / "trials.csv", pd.DataFrame(rows))


def _winner(search: Search, reporter: Reporter) -> list[Job]:
    """The reruns keep the search's split: under another, what was validated on could be tested on."""
    ended = search.ended()
    complete = [
        trial for _, trial in sorted(ended.items()) if trial.value is not None and trial.state == TrialState.COMPLETE
    ]
    if len(ended) < search.trials:
        raise TrainingError(
            f"{search.trials - len(ended)} trials did not end. Go on with: gnnrun resume {search.folder.path}"
        )
    if not complete:
        raise TrainingError(f"No trial succeeded. Their errors are in {search.folder.path / 'trials.csv'}.")
    best = max(complete, key=lambda trial: trial.value or 0)
    job = search.job(optuna.trial.FixedTrial(best.params))
    seed = job.config.seed
    split_seed = seed if job.config.split_seed is None else job.config.split_seed
    config = job.config.with_values({"output_dir": str(search.folder.output_dir), "split_seed": split_seed})
    seeds = [(seed + step) % 2**32 for step in range(1, search.reruns + 1)]
    _write_recipe(search.folder.path / "experiment" / "best.yaml", config, seeds)
    reporter.note(
        f"Best of {len(ended)} trials, with {best.user_attrs['metric']} {best.user_attrs['score']:.4f}: "
        f"{spell(job.swept)}"
    )
    return [Job(config.with_values({"seed": fresh}), job.swept | {"seed": str(fresh)}) for fresh in seeds]


def _write_recipe(path: Path, config: Config, seeds: list[int]) -> None:
    content: dict[str, Any] = {"defaults": [{f"override /{group}": config.section(group).choice} for group in GROUPS]}
    for key, value in config.to_plain().items():
        if key not in NOT_IN_A_RECIPE:
            content[key] = (
                {name: item for name, item in value.items() if not name.startswith("_")} if key in GROUPS else value
            )
    content |= {
        "split_seed": config.split_seed,
        "hydra": {"sweeper": {"params": {"seed": ",".join(map(str, seeds))}}},
    }
    text = yaml.safe_dump(content, sort_keys=False, allow_unicode=True).replace("${", r"\${")
    path.parent.mkdir(exist_ok=True)
    write_bytes(path, f"# @package _global_\n# The winner of a search, chosen on validation.\n{text}".encode())
