"""A quicker start and end for a process of gnnrun's own. Together they are a sixth of a short command."""

import atexit
import contextlib
import gc
import os
import sys
import threading
from collections.abc import Callable
from typing import NoReturn

from gnnrun.system.allocation import OBJECTS_BETWEEN_COLLECTIONS

OBJECTS_OF_IMPORTS = 500_001
"""More than importing torch and pandas makes. It is odd so that it is no threshold that a caller has chosen."""
_NEEDS_FULL_END = threading.Event()


def begin_imports() -> None:
    """What imports make lasts as long as the process, so the garbage collector need not look at it."""
    gc.set_threshold(OBJECTS_OF_IMPORTS)


def end_imports() -> None:
    """Call it before any data is read. It does nothing unless `begin_imports` was the last of the two to be called."""
    if gc.get_threshold()[0] == OBJECTS_OF_IMPORTS:
        gc.freeze()
        gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)


def end_in_full() -> None:
    """Gives up the quick end. A user's code may count on Python to close its files, and write what they still hold."""
    _NEEDS_FULL_END.set()


def exit_with(work: Callable[[], int]) -> NoReturn:
    """Ends the process with the status that `work` returns, and leaves it to the system to free the memory.

    Threads are still joined, and the exit handlers that `work` registers still run, since the earliest runs last.
    """
    statuses: list[int] = []

    def leave() -> None:
        if _NEEDS_FULL_END.is_set():
            gc.unfreeze()
            return
        with contextlib.suppress(OSError, ValueError):  # Python reports this itself, as it ends in the usual way.
            for stream in filter(None, (sys.stdout, sys.stderr)):
                stream.flush()
            if statuses:
                os._exit(statuses[0])

    atexit.register(leave)
    statuses.append(work())
    sys.exit(statuses[0])
