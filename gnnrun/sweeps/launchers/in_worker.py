"""What runs inside a local worker.

Nothing slow is imported at the top, so that a worker is set up, and watches its parent, before it loads torch.
"""

import functools
import importlib
import os
import signal
import threading
import time
import warnings
from multiprocessing.connection import Connection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gnnrun.sweeps.launchers.relay import ReporterStandIn, StandIn
from gnnrun.system.allocation import tune_memory
from gnnrun.system.lifetime import begin_imports
from gnnrun.system.streams import survive_closed_output

if TYPE_CHECKING:
    from gnnrun.runs.context import RunContext
    from gnnrun.sweeps.launchers.launcher import Work

WATCH_SECONDS = 0.2

# A pipe can be handed to a process only as it starts, so it is kept here for the pieces that come later.
_to_parent: Connection


def set_up(parent: int, pipe: Connection) -> None:
    """The first thing that a worker does. `parent` is the id of the process that started it."""
    global _to_parent
    _to_parent = pipe
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group, and the parent deals with it.
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    warnings.simplefilter("ignore")
    survive_closed_output()
    tune_memory()
    begin_imports()


def warm_up() -> None:
    """Import what a run needs, while the parent is still reading and checking the data."""
    importlib.import_module("gnnrun.runs.execute")


def do_piece(handover: Path, slot: int, index: int | None) -> None:
    """Without an index, it only gets ready for the first piece."""
    work, context = _take_over(handover, slot)
    if index is not None:
        work.do(index, context)


@functools.cache
def _take_over(handover: Path, slot: int) -> tuple["Work", "RunContext"]:
    from gnnrun.runs.context import RunContext
    from gnnrun.sweeps.launchers.handover import read_handover

    work, assembler = read_handover(handover, slot)
    tracker: Any = StandIn("tracker", _to_parent)
    reporter: Any = ReporterStandIn(_to_parent)
    return work, RunContext(assembler, tracker, reporter)


def _end_with(parent: int) -> None:
    """End this process once the parent is gone, however it went. Files are written whole, so that is safe."""
    while os.getppid() == parent:
        time.sleep(WATCH_SECONDS)
    os._exit(0)
