"""Numbered pieces of work, and the simplest place to do them: here, one after another."""

import contextlib
import pickle
from pathlib import Path
from typing import Protocol

from gnnrun.runs.assembly import Assembler, Reading
from gnnrun.runs.context import RunContext
from gnnrun.runs.reporter import Reporter
from gnnrun.store.user_code.code import UserCode
from gnnrun.system.interrupts import raise_if_interrupted


class Work(Protocol):
    """It is pickled to reach other processes, and keeps its results on disk."""

    def __call__(self, index: int, context: RunContext) -> None:
        """Do one piece, or finish it. A failure is recorded, not raised."""

    def size(self, index: int) -> float:
        """A guess at how long a piece takes, in any unit."""

    def is_over(self, index: int) -> bool:
        """Whether the piece has ended since this command began, well or not."""

    def settle(self, index: int, context: RunContext, killed: bool) -> None:
        """Bring the records up to date for a piece that another process ended or dropped."""

    def announce(self, index: int, reporter: Reporter) -> None:
        """Report a piece that ended on another machine."""


def write_handover(path: Path, work: Work, code: UserCode, data: Reading | None = None) -> None:
    """What other processes need, written once however many pieces there are."""
    with path.open("wb") as file:
        pickle.dump(code, file)
        pickle.dump((work, data), file)


def read_handover(path: Path, worker: int = 0) -> tuple[Work, Assembler]:
    with path.open("rb") as file:
        code = pickle.load(file)
        code.activate()  # The data may be of the user's own classes.
        work, data = pickle.load(file)
    return work, Assembler(worker, data, code)


class Launcher:
    @property
    def workers(self) -> int:
        """How many pieces share this machine's memory at a time."""
        return 1

    def getting_ready(self, pieces: int) -> contextlib.AbstractContextManager[None]:
        """Around the checks that come before about so many pieces are run."""
        return contextlib.nullcontext()

    def run(self, work: Work, indices: list[int], context: RunContext) -> None:
        for index in indices:
            raise_if_interrupted()
            work(index, context)
