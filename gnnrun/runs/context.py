"""What one process keeps from run to run."""

from dataclasses import dataclass

from gnnrun.runs.assembly import Assembler
from gnnrun.runs.reporter import Reporter
from gnnrun.tracking.mirror import Tracker


@dataclass(frozen=True)
class RunContext:
    """What one process works with, from one piece of work to the next."""

    assembler: Assembler
    tracker: Tracker
    reporter: Reporter
