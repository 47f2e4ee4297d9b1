"""The team that torchrun or Slurm has started. It belongs to the whole process, as torch.distributed's group does."""

import contextlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:  # The command line asks before it has imported torch.
    from gnnrun.processes.team import Team

_led_here: list["Team"] = []


def outside_team() -> "Team | None":
    """The one that this process leads, if any."""
    return _led_here[0] if _led_here else None


@contextlib.contextmanager
def leading(team: "Team") -> Iterator[None]:
    _led_here.append(team)
    try:
        yield
    finally:
        _led_here.clear()
