"""What this process is busy with. Work notes it here at next to no cost, and the command line looks now and then."""

import contextlib
import time
from collections.abc import Iterable, Iterator, Sized
from dataclasses import dataclass, field
from typing import TypeVar

T = TypeVar("T")


@dataclass(eq=False)
class Phase:
    name: str
    started: float = field(default_factory=time.monotonic)
    num_steps: int | None = None
    num_done: int = 0

    @property
    def seconds(self) -> float:
        return time.monotonic() - self.started

    def counting(self, steps: Iterable[T]) -> Iterator[T]:
        self.num_steps = len(steps) if isinstance(steps, Sized) else None
        for step in steps:
            yield step
            self.num_done += 1


_under_way: list[Phase] = []


@contextlib.contextmanager
def phase(name: str) -> Iterator[Phase]:
    """`name` is for the user, as in "reading the data". It also serves as a decorator."""
    begun = Phase(name)
    _under_way.append(begun)
    try:
        yield begun
    finally:
        _under_way.remove(begun)


def phase_lasting(seconds: float) -> Phase | None:
    """The innermost of those that began at least so long ago. Any thread may ask."""
    return next((one for one in _under_way[::-1] if one.seconds >= seconds), None)
