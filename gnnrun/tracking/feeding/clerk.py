"""Carrying out requests, in whichever process uses MLflow."""

import shlex
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from gnnrun.store.folders import RunFolder, SearchFolder
from gnnrun.store.result import Result
from gnnrun.tracking.feeding.request import Request
from gnnrun.tracking.mirror import Tracker

if TYPE_CHECKING:
    from gnnrun.tracking.trials import TrialMirror


class Clerk:
    """Keeps the connections, and what has been sent through them, from one request to the next."""

    def __init__(self) -> None:
        self._trackers: dict[str, Tracker] = {}
        self._searches: dict[str, TrialMirror] = {}

    def send(self, request: Request, warn: Callable[[str], None]) -> None:
        """Returns once MLflow has it, or `warn` has been told why not."""
        if request.output_dir not in self._trackers:
            self._trackers[request.output_dir] = Tracker(Path(request.output_dir), warn)
        tracker = self._trackers[request.output_dir]
        match request.action:
            case "draw":
                _draw(RunFolder(Path(request.folder)), Result.model_validate(request.result), warn)
            case "sync":
                tracker.sync(RunFolder(Path(request.folder)), request.is_new)
            case "catch_up":
                tracker.catch_up(RunFolder(Path(request.folder)), request.labels)
            case "sync_trials":
                self._search(request.folder, tracker).catch_up()
            case "close_trials":
                self._search(request.folder, tracker).close()

    def _search(self, path: str, tracker: Tracker) -> "TrialMirror":
        from gnnrun.store.trials.log import TrialLog  # Optuna is slow to import.
        from gnnrun.tracking.trials import TrialMirror

        if path not in self._searches:
            folder = SearchFolder(Path(path))
            self._searches[path] = TrialMirror(tracker, TrialLog(folder, folder.record()))
        return self._searches[path]


def _draw(run: RunFolder, result: Result, warn: Callable[[str], None]) -> None:
    from gnnrun.reports.plots.run import draw_run  # matplotlib is slow to import.

    try:
        draw_run(run, result)
    except Exception as error:  # The run has been recorded as finished by now.
        warn(f"Could not draw {result.name} ({error}). Try again with: gnnrun report {shlex.quote(str(run.path))}")
