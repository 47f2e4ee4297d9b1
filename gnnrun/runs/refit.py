"""`refit=true`: once a run has its scores, it trains a new model on all labels, and saves that one.

The second fit is the same task, given a split that holds nothing out. So whatever a task fits on its training part is
fitted on all the data, and no task has a refit of its own.
"""

import gc
from dataclasses import replace

import torch

from gnnrun.errors import InputError, listing
from gnnrun.graphs.preprocessors.kinds import PreprocessorState
from gnnrun.graphs.preprocessors.network_state import NetworkState
from gnnrun.processes.team import Team
from gnnrun.runs.assembly import Assembler
from gnnrun.runs.checkpoints import REFIT_PROGRESS, Checkpoints, restore
from gnnrun.runs.context import RunContext
from gnnrun.runs.experiment import Experiment
from gnnrun.runs.preprocessing import FIRST_FIT
from gnnrun.runs.saving import save_model
from gnnrun.runs.team.member import shared_with
from gnnrun.store.config import Config
from gnnrun.store.folders import RunFolder
from gnnrun.store.result import Refit, Result
from gnnrun.system.interrupts import raise_if_interrupted
from gnnrun.tasks.objectives.changes import Changes, ChangeState
from gnnrun.tasks.objectives.classification import Classification, ClassState
from gnnrun.tasks.predictors.state import PredictorState
from gnnrun.training.refitting import Refitting


def check_refit(experiment: Experiment, assembler: Assembler) -> Experiment:
    """Refuses now what would stop the second fit later. The experiment that it returns needs the memory of either."""
    if not experiment.refits:
        return experiment
    try:
        second = _assemble(experiment.config, experiment.task.predictor.preprocessor.state, assembler)
    except InputError as error:
        raise InputError(*(f"refit=true, on all labels: {problem}" for problem in error.args)) from error
    return replace(experiment, need=max(experiment.need, second.need, key=lambda need: need.size))


def refit(first_fit: PredictorState, result: Result, run: RunFolder, context: RunContext, team: Team) -> None:
    """Trains and saves the model, and adds that to the first fit's `result`.

    The caller must have let go of the first fit's experiment, so that the two are never in memory together.
    """
    context.assembler.forget_graph()
    gc.collect()  # Graphs and their cached operators refer to each other.
    torch.cuda.empty_cache()
    epochs = int(result.metrics["best_epoch"])
    context.reporter.refit_started(result.name, epochs)

    experiment, fit = _get_ready(result.config, first_fit, epochs, context.assembler, team)
    if not restore(fit, run, REFIT_PROGRESS):
        context.reporter.note(f"The checkpoint of the refit of {result.name} is damaged, so the refit starts again.")
        del experiment, fit  # Part of the checkpoint may have been loaded.
        experiment, fit = _get_ready(result.config, first_fit, epochs, context.assembler, team)
    _report_differences(first_fit, experiment, result, context)

    with Checkpoints(fit, run, REFIT_PROGRESS) as checkpoints:
        for row in fit.epochs():
            raise_if_interrupted()
            context.reporter.epoch(result.name, row)
            if checkpoints.is_due():
                checkpoints.save()
    with torch.no_grad():
        experiment.task.after_training(experiment.encoder)
    _keep_decision(first_fit, experiment)
    _keep_interval(first_fit, experiment)
    _keep_buffers(run, experiment)
    save_model(experiment, run)
    result.refit = Refit(epochs=epochs, items=len(experiment.task.parts.train), seconds=fit.seconds)


def _keep_buffers(run: RunFolder, experiment: Experiment) -> None:
    for name in experiment.task.kept_in_a_refit:
        experiment.task.get_buffer(name).copy_(run.load(FIRST_FIT.weights)[f"task.{name}"])


def _assemble(config: Config, first_fit: PreprocessorState, assembler: Assembler) -> Experiment:
    experiment = assembler.assemble(config, on_all_labels=True, first_fit=first_fit)
    split = experiment.task.split
    if split is None or split.parts.holds_out:
        raise InputError(
            f"task={config.task.choice} holds items out by itself. Divide them with inputs.split, or leave refit out."
        )
    return experiment


def _get_ready(
    config: Config, first_fit: PredictorState, epochs: int, assembler: Assembler, team: Team
) -> tuple[Experiment, Refitting]:
    experiment = _assemble(config, first_fit.preprocessor, assembler)
    experiment.use_threads()
    experiment.before_training()
    experiment = shared_with(team, experiment, assembler, first_fit.preprocessor)
    return experiment, Refitting(experiment.trainer, experiment.task, experiment.encoder, epochs, team)


def _keep_decision(first_fit: PredictorState, experiment: Experiment) -> None:
    """The positive class, its calibration and its threshold.

    Fitted again on labels that the model has learned, they would be far too sure.
    """
    first = first_fit.objective
    objective = experiment.task.predictor.objective
    if not isinstance(first, ClassState) or not isinstance(objective, Classification):
        return
    if first.positive is not None and objective.width == 2:
        positive = objective.classes.index(first.classes[first.positive])
        objective.state = replace(objective.state, positive=positive, decision=first.decision)


def _keep_interval(first_fit: PredictorState, experiment: Experiment) -> None:
    """Set again on readings that the model has learned, a forecast's interval would be too narrow."""
    first = first_fit.objective
    objective = experiment.task.predictor.objective
    if isinstance(first, ChangeState) and isinstance(objective, Changes):
        objective.state = replace(objective.state, interval=first.interval)


def _report_differences(first_fit: PredictorState, experiment: Experiment, result: Result, context: RunContext) -> None:
    """Where the saved model is not the one that was scored, in more than its weights."""
    for note in _new_classes(first_fit, experiment) + _kept_interval(first_fit):
        result.notes = [*result.notes, note]
        context.reporter.note(note)
    for warning in _new_copies(first_fit, experiment):
        result.warnings = [*result.warnings, warning]
        context.reporter.warn(warning)


def _new_classes(first_fit: PredictorState, experiment: Experiment) -> list[str]:
    objective = experiment.task.predictor.objective
    if not isinstance(objective, Classification) or not isinstance(first_fit.objective, ClassState):
        return []
    new = [name for name in objective.classes if name not in first_fit.objective.classes]
    if not new:
        return []
    note = f"The saved model also predicts {listing(map(repr, new), 6)}, which the first fit never met in training."
    if first_fit.objective.decision is not None:
        note += " With more than two classes it has no threshold or calibration, and predicts the likeliest."
    return [note]


def _kept_interval(first_fit: PredictorState) -> list[str]:
    if not isinstance(first_fit.objective, ChangeState) or first_fit.objective.interval is None:
        return []
    return ["The refit has no validation part, so it keeps the first fit's interval. Its own coverage is not measured."]


def _new_copies(first_fit: PredictorState, experiment: Experiment) -> list[str]:
    earlier = _left_out(first_fit.preprocessor)
    new = [name for name in _left_out(experiment.task.predictor.preprocessor.state) if name not in earlier]
    if not new:
        return []
    return [
        f"The refit found and left out a copy of the label that the first fit read: {listing(new, 6)}. The scores are "
        "too good for the saved model. Leave it out of the data's features, and run again."
    ]


def _left_out(state: PreprocessorState) -> list[str]:
    if isinstance(state, NetworkState) and state.links.drops_weights:
        return [*state.label_copies, "the edges' weight"]
    return list(state.label_copies)
