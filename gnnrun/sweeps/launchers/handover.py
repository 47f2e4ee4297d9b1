"""The file that carries work to other processes. It is written once, however many pieces there are."""

import pickle
from pathlib import Path

from gnnrun.runs.assembly import Assembler, Reading
from gnnrun.store.user_code.code import UserCode
from gnnrun.sweeps.launchers.launcher import Work


def write_handover(path: Path, work: Work, code: UserCode, data: Reading | None = None) -> None:
    """Passing on `data` saves each process reading it, and importing what reads it."""
    with path.open("wb") as file:
        pickle.dump(code, file)
        pickle.dump((work, data), file)


def read_handover(path: Path, slot: int = 0) -> tuple[Work, Assembler]:
    """The work, and an assembler for the worker with this number."""
    with path.open("rb") as file:
        code = pickle.load(file)
        code.activate()  # The data may be of the user's own classes, so they must be importable first.
        work, data = pickle.load(file)
    return work, Assembler(slot, data, code)
