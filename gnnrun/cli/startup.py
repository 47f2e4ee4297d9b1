"""Starting a process quickly. Nothing slow is imported at the top."""

import gc
import importlib
import os
import signal
import threading
import time


def collect_less_often() -> None:
    """Imports make a million lasting objects, and at its usual pace the collector spends seconds going over them."""
    gc.set_threshold(30_000)


def warm_worker(parent: int) -> None:
    """Imports what a run needs, while the parent is still reading and checking the data."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    collect_less_often()
    importlib.import_module("gnnrun.cli.launchers")
    importlib.import_module("gnnrun.runs.sweep")


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(0)
