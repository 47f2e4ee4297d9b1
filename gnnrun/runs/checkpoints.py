"""Saving a run's progress as it trains, so that it can go on after any stop with the same result."""

import contextlib
import time
from pathlib import Path

import pandas as pd

from gnnrun.store.files import Damaged, write_csv
from gnnrun.store.folders import RunFolder
from gnnrun.store.integrity import archive_is_whole
from gnnrun.store.migrations.weights import upgrade_checkpoint
from gnnrun.system.failures import is_out_of_memory
from gnnrun.system.interrupts import raise_if_interrupted
from gnnrun.training.loop import Training

SAVE_SECONDS = 3.0
"""The shortest time between two checkpoints."""
SAVE_SHARE = 0.02
"""The most of a run's time that saving may take. A large model is saved less often."""


class Checkpoints:
    """Writes checkpoint.pt and history.csv. Leaving its `with` block writes the history, however training stopped."""

    def __init__(self, training: Training, run: RunFolder) -> None:
        self._training = training
        self._run = run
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
        return time.monotonic() >= self._due

    def save(self) -> None:
        """Call it between epochs."""
        started = time.monotonic()
        self._run.save("checkpoint", self._training.state_dict(), durable=True)
        self._write_history()
        ended = time.monotonic()
        self._due = ended + max(SAVE_SECONDS, (ended - started) / SAVE_SHARE)

    def _write_history(self) -> None:
        if self._training.history:
            table = pd.DataFrame(self._training.history)
        else:
            table = pd.DataFrame(columns=["epoch", "train/loss", "val/loss"])
        write_csv(self._run.path / "history.csv", table)


def restore(training: Training, run: RunFolder) -> bool:
    """Loads the checkpoint, if there is one, and says whether `training` can be used.

    It cannot if the checkpoint was damaged, since part of it may have been loaded. Such a checkpoint is deleted.
    """
    if not _path(run).exists():
        return True
    try:
        if archive_is_whole(_path(run)):
            state = upgrade_checkpoint(run.load("checkpoint"), training.best_weights, training.parameter_names())
            training.load_state_dict(state)
            return True
    except (Damaged, KeyError, TypeError, ValueError, RuntimeError) as error:
        # Neither Ctrl-C nor a want of memory says anything against the file.
        raise_if_interrupted()
        if is_out_of_memory(error):
            raise
    discard_checkpoint(run)
    return False


def discard_checkpoint(run: RunFolder) -> None:
    _path(run).unlink(missing_ok=True)


def _path(run: RunFolder) -> Path:
    return run.path / "checkpoint.pt"
