"""Making sure that Ctrl-C stops the work.

A KeyboardInterrupt can get lost: Python drops one that is raised in a finaliser, and a library's clean-up may raise
another error in its place. So the signal is also remembered, and loops and error handlers ask for it.
"""

import contextlib
import signal
import threading
from collections.abc import Iterator
from types import FrameType

_received: list[int] = []


def interrupt(number: int, frame: FrameType | None) -> None:
    """The handler for every signal that asks gnnrun to stop."""
    _received.append(number)
    raise KeyboardInterrupt


def forget_interrupts() -> None:
    _received.clear()


def raise_if_interrupted() -> None:
    if _received:
        raise KeyboardInterrupt


@contextlib.contextmanager
def interrupts_first() -> Iterator[None]:
    """An error that follows Ctrl-C is taken for its consequence, and becomes the interrupt again."""
    try:
        yield
    except Exception:
        raise_if_interrupted()
        raise


@contextlib.contextmanager
def remembering_interrupts() -> Iterator[None]:
    """Around one command. A caller's own handler for Ctrl-C is left in place."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    with contextlib.ExitStack() as stack:
        stack.callback(forget_interrupts)
        if in_main_thread and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            stack.callback(signal.signal, signal.SIGINT, signal.default_int_handler)
            signal.signal(signal.SIGINT, interrupt)
        with interrupts_first():
            yield
        raise_if_interrupted()
