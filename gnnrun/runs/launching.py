"""Numbered pieces of work, and the simplest place to do them: here, one after another."""

import contextlib
from dataclasses import dataclass
from typing import Protocol

from gnnrun.runs.assembly import Assembler
from gnnrun.runs.reporter import Reporter
from gnnrun.runs.tracking import Tracker


@dataclass(frozen=True)
class Bench:
    """What one process works with, from one piece of work to the next."""

    assembler: Assembler
    tracker: Tracker
    reporter: Reporter


class Work(Protocol):
    """It is pickled to reach other processes, and keeps its results on disk."""

    def __call__(self, index: int, bench: Bench) -> None:
        """Do one piece, or finish it. A failure is recorded, not raised."""

    def size(self, index: int) -> float:
        """A guess at how long a piece takes, in any unit."""

    def is_over(self, index: int) -> bool:
        """Whether the piece has ended since this command began, well or not."""

    def settle(self, index: int, bench: Bench, killed: bool) -> None:
        """Bring the records up to date for a piece that another process ended or dropped."""

    def announce(self, index: int, reporter: Reporter) -> None:
        """Report a piece that ended on another machine."""


class Launcher:
    def getting_ready(self, pieces: int) -> contextlib.AbstractContextManager[None]:
        """Around the checks that come before about so many pieces are run."""
        return contextlib.nullcontext()

    def run(self, work: Work, indices: list[int], bench: Bench) -> None:
        for index in indices:
            work(index, bench)
