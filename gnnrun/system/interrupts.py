"""Making sure that Ctrl-C stops the work.

A KeyboardInterrupt can get lost: Python drops one that is raised in a finaliser, and a library's clean-up may raise
another error in its place. So the signal is also remembered, and loops and error handlers ask for it.
"""

import contextlib
import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from types import FrameType

# A signal belongs to the whole process, and so does this. It is no `threading.Event`, whose lock a handler could
# find held by the very code that it interrupted.
_signals_received: list[int] = []
_ignored_by_children: set[int] = {signal.SIGINT}


def interrupt(number: int, frame: FrameType | None) -> None:
    """The handler for every signal that asks gnnrun to stop."""
    _signals_received.append(number)
    raise KeyboardInterrupt


def raise_if_interrupted() -> None:
    """Long loops call this, in case the first KeyboardInterrupt was lost."""
    if _signals_received:
        raise KeyboardInterrupt


def forget_interrupts() -> None:
    """Lets a process that was interrupted take on new work."""
    _signals_received.clear()


@contextlib.contextmanager
def interrupts_first() -> Iterator[None]:
    """Takes an error that follows Ctrl-C for its consequence, and raises the interrupt in its place."""
    try:
        yield
    except Exception:
        raise_if_interrupted()
        raise


@contextlib.contextmanager
def remembering_interrupts() -> Iterator[None]:
    """Goes around one command, which then ends in KeyboardInterrupt if Ctrl-C was pressed at any time during it."""
    try:
        with _handling_ctrl_c(), _hiding_lost_interrupts():
            with interrupts_first():
                yield
            raise_if_interrupted()
    finally:
        forget_interrupts()


@contextlib.contextmanager
def left_to_this_process(numbers: Iterable[int]) -> Iterator[None]:
    """Meanwhile, `children_ignoring_interrupts` takes these signals for interrupts too."""
    added = set(numbers) - _ignored_by_children
    _ignored_by_children.update(added)
    try:
        yield
    finally:
        _ignored_by_children.difference_update(added)


@contextlib.contextmanager
def children_ignoring_interrupts() -> Iterator[None]:
    """A process started meanwhile ignores Ctrl-C from its first line, and leaves it to its parent."""
    if sys.platform == "win32":
        yield
        return
    # Any thread may block a signal, and a child inherits that. One that comes meanwhile still reaches this process.
    blocked = signal.pthread_sigmask(signal.SIG_BLOCK, _ignored_by_children)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, blocked)


@contextlib.contextmanager
def _handling_ctrl_c() -> Iterator[None]:
    """Only the main thread may set a handler, and one that the caller has set is left in place."""
    in_main_thread = threading.current_thread() is threading.main_thread()
    has_default_handler = signal.getsignal(signal.SIGINT) is signal.default_int_handler
    if not (in_main_thread and has_default_handler):
        yield
        return
    try:
        signal.signal(signal.SIGINT, interrupt)
        yield
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)


@contextlib.contextmanager
def _hiding_lost_interrupts() -> Iterator[None]:
    """Python prints a traceback for the interrupt that it drops. A remembered one will still have its effect."""
    usual_hook = sys.unraisablehook

    def hook(lost: "sys.UnraisableHookArgs") -> None:
        if not (lost.exc_type is KeyboardInterrupt and _signals_received):
            usual_hook(lost)

    try:
        sys.unraisablehook = hook
        yield
    finally:
        sys.unraisablehook = usual_hook
