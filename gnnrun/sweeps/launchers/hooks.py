"""What a command may do before and after its sweep, and each of its runs."""

import contextlib
from pathlib import Path

from gnnrun.runs.reporter import Reporter
from gnnrun.store.folders import Planned


class Hooks:
    """Does nothing. A subclass must be picklable, since runs may be done in other processes."""

    def around_sweep(
        self, folder: Path, plan: list[Planned], reporter: Reporter
    ) -> contextlib.AbstractContextManager[None]:
        """Entered once all the checks have passed, and left once the report is written."""
        return contextlib.nullcontext()

    def around_run(
        self, plan: list[Planned], index: int, reporter: Reporter
    ) -> contextlib.AbstractContextManager[None]:
        """Entered in the process that does the run."""
        return contextlib.nullcontext()
