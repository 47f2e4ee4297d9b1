"""Keeping result.json true to how a run stands: running, and then finished, failed or interrupted."""

import contextlib
import functools
import platform
import traceback
from collections.abc import Callable
from datetime import UTC, datetime
from importlib.metadata import version

from gnnrun.errors import InputError, TrainingError
from gnnrun.runs.checkpoints import discard_checkpoint
from gnnrun.runs.context import RunContext
from gnnrun.store.files import Damaged, write_bytes
from gnnrun.store.folders import Planned, RunFolder
from gnnrun.store.result import Origin, Result
from gnnrun.system.failures import OUT_OF_MEMORY, disk_full_message, is_disk_full, is_out_of_memory
from gnnrun.system.interrupts import interrupts_first
from gnnrun.tracking.origin import origin_now
from gnnrun.tracking.system_metrics import recording_system_metrics

RECORDED_PACKAGES = ("gnnrun", "torch", "torch_geometric", "hydra-core", "mlflow", "numpy")
LONGEST_ERROR = 300

Pipeline = Callable[[RunFolder, Result, RunContext], Result]
"""Does the work of a run. It may fill in the running result that it is given, and returns a finished copy."""


def new_result(planned: Planned, sweep: str, setting: int, attempt: int) -> Result:
    return Result(
        status="running",
        name=planned.job.name,
        id=planned.run.path.name,
        swept=planned.job.swept,
        overrides=planned.job.overrides,
        command=planned.job.command,
        origin=_first_origin(planned.run) or origin_now(planned.job.config, attempt),
        started=_now(),
        config=planned.job.config,
        metrics={},
        versions=_versions(),
        data_fingerprint=planned.fingerprint,
        sweep=sweep,
        setting=setting,
        attempt=attempt,
    )


def supervise(pipeline: Pipeline, run: RunFolder, result: Result, context: RunContext, resuming: bool) -> None:
    """Claims the folder, runs the pipeline, and records how that ended. Only an interruption is raised again."""
    is_new = not resuming and not run.path.exists()
    run.path.mkdir(parents=True, exist_ok=True)
    with run.claim(wait=1):
        try:
            with interrupts_first():
                _record_start(run, result, context, is_new)
                with recording_system_metrics(run):
                    finished = pipeline(run, result, context)
                finished.ended = _now()
                run.write_result(finished)
                result = finished
                discard_checkpoint(run)
        except KeyboardInterrupt:
            if result.status == "running":
                result.status = "interrupted"
            raise
        except Exception as error:
            result.status = "failed"
            result.error = _describe_failure(error, run)
        finally:
            _record_end(run, result, context)


def _first_origin(run: RunFolder) -> Origin | None:
    """That of a run which an earlier command began."""
    try:
        return run.result().origin
    except Damaged:
        return None


def _record_start(run: RunFolder, result: Result, context: RunContext, is_new: bool) -> None:
    result.code = context.assembler.code.save(run.path, [result.config])
    run.write_result(result)
    run.write_job(result)
    context.tracker.sync(run, is_new)
    context.reporter.run_started(result.name, result.config.epochs)


def _record_end(run: RunFolder, result: Result, context: RunContext) -> None:
    if result.status != "finished":
        result.ended = _now()
        with contextlib.suppress(OSError):  # With a full disk it stays "running", which reads as killed.
            run.write_result(result)
    if run.exists:  # With a full disk it may never have had a result.json.
        context.tracker.sync(run)
    context.reporter.run_ended(result)


def _describe_failure(error: Exception, run: RunFolder) -> str:
    """A line for the user. An error that nobody foresaw also leaves its traceback in error.txt."""
    if isinstance(error, InputError | TrainingError):
        return str(error)
    if is_disk_full(error):
        return disk_full_message(run.path)
    if is_out_of_memory(error):
        return OUT_OF_MEMORY
    path = run.path / "error.txt"
    with contextlib.suppress(OSError):
        write_bytes(path, traceback.format_exc().encode())
    return f"{type(error).__name__}: {str(error)[:LONGEST_ERROR]} (traceback in {path})"


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


@functools.cache
def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in RECORDED_PACKAGES:
        versions[package] = version(package)
    return versions
