"""One run, from its first epoch to its saved results. The folder is written first, and MLflow follows it."""

import contextlib
import functools
import platform
import time
import traceback
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

import pandas as pd
import torch

from gnnrun.data.records import WITHOUT_REPEATS
from gnnrun.errors import InputError, TrainingError
from gnnrun.probes.mad import MadCurve
from gnnrun.reports.intervals import describe_split
from gnnrun.reports.plots.graphs import save_graph
from gnnrun.reports.plots.run import draw_run
from gnnrun.runs.context import RunContext
from gnnrun.runs.experiment import Experiment
from gnnrun.runs.measurements import Measurements
from gnnrun.runs.preprocessing import Preprocessing
from gnnrun.runs.probing import run_probe
from gnnrun.store.config import Config
from gnnrun.store.files import Damaged, finite, write_bytes, write_csv
from gnnrun.store.folders import Planned, RunFolder
from gnnrun.store.integrity import archive_is_whole, seal
from gnnrun.store.migrations.weights import upgrade_checkpoint
from gnnrun.store.predictions import save_embeddings, save_predictions
from gnnrun.store.result import Diagnosis, Result, Score
from gnnrun.system.failures import OUT_OF_MEMORY, disk_full_message, is_disk_full, is_out_of_memory
from gnnrun.system.interrupts import interrupts_first, raise_if_interrupted
from gnnrun.tasks.predictors.state import PredictorState
from gnnrun.training.devices import describe_device
from gnnrun.training.loop import Training

SAVE_SECONDS = 3.0
SAVE_SHARE = 0.02


def execute(planned: Planned, sweep: str, setting: int, attempt: int, context: RunContext, resuming: bool) -> None:
    """Start or continue a run. A failure is recorded; an interruption is recorded and raised."""
    job, run = planned.job, planned.run
    is_new = not (resuming or run.path.exists())
    run.path.mkdir(parents=True, exist_ok=True)
    with run.claim(wait=1):
        result = _new_result(planned, sweep, setting, attempt)
        try:
            with interrupts_first():
                result.code = context.assembler.code.save(run.path, [job.config])
                run.write_result(result)
                run.write_job(result)
                context.tracker.open(result, is_new)
                context.reporter.run_started(job.name, job.config.epochs)
                result = _train(job.config, run, result, context)
                (run.path / "checkpoint.pt").unlink(missing_ok=True)
        except KeyboardInterrupt:
            if result.status == "running":
                result.status = "interrupted"
            raise
        except Exception as error:
            result.status = "failed"
            result.error = _explain(error, run)
        finally:
            if result.status != "finished":
                with contextlib.suppress(OSError):  # With a full disk it stays "running", which reads as killed.
                    run.write_result(result)
            context.tracker.close(result, run)
            context.reporter.run_ended(result)


def _train(config: Config, run: RunFolder, result: Result, context: RunContext) -> Result:
    experiment = context.assembler.take(config)
    if experiment.record.fingerprint != result.data_fingerprint:
        raise InputError("The data changed after the sweep began.")
    _describe(experiment, result)
    if experiment.warnings:
        run.write_result(result)  # So that a run that is killed has them too.
    for warning in experiment.warnings:
        context.reporter.warn(warning)
    measurements, training = _get_ready(experiment)
    if not _restore(training, run):
        context.reporter.note(f"The checkpoint of {result.name} is damaged, so it starts again.")
        experiment = context.assembler.assemble(config)  # Part of the checkpoint may have been loaded.
        measurements, training = _get_ready(experiment)
    _run_epochs(training, run, result.name, context)

    task = experiment.task
    with torch.no_grad():
        task.after_training(experiment.encoder)
        metrics = task.evaluate(experiment.encoder) | task.baselines()
        _save_model(experiment, run)
    metrics |= {
        "best_epoch": training.best_epoch,
        "epochs_run": len(training.history),
        "train_seconds": training.seconds,
    }
    measured, diagnosis = measurements.finish(run, metrics, training.history)
    finished = result.model_copy()
    finished.status = "finished"
    finished.metrics = finite(metrics | measured)
    if diagnosis:
        finished.diagnosis = Diagnosis(verdict=diagnosis.verdict, evidence=diagnosis.evidence, advice=diagnosis.advice)
    for name in config.probes:
        run_probe(name, experiment, run, finished)
    finished.code = experiment.code.save(run.path, [config])  # Training may have imported more.
    finished.files = seal(run.path)
    draw_run(run, finished)
    run.write_result(finished)
    return finished


