"""The mirror process. It reads numbered requests on standard input, and answers each with its warnings."""

import importlib
import json
import os
import queue
import signal
import sys
import threading
from typing import TextIO

from gnnrun.system.allocation import tune_memory
from gnnrun.tracking.feeding.request import ANSWER, THE_END, Request
from gnnrun.tracking.stores.settings import using_mlflow

SOON_NEEDED = ("mlflow.store.tracking.sqlalchemy_store", "gnnrun.reports.plots.run")


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Windows has no sessions to keep Ctrl-C away.
    lines: queue.SimpleQueue[str] = queue.SimpleQueue()
    threading.Thread(target=_read, args=(lines,), daemon=True).start()
    answers, sys.stdout = sys.stdout, sys.stderr  # What a plugin of MLflow prints is for the user.

    tune_memory()
    with using_mlflow():
        _serve(lines, answers)
    os._exit(0)  # All has been written, and the command need not wait for Python to take MLflow apart.


def _read(lines: queue.SimpleQueue[str]) -> None:
    """The input ends only if the command was killed. Going on could then log a run that `resume` is logging too."""
    for line in sys.stdin:
        lines.put(line.strip())
    os._exit(1)


def _serve(lines: queue.SimpleQueue[str], answers: TextIO) -> None:
    from gnnrun.tracking.feeding.clerk import Clerk

    for module in SOON_NEEDED:
        if lines.empty():  # The command is still loading torch.
            importlib.import_module(module)
    clerk = Clerk()
    warnings: list[str] = []
    for line in iter(lines.get, THE_END):
        number, fields = json.loads(line)
        clerk.send(Request(*fields), warnings.append)
        print(ANSWER + json.dumps([number, warnings]), file=answers, flush=True)
        warnings.clear()


if __name__ == "__main__":
    main()
