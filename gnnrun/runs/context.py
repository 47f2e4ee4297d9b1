"""What one process keeps from run to run."""

from dataclasses import dataclass

from gnnrun.runs.assembly import Assembler
from gnnrun.runs.reporter import Reporter
from gnnrun.tracking.feeding.feed import Feed


@dataclass(frozen=True)
class RunContext:
    """In a local worker, `tracker` and `reporter` are stand-ins that pass each call on to the parent process.

    So a run must only tell them things, with arguments that can be pickled, and never expect an answer.
    """

    assembler: Assembler
    """Keeps the data, so that it is read once for all the runs that share it."""
    tracker: Feed
    """Has run folders copied into MLflow."""
    reporter: Reporter
    """Tells the user what is going on."""
