"""Setting up a process, quickly. Nothing slow is imported at the top."""

import contextlib
import gc
import importlib
import os
import signal
import threading
import time
from collections.abc import Iterator

from gnnrun.store.user_code.imports import release_user_modules
from gnnrun.system.interrupts import remembering_interrupts


@contextlib.contextmanager
def one_command() -> Iterator[None]:
    """What holds while a command runs, from the shell or from Python."""
    try:
        with remembering_interrupts(), _safe_path_for_children():
            yield
    finally:
        release_user_modules()


@contextlib.contextmanager
def _safe_path_for_children() -> Iterator[None]:
    """Workers start as `python -m` or `python -c`, which would import from the working directory."""
    before = os.environ.get("PYTHONSAFEPATH")
    os.environ["PYTHONSAFEPATH"] = "1"
    try:
        yield
    finally:
        if before is None:
            del os.environ["PYTHONSAFEPATH"]
        else:
            os.environ["PYTHONSAFEPATH"] = before


def tune_memory() -> None:
    # Imports make a million lasting objects, and at its usual pace the collector spends seconds going over them.
    gc.set_threshold(30_000)
    # Once glibc has freed a block this large, it keeps a batch's memory for the next and does not fault it in again.
    bytes(31 << 20)


@contextlib.contextmanager
def ignoring_interrupts() -> Iterator[None]:
    """A process started meanwhile ignores Ctrl-C from its first line, and leaves it to its parent."""
    with contextlib.ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():
            stack.callback(signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, signal.SIG_IGN))
        yield


def warm_worker(parent: int) -> None:
    """Imports what a run needs, while the parent is still reading and checking the data."""
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    tune_memory()
    importlib.import_module("gnnrun.cli.config.launchers")
    importlib.import_module("gnnrun.sweeps.sweep")


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(0)
