"""Setting up the process for a command. Nothing slow is imported here."""

import contextlib
import os
import signal
from collections.abc import Iterator

from gnnrun.store.user_code.imports import release_user_modules
from gnnrun.system.allocation import tune_memory
from gnnrun.system.interrupts import interrupt, remembering_interrupts
from gnnrun.system.lifetime import begin_imports
from gnnrun.system.streams import survive_closed_output


def take_over_process() -> None:
    """Make lasting changes that suit a process of gnnrun's own. `gnnrun.run` leaves its caller's process alone."""
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)  # Windows has no SIGHUP.
        # A signal that is ignored, as under nohup, stays ignored.
        if number is not None and signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, interrupt)
    survive_closed_output()
    tune_memory()
    begin_imports()


@contextlib.contextmanager
def one_command() -> Iterator[None]:
    """Set up what must hold while a command runs, from the shell or from Python, and undo it afterwards."""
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
