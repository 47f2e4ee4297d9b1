"""The two contracts of launching, `Work` and `Launcher`, and the simplest launcher."""

import contextlib
from collections.abc import Callable
from typing import Protocol

from gnnrun.runs.context import RunContext
from gnnrun.runs.reporter import Reporter
from gnnrun.system.interrupts import raise_if_interrupted


class Work(Protocol):
    """Numbered pieces of work, such as the runs of a sweep or the trials of a search.

    It must be picklable, to reach other processes, and must keep its results on disk, where all of them can see them.
    """

    def do(self, index: int, context: RunContext) -> None:
        """Do one piece, or finish it. A failure of the piece itself must be recorded, and not raised."""

    def size(self, index: int) -> float:
        """Guess how long a piece takes, in any unit."""

    def is_over(self, index: int) -> bool:
        """Say whether a piece has ended since this command began, well or not."""

    def progress(self, index: int) -> float:
        """Give a number that changes whenever an unfinished piece saves work that it can go on from."""

    def settle(self, index: int, context: RunContext, killed: bool) -> None:
        """Bring the records up to date for a piece that another process has ended or dropped.

        A piece whose process was `killed` counts as failed. Any other unfinished piece counts as interrupted.
        """

    def announce(self, index: int, reporter: Reporter) -> None:
        """Report a piece that ended on another machine."""


class Launcher(Protocol):
    """A place to do work."""

    @property
    def workers(self) -> int:
        """How many pieces must be able to share this machine's memory at a time. It is 0 if all run elsewhere."""

    def limit_to(self, count_places: Callable[[], int]) -> None:
        """Say how to count the pieces that fit here side by side. Only a launcher that chooses the number asks."""

    def standing_by(self, num_pieces: int) -> contextlib.AbstractContextManager[None]:
        """Get ready for about so many pieces while the caller checks them. Leaving must release what was started."""

    def run(self, work: Work, indices: list[int], context: RunContext) -> None:
        """Do these pieces, in any order. When it returns or raises, none of them may still be going on."""


class Serial:
    """Does the pieces in this process, one after another."""

    workers = 1

    def limit_to(self, count_places: Callable[[], int]) -> None:
        pass

    def standing_by(self, num_pieces: int) -> contextlib.AbstractContextManager[None]:
        return contextlib.nullcontext()

    def run(self, work: Work, indices: list[int], context: RunContext) -> None:
        for index in indices:
            raise_if_interrupted()
            work.do(index, context)
