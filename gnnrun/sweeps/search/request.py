"""What `gnnrun tune` asks for."""

from dataclasses import dataclass

from gnnrun.store.job import Job
from gnnrun.store.records import Space


@dataclass(frozen=True)
class SearchRequest:
    bases: list[Job]
    """A job for each combination of the config files that are searched over, and of the values of `each`."""
    space: Space
    each: tuple[str, ...]
    """The keys whose values do not compete: each combination of them is a cell, with `trials` trials of its own."""
    trials: int
    reruns: int
    command: str
    notes: tuple[str, ...] = ()
    """What the user should know of how it was read."""
