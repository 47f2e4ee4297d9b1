"""One run, from its config to its saved results: assemble, restore, train, evaluate, save, probe, refit.

Everything goes to the run's folder first, and MLflow follows the folder.
"""

import functools
from typing import NamedTuple

import torch

from gnnrun.errors import InputError
from gnnrun.probes.depth.layers import Layer
from gnnrun.probes.mad import MadCurve
from gnnrun.processes.team import Team
from gnnrun.runs.checkpoints import Checkpoints, discard_refit_checkpoint, restore
from gnnrun.runs.context import RunContext
from gnnrun.runs.experiment import Experiment
from gnnrun.runs.fingerprints import fingerprint_in, what_changed
from gnnrun.runs.life_cycle import new_result, supervise
from gnnrun.runs.preprocessing import FIRST_FIT, SAVED_MODEL
from gnnrun.runs.probing.by_name import run_probe
from gnnrun.runs.probing.measurements import measure_trained, measure_untrained
from gnnrun.runs.references import References
from gnnrun.runs.refit import refit
from gnnrun.runs.saving import record_setup, save_model, save_outputs
from gnnrun.runs.team.leading import team_for
from gnnrun.runs.team.member import shared_with
from gnnrun.store.files import finite
from gnnrun.store.folders import Planned, RunFolder
from gnnrun.store.integrity import seal
from gnnrun.store.result import Result
from gnnrun.system.interrupts import raise_if_interrupted
from gnnrun.system.phases import phase
from gnnrun.tasks.objectives.metrics import Metrics
from gnnrun.tasks.predictors.state import PredictorState
from gnnrun.tasks.task import OffersTop
from gnnrun.tracking.feeding.feed import draw_beside
from gnnrun.training.loop import Training


class Ready(NamedTuple):
    """An experiment whose next epoch can start."""

    experiment: Experiment
    training: Training
    untrained_layers: list[Layer] | None


class Scored(NamedTuple):
    """All that outlives the first fit."""

    result: Result
    to_refit: PredictorState | None
    """What it fitted, if a refit is to follow."""


def execute(
    planned: Planned, sweep: str, setting: int, attempt: int, context: RunContext, *, resuming: bool, draws: bool
) -> None:
    """Starts or continues a run. A failure is recorded; an interruption is recorded and raised.

    `sweep`, `setting` and `attempt` are the fields of a `Result`. Unless it `draws`, its plots are left to
    `gnnrun report`.
    """
    started = new_result(planned, sweep, setting, attempt)
    supervise(functools.partial(_pipeline, draws=draws), planned.run, started, context, resuming)


def _pipeline(run: RunFolder, result: Result, context: RunContext, draws: bool) -> Result:
    with team_for(result.config) as team:
        finished, to_refit = _fit_and_score(run, result, context, team)
        if to_refit is not None:
            refit(to_refit, finished, run, context, team)
    finished.code = context.assembler.code.save(run.path, [finished.config])  # Training may have imported more.
    finished.files = seal(run.path)
    has_old_plots = any(run.path.glob("*.png"))  # Those of a run that is trained again.
    if (draws or has_old_plots) and not draw_beside(run, finished, context.reporter.warn):
        draw_here(run, finished)
    return finished


def draw_here(run: RunFolder, result: Result) -> None:
    from gnnrun.reports.plots.run import draw_run  # matplotlib is slow to import, and many a worker draws nothing.

    draw_run(run, result)


def _fit_and_score(run: RunFolder, result: Result, context: RunContext, team: Team) -> Scored:
    experiment, training, untrained_layers = _restore(run, result, context, team)
    result.threads = torch.get_num_threads()
    refits = experiment.refits
    references = References(experiment, run, context.reporter)
    references.fit_unless_taken()
    _train(training, run, result.name, context, refits)
    scores = _evaluate(experiment, training)
    save_model(experiment, run, FIRST_FIT if refits else SAVED_MODEL)
    save_outputs(experiment, run)
    measured = measure_trained(experiment, untrained_layers, training, scores, run)
    compared = references.compare()

    finished = result.model_copy()  # If a later step fails, `result` is recorded, and it must have no metrics.
    finished.status = "finished"
    finished.metrics = finite(scores | compared.metrics | _progress_metrics(training) | measured.metrics)
    if compared.comparison is not None:
        finished.comparison = compared.comparison
    if measured.diagnosis is not None:
        finished.diagnosis = measured.diagnosis
    for name in experiment.config.probes:
        run_probe(name, experiment, run, finished)
    return Scored(finished, PredictorState.of(experiment.task.predictor, experiment.task.shape) if refits else None)


def _assemble(run: RunFolder, result: Result, context: RunContext) -> Experiment:
    experiment = context.assembler.take(result.config)
    fingerprint = fingerprint_in(experiment)
    if fingerprint != result.data_fingerprint:
        changed = what_changed(result.data_fingerprint, fingerprint, result.config)
        raise InputError(f"{changed} changed after the sweep began.")
    record_setup(experiment, result)
    if experiment.warnings:
        run.write_result(result)  # So that a run that is killed has them too.
    for warning in experiment.warnings:
        context.reporter.warn(warning)
    return experiment


def _restore(run: RunFolder, result: Result, context: RunContext, team: Team) -> Ready:
    """Goes on from the run's checkpoint, if it has a sound one."""
    ready = _get_ready(run, result, context, team)
    if restore(ready.training, run):
        return ready
    context.reporter.note(f"The checkpoint of {result.name} is damaged, so it starts again.")
    del ready  # Part of the checkpoint may have been loaded.
    return _get_ready(run, result, context, team)


@phase("getting ready")
def _get_ready(run: RunFolder, result: Result, context: RunContext, team: Team) -> Ready:
    """What needs the untrained weights is measured here, before a checkpoint replaces them."""
    experiment = _assemble(run, result, context)
    experiment.use_threads()
    untrained_layers = measure_untrained(experiment)
    experiment.before_training()
    experiment = shared_with(team, experiment, context.assembler)
    training = Training(experiment.trainer, experiment.task, experiment.encoder, team)
    return Ready(experiment, training, untrained_layers)


def _train(training: Training, run: RunFolder, name: str, context: RunContext, refits: bool) -> None:
    if not training.is_over:  # A refit that had begun followed another first fit than this one.
        discard_refit_checkpoint(run)
    with Checkpoints(training, run) as checkpoints:
        for epoch_metrics in training.epochs(MadCurve()):
            raise_if_interrupted()
            context.reporter.epoch(name, epoch_metrics)
            if checkpoints.is_due():
                checkpoints.save()
                context.tracker.sync(run)
        if refits:  # So that a stop during the refit costs no epoch of this fit.
            checkpoints.save()
            context.tracker.sync(run)


@phase("scoring")
@torch.no_grad()
def _evaluate(experiment: Experiment, training: Training) -> Metrics:
    task = experiment.task
    scores = training.scores()
    objective = task.predictor.objective
    decided = {} if objective is None else objective.decided_values()
    of_lists = task.top_quality(experiment.encoder) if isinstance(task, OffersTop) else {}
    return scores | task.baselines() | decided | of_lists


def _progress_metrics(training: Training) -> Metrics:
    return {
        "best_epoch": training.best_epoch,
        "epochs_run": len(training.history),
        "train_seconds": training.seconds,
        "parameters": sum(parameter.numel() for parameter in training.modules.parameters()),
    }
