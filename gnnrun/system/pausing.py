"""Stopping at the next checkpoint, for a job that is about to lose its machine and will go on later."""

import contextlib
import signal
from collections.abc import Iterator, Mapping
from types import FrameType

from gnnrun.system.interrupts import interrupt, left_to_this_process

# A signal belongs to the whole process, and so does this.
_signals_received: list[int] = []


def pause_is_asked() -> bool:
    return bool(_signals_received)


def pause_if_asked() -> None:
    """For work that has just been saved. It stops as it would at Ctrl-C."""
    if _signals_received:
        signal.alarm(0)  # It must not interrupt the cleaning up.
        interrupt(_signals_received[0], None)


@contextlib.contextmanager
def pausing_on(patience: Mapping[signal.Signals, int]) -> Iterator[list[int]]:
    """Yields the list to which each signal that arrives is added.

    `patience` has the seconds that work may take to reach a checkpoint after each signal. Then it is interrupted.
    """
    received: list[int] = []

    def ask(number: int, frame: FrameType | None) -> None:
        received.append(number)
        _signals_received.append(number)
        seconds = patience[signal.Signals(number)]
        left_from_earlier = signal.alarm(seconds)
        if 0 < left_from_earlier < seconds:
            signal.alarm(left_from_earlier)

    earlier_handlers = {number: signal.signal(number, ask) for number in patience}
    earlier_handlers[signal.SIGALRM] = signal.signal(signal.SIGALRM, interrupt)
    try:
        with left_to_this_process(patience):
            yield received
    finally:
        signal.alarm(0)
        for number, handler in earlier_handlers.items():
            signal.signal(number, handler)
        _signals_received.clear()
