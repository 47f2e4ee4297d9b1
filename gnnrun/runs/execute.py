"""One run, from its first epoch to its saved results. The folder is written first, and MLflow follows it."""

import contextlib
import errno
import functools
import io
import platform
import time
import traceback
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

import numpy as np
import pandas as pd
import torch
import yaml

from gnnrun.errors import InputError, TrainingError
from gnnrun.probes.mad import MadCurve
from gnnrun.runs.assembly import Experiment
from gnnrun.runs.files import finite, write_bytes, write_csv
from gnnrun.runs.folders import Planned, Result, RunFolder
from gnnrun.runs.graph_plots import save_graph
from gnnrun.runs.launching import Bench
from gnnrun.runs.measurements import Measurements
from gnnrun.runs.migrations import FORMAT
from gnnrun.runs.probing import run_probe
from gnnrun.runs.run_plots import draw_run
from gnnrun.tasks.metrics import LOWER_IS_BETTER
from gnnrun.training.devices import describe_device
from gnnrun.training.loop import Training

SAVE_SECONDS = 3.0
SAVE_SHARE = 0.02


def execute(planned: Planned, origin: Result, bench: Bench) -> None:
    """Start or continue a run. A failure is recorded; an interruption is recorded and raised."""
    job, run = planned.job, planned.run
    run.path.mkdir(parents=True, exist_ok=True)
    with run.claim(wait=1):
        result = _new_result(planned) | origin
        try:
            run.write_result(result)
            write_bytes(
                run.path / "config.yaml", yaml.safe_dump(job.config, sort_keys=False, allow_unicode=True).encode()
            )
            bench.tracker.open(result)
            bench.reporter.run_started(job.name, job.config["epochs"])
            _train(bench.assembler.take(job.config), run, result, bench)
        except KeyboardInterrupt:
            if result["status"] == "running":
                result["status"] = "interrupted"
            raise
        except Exception as error:
            result |= {"status": "failed", "error": _explain(error, run)}
        finally:
            if result["status"] != "finished":
                with contextlib.suppress(OSError):  # With a full disk it stays "running", which reads as killed.
                    run.write_result(result)
            bench.tracker.close(result, run)
            bench.reporter.run_ended(result)


def _train(experiment: Experiment, run: RunFolder, result: Result, bench: Bench) -> None:
    task = experiment.task
    if task.inputs.record.fingerprint != result["data_fingerprint"]:
        raise InputError("The data changed after the sweep began.")
    result |= {
        "device": describe_device(task.inputs.device),
        "score": {
            "name": task.score,
            "lower_is_better": task.shown[0] in LOWER_IS_BETTER,
            "shown": list(task.shown),
            "references": list(task.shown_references),
        },
        "notes": experiment.notes,
        "plots": list(task.plots),
    }
    experiment.use_threads()
    measurements = Measurements(experiment)
    with torch.no_grad():
        experiment.model.eval()
        task.before_training(experiment.encoder)
    training = Training(experiment.trainer, task, experiment.encoder)
    if (run.path / "checkpoint.pt").exists():
        training.load_state_dict(run.load("checkpoint"))
    _run_epochs(training, run, result["name"], bench)

    with torch.no_grad():
        task.after_training(experiment.encoder)
        metrics = task.evaluate(experiment.encoder) | task.baselines()
        _save_model(experiment, run)
    metrics |= {
        "best_epoch": training.best_epoch,
        "epochs_run": len(training.history),
        "train_seconds": training.seconds,
    }
    measured, details = measurements.finish(run, metrics, training.history)
    finished = result | details | {"status": "finished", "metrics": finite(metrics | measured)}
    for name in experiment.config["probes"]:
        run_probe(name, experiment, run, finished)
    draw_run(run, finished)
    run.write_result(finished)
    result |= finished
    (run.path / "checkpoint.pt").unlink(missing_ok=True)


def _run_epochs(training: Training, run: RunFolder, name: str, bench: Bench) -> None:
    """Saves progress every few seconds, or less often if that would take more than `SAVE_SHARE` of the time."""
    due = time.monotonic() + SAVE_SECONDS
    try:
        for row in training.epochs(MadCurve()):
            bench.reporter.epoch(name, row)
            if (started := time.monotonic()) >= due:
                run.save("checkpoint", training.state_dict(), durable=True)
                _write_history(run, training.history)
                due = time.monotonic() + max(SAVE_SECONDS, (time.monotonic() - started) / SAVE_SHARE)
                bench.tracker.log_curves(training.history)
    except BaseException:
        with contextlib.suppress(OSError):  # Must not hide why training stopped.
            _write_history(run, training.history)
        raise
    _write_history(run, training.history)


def _new_result(planned: Planned) -> Result:
    return {
        "format": FORMAT,
        "status": "running",
        "name": planned.job.name,
        "id": planned.run.path.name,
        "swept": planned.job.swept,
        "started": datetime.now(UTC).isoformat(timespec="seconds"),
        "config": planned.job.config,
        "metrics": {},
        "versions": _versions(),
        "data_fingerprint": planned.fingerprint,
    }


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
    run.save("weights", {name: weights.cpu() for name, weights in experiment.model.state_dict().items()})
    run.save("preprocessing", {"fitted": task.fitted, "dataset": task.inputs.record.settled, "seen": experiment.seen()})
    for name, table in experiment.encoder.tables(task.graph).items():
        write_csv(run.path / f"{name}.csv", table)
    if drawing := task.drawing():
        save_graph(run.path, f"graph={experiment.config['graph']['_choice_']}", drawing)
    table, ids, embeddings = task.predict(experiment.encoder)
    write_csv(run.path / "predictions.csv", table)
    np.savez(
        buffer := io.BytesIO(),
        ids=np.strings.encode(np.asarray(ids, dtype=str)),
        embeddings=embeddings.float().cpu().numpy(),
    )
    write_bytes(run.path / "embeddings.npz", buffer.getbuffer())


def _explain(error: Exception, run: RunFolder) -> str:
    if isinstance(error, InputError | TrainingError):
        return str(error)
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return (
            f"The disk is full: could not write {error.filename}. Free some space, then run `gnnrun resume {run.path}`."
        )
    if isinstance(error, MemoryError | torch.OutOfMemoryError):
        return "Out of memory. Lower hidden, layers or the batch size, or use trainer=sampled."
    with contextlib.suppress(OSError):
        write_bytes(run.path / "error.txt", traceback.format_exc().encode())
    return f"{type(error).__name__}: {str(error)[:300]} (traceback in {run.path / 'error.txt'})"
