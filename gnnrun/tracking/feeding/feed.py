"""What runs and searches tell MLflow."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from gnnrun.store.folders import RunFolder, SearchFolder
from gnnrun.store.job import Job
from gnnrun.store.result import Result
from gnnrun.tracking.content import labels_of
from gnnrun.tracking.feeding.clerk import Clerk
from gnnrun.tracking.feeding.process import current_mirror_process
from gnnrun.tracking.feeding.request import Action, Request
from gnnrun.tracking.stores.store import Store


class Feed:
    """Has folders copied into MLflow: by the mirror process, without waiting, if the command has one, or else here.

    A failure is a warning, which may come later and from another thread. Without an `output_dir`, as for a run that
    was moved out of its outputs folder, nothing is sent.
    """

    def __init__(self, output_dir: Path | None, warn: Callable[[str], None]) -> None:
        self.output_dir = output_dir
        self._warn = warn
        self._recipient = current_mirror_process() or Clerk()

    @property
    def is_server(self) -> bool:
        return self.output_dir is not None and Store(self.output_dir).is_server

    def sync(self, run: RunFolder, is_new: bool = False) -> None:
        """For when a run starts, saves its progress and ends. `is_new` promises that MLflow has not seen it."""
        self._send("sync", run.path, is_new=is_new)

    def catch_up(self, run: RunFolder) -> None:
        """For an ended run that MLflow may have missed, or may still take for running."""
        self._send("catch_up", run.path)

    def relabel(self, run: RunFolder, job: Job, sweep: str, setting: int) -> None:
        """Shows an ended run as the `job` that it has become in a sweep that grew. Its own folder is left as it was."""
        self._send("catch_up", run.path, labels=labels_of(job, sweep, setting))

    def sync_trials(self, search: SearchFolder) -> None:
        """For when a trial has ended."""
        self._send("sync_trials", search.path)

    def close_trials(self, search: SearchFolder) -> None:
        """For when a search has ended or was stopped."""
        self._send("close_trials", search.path)

    def _send(self, action: Action, folder: Path, **details: Any) -> None:
        if self.output_dir is not None:
            self._recipient.send(Request(action, str(self.output_dir), str(folder), **details), self._warn)


def draw_beside(run: RunFolder, result: Result, warn: Callable[[str], None]) -> bool:
    """Leaves a finished run's plots to the mirror process, and says whether there is one with nothing else to do.

    A busy one would make the command wait, and could still send the run to MLflow without its plots.
    """
    process = current_mirror_process()
    if process is None or not process.is_idle or run.output_dir is None:
        return False
    process.send(Request("draw", str(run.output_dir), str(run.path), result=result.to_plain()), warn)
    return True
