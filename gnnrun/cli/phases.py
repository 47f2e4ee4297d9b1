"""Showing what a command is busy with, once that has taken long enough to make the user wonder."""

import contextlib
import threading
import time
from collections.abc import Callable, Iterator

from gnnrun.cli.bars import Bars
from gnnrun.cli.console import aside, console
from gnnrun.system.phases import phase_lasting

SECONDS_BETWEEN_LOOKS = 0.5
SECONDS_BEFORE_A_BAR = 2.0
SECONDS_BETWEEN_LINES = 10.0


@contextlib.contextmanager
def showing_phases(bars: Bars | None = None) -> Iterator[None]:
    """As one more bar in a terminal, and as lines on the standard error anywhere else. Leaving stops all `bars`."""
    shown = Bars(console()) if bars is None else bars
    look = (lambda: shown.show_phase(phase_lasting(SECONDS_BEFORE_A_BAR))) if shown.is_drawn else _Lines().look
    is_over = threading.Event()
    watcher = threading.Thread(target=_repeat, args=(look, is_over), daemon=True)
    watcher.start()
    try:
        yield
    finally:
        is_over.set()
        watcher.join()
        shown.stop()


def _repeat(look: Callable[[], None], is_over: threading.Event) -> None:
    while not is_over.wait(SECONDS_BETWEEN_LOOKS):
        look()


class _Lines:
    def __init__(self) -> None:
        self._next_line = 0.0

    def look(self) -> None:
        phase = phase_lasting(SECONDS_BETWEEN_LINES)
        if phase is None or time.monotonic() < self._next_line:
            return
        self._next_line = time.monotonic() + max(SECONDS_BETWEEN_LINES, phase.seconds / 10)
        steps = f"step {phase.num_done + 1:,} of {phase.num_steps:,}, " if (phase.num_steps or 0) > 1 else ""
        aside(f"  {phase.name}: {steps}{phase.seconds:.0f} s so far")
