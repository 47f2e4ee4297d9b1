"""All that passes between a command and its mirror process, as lines of JSON."""

from typing import Any, Literal, NamedTuple

ANSWER = "gnnrun-mirror "
"""Starts each line that comes back, to tell it from whatever else a process may print."""
THE_END = "null"
"""The line after the last request."""

Action = Literal["sync", "catch_up", "sync_trials", "close_trials", "draw"]


class Request(NamedTuple):
    """To bring MLflow up to date with a folder, or to draw a run's plots. It holds no secret."""

    action: Action
    output_dir: str
    folder: str
    is_new: bool = False
    """As for `Tracker.sync`."""
    labels: dict[str, str] | None = None
    """As for `Tracker.catch_up`."""
    result: dict[str, Any] | None = None
    """What result.json is about to say of the run to draw."""
