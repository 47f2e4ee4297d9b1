"""Saving a run's progress as it trains, so that it can go on after any stop with the same result."""

import contextlib
import time
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from gnnrun.store.files import Damaged, write_csv
from gnnrun.store.folders import RunFolder
from gnnrun.store.integrity import archive_is_whole
from gnnrun.store.migrations.weights import upgrade_checkpoint
from gnnrun.system.failures import is_out_of_memory
from gnnrun.system.interrupts import raise_if_interrupted
from gnnrun.system.pausing import pause_if_asked, pause_is_asked
from gnnrun.training.fit import Fit
from gnnrun.training.loop import Training

SAVE_SECONDS = 3.0
"""The shortest time between two checkpoints."""
SAVE_SHARE = 0.02
"""The most of a run's time that saving may take. A large model is saved less often."""


class ProgressFiles(NamedTuple):
    """Where a fit keeps its progress: CHECKPOINT.pt and HISTORY.csv."""

    checkpoint: str
    history: str


PROGRESS = ProgressFiles("checkpoint", "history")
REFIT_PROGRESS = ProgressFiles("refit_checkpoint", "refit_history")


class Checkpoints:
    """Writes the checkpoint and the history. Leaving its `with` block writes the history, however training stopped."""

    def __init__(self, training: Fit, run: RunFolder, files: ProgressFiles = PROGRESS) -> None:
        self._training = training
        self._run = run
        self._files = files
        self._due = time.monotonic() + SAVE_SECONDS

    def __enter__(self) -> "Checkpoints":
        return self

    def __exit__(self, error_type: type[BaseException] | None, *details: object) -> None:
        if error_type is None:
            self._write_history()
            return
        with contextlib.suppress(OSError):  # Must not hide why training stopped.
            self._write_history()

    def is_due(self) -> bool:
        return time.monotonic() >= self._due or pause_is_asked()

    def save(self) -> None:
        """Call it between epochs. A job that has been asked to pause stops here."""
        started = time.monotonic()
        self._run.save(self._files.checkpoint, self._training.state_dict(), durable=True)
        self._write_history()
        ended = time.monotonic()
        self._due = ended + max(SAVE_SECONDS, (ended - started) / SAVE_SHARE)
        pause_if_asked()

    def _write_history(self) -> None:
        if self._training.history:
            table = pd.DataFrame(self._training.history)
        else:
            table = pd.DataFrame(columns=["epoch", "train/loss", "val/loss"])
        write_csv(self._run.path / f"{self._files.history}.csv", table)


def restore(training: Fit, run: RunFolder, files: ProgressFiles = PROGRESS) -> bool:
    """Loads the checkpoint, if there is one, and says whether `training` can be used.

    It cannot if the checkpoint was damaged, since part of it may have been loaded. Such a checkpoint is deleted.
    """
    path = _path(run, files)
    if not path.exists():
        return True
    try:
        if archive_is_whole(path):
            state = run.load(files.checkpoint)
            if isinstance(training, Training):  # No earlier release had a refit.
                state = upgrade_checkpoint(state, training.best_weights, training.parameter_names())
            training.load_state_dict(state)
            return True
    except (Damaged, KeyError, TypeError, ValueError, RuntimeError) as error:
        # Neither Ctrl-C nor a want of memory says anything against the file.
        raise_if_interrupted()
        if is_out_of_memory(error):
            raise
    path.unlink(missing_ok=True)
    return False


def last_saved(run: RunFolder) -> float:
    """When either fit last wrote a checkpoint, or 0."""
    paths = [_path(run, files) for files in (PROGRESS, REFIT_PROGRESS)]
    return max((path.stat().st_mtime for path in paths if path.exists()), default=0.0)


def discard_checkpoint(run: RunFolder) -> None:
    """That of each fit."""
    _path(run, PROGRESS).unlink(missing_ok=True)
    discard_refit_checkpoint(run)


def discard_refit_checkpoint(run: RunFolder) -> None:
    _path(run, REFIT_PROGRESS).unlink(missing_ok=True)


def _path(run: RunFolder, files: ProgressFiles) -> Path:
    return run.path / f"{files.checkpoint}.pt"