def _describe(experiment: Experiment, result: Result) -> None:
    """Fills in the entries of result.json that are known before training."""
    task = experiment.task
    result.device = describe_device(task.inputs.device)
    result.data_files = experiment.data_files
    scoring = task.scoring
    references = list(scoring.references)
    if task.split is not None and task.split.parts_repeats:
        references.insert(0, WITHOUT_REPEATS)
    result.score = Score(
        name=scoring.score, lower_is_better=scoring.lower_is_better, shown=list(scoring.shown), references=references
    )
    result.notes = experiment.notes
    result.warnings = experiment.warnings
    result.plots = list(scoring.plots)
    if task.split is not None:
        result.split = describe_split(task.parts.train, task.parts.val, task.parts.test)


def _get_ready(experiment: Experiment) -> tuple[Measurements, Training]:
    experiment.use_threads()
    measurements = Measurements(experiment)
    with torch.no_grad():
        experiment.modules.eval()
        experiment.task.before_training(experiment.encoder)
    return measurements, Training(experiment.trainer, experiment.task, experiment.encoder)


def _restore(training: Training, run: RunFolder) -> bool:
    """Loads the checkpoint, if there is one. A damaged one is deleted, and the answer is False."""
    path = run.path / "checkpoint.pt"
    if not path.exists():
        return True
    try:
        if archive_is_whole(path):
            saved = upgrade_checkpoint(run.load("checkpoint"), training.best_weights, training.parameter_names())
            training.load_state_dict(saved)
            return True
    except (Damaged, KeyError, TypeError, ValueError, RuntimeError) as error:
        raise_if_interrupted()
        if is_out_of_memory(error):
            raise
    path.unlink()
    return False


def _run_epochs(training: Training, run: RunFolder, name: str, context: RunContext) -> None:
    """Saves progress every few seconds, or less often if that would take more than `SAVE_SHARE` of the time."""
    due = time.monotonic() + SAVE_SECONDS
    try:
        for row in training.epochs(MadCurve()):
            raise_if_interrupted()
            context.reporter.epoch(name, row)
            if (started := time.monotonic()) >= due:
                run.save("checkpoint", training.state_dict(), durable=True)
                _write_history(run, training.history)
                due = time.monotonic() + max(SAVE_SECONDS, (time.monotonic() - started) / SAVE_SHARE)
                context.tracker.log_curves(training.history)
    except BaseException:
        with contextlib.suppress(OSError):  # Must not hide why training stopped.
            _write_history(run, training.history)
        raise
    _write_history(run, training.history)


def _new_result(planned: Planned, sweep: str, setting: int, attempt: int) -> Result:
    return Result(
        status="running",
        name=planned.job.name,
        id=planned.run.path.name,
        swept=planned.job.swept,
        started=datetime.now(UTC).isoformat(timespec="seconds"),
        config=planned.job.config,
        metrics={},
        versions=_versions(),
        data_fingerprint=planned.fingerprint,
        sweep=sweep,
        setting=setting,
        attempt=attempt,
    )


@functools.cache
def _versions() -> dict[str, str]:
    packages = ("gnnrun", "torch", "torch_geometric", "hydra-core", "mlflow", "numpy")
    return {"python": platform.python_version()} | {package: version(package) for package in packages}


def _write_history(run: RunFolder, history: list[dict[str, Any]]) -> None:
    write_csv(
        run.path / "history.csv",
        pd.DataFrame(history, columns=None if history else ["epoch", "train/loss", "val/loss"]),
    )


def _save_model(experiment: Experiment, run: RunFolder) -> None:
    task = experiment.task
    run.save("weights", {name: weights.cpu() for name, weights in experiment.modules.state_dict().items()})
    fitted = PredictorState.of(task.predictor, task.shape)
    Preprocessing(fitted, experiment.record.inferred_options, experiment.seen()).save(run)
    for name, table in experiment.encoder.tables(task.graph).items():
        write_csv(run.path / f"{name}.csv", table)
    drawing = experiment.drawing()
    if drawing is not None:
        save_graph(run.path, f"graph={experiment.config.graph.choice}", drawing)
    table, ids, embeddings = task.predict(experiment.encoder)
    save_predictions(run, table)
    save_embeddings(run, ids, embeddings.float().cpu().numpy())


def _explain(error: Exception, run: RunFolder) -> str:
    if isinstance(error, InputError | TrainingError):
        return str(error)
    if is_disk_full(error):
        return disk_full_message(run.path)
    if is_out_of_memory(error):
        return OUT_OF_MEMORY
    with contextlib.suppress(OSError):
        write_bytes(run.path / "error.txt", traceback.format_exc().encode())
    return f"{type(error).__name__}: {str(error)[:300]} (traceback in {run.path / 'error.txt'})"
