"""The checks that a search must pass before it gets a folder."""

from dataclasses import replace

from gnnrun.errors import InputError, counted
from gnnrun.runs.assembly import Assembler
from gnnrun.runs.fingerprints import fingerprint_in
from gnnrun.runs.memory import Budget
from gnnrun.runs.reporter import Reporter
from gnnrun.store.job import MOST_JOBS, Job
from gnnrun.store.questions import question
from gnnrun.store.records import SearchRecord, Space, StoredJob
from gnnrun.store.spelling import IN_SWEEP, spell
from gnnrun.store.trials.cells import Cell, make_cells
from gnnrun.sweeps.checks import check_jobs, each_fold
from gnnrun.sweeps.search.request import SearchRequest
from gnnrun.tracking.filing import file_jobs

FOLD = "split.fold"


def checked_record(request: SearchRequest, assembler: Assembler, workers: int, reporter: Reporter) -> SearchRecord:
    """Tries out the ends of the space, and returns what search.json is to hold."""
    filed = [replace(base, command=request.command) for base in file_jobs(request.bases, reporter.warn)]
    request = replace(request, bases=filed)
    for note in request.notes:
        reporter.note(note)
    cells = make_cells(request.bases, request.space, request.each)
    for cell in cells:
        _require_fair_trials(cell, request.trials)
    _require_within_limit(request, len(cells))
    budget = Budget()
    needs = [item.need for item in check_jobs(extreme_jobs(request.bases, request.space), assembler, reporter)]
    assembler.ready = None  # No trial will take the experiment that the checks kept.

    # The validation part of one fold holds test items of another, so each fold needs a search of its own.
    bases = []
    fingerprints = []
    has_other_folds = False
    for base in request.bases:
        experiment = assembler.assemble(base.config)
        has_other_folds |= experiment.num_folds > 1
        for single in each_fold(base, experiment.num_folds):
            bases.append(single)
            fingerprints.append(fingerprint_in(experiment))
    each = request.each
    if FOLD not in each and any(FOLD in base.swept for base in bases):
        each = (*each, FOLD)

    num_cells = len(make_cells(bases, request.space, each))
    _require_within_limit(request, num_cells)
    at_once = min(workers, num_cells * max(request.trials, request.reruns))
    budget.require_side_by_side(needs * at_once, at_once)  # Every worker may be given the largest setting.
    return SearchRecord(
        bases=[StoredJob(**vars(base)) for base in bases],
        space=request.space,
        trials=request.trials,
        reruns=request.reruns,
        command=request.command,
        fingerprints=fingerprints,
        each=each,
        leaves_out_folds=has_other_folds and FOLD not in each,
    )


def extreme_jobs(bases: list[Job], space: Space) -> list[Job]:
    """Jobs that try each choice and each end of each interval, one key at a time."""
    highest = {key: axis.extremes[-1] for key, axis in space.items()}
    points = [highest]
    for key, axis in space.items():
        for value in axis.extremes[:-1]:
            points.append(highest | {key: value})
    jobs = []
    for base in bases:
        for point in points:
            jobs.append(replace(base.with_values(point), swept={}, typed=(*base.typed, *space)))
    return jobs


def _require_fair_trials(cell: Cell, trials: int) -> None:
    questions = {spell(question(job.config)) for job in extreme_jobs(cell.bases, cell.space)}
    if len(questions) > 1:
        raise InputError(
            "This search changes the data or what is predicted, so the easiest problem would win. Give those dataset. "
            "and task. options one value each, or name them in each=."
        )
    for group, names in cell.files.items():
        if trials < len(names):
            raise InputError(f"trials={trials} would leave a {group} without a trial. Give at least {len(names)}.")
    for base in cell.bases:
        if str(base.config.init_from).startswith(IN_SWEEP):
            raise InputError(
                f"A trial cannot start from {base.config.init_from}, which a search does not train. Train that "
                "variant first, and give init_from=RUN."
            )


def _require_within_limit(request: SearchRequest, num_cells: int) -> None:
    for key, count in (("trials", request.trials), ("reruns", request.reruns)):
        if num_cells * count > MOST_JOBS:
            raise InputError(
                f"{key}={count} for each of {counted(num_cells, 'cell')} is more than {MOST_JOBS:,} in all, which is "
                "the limit. Ask for fewer."
            )
