"""How much memory is free, so that work that cannot fit is refused before it is tried."""

from typing import NamedTuple

import psutil

from gnnrun.errors import InputError
from gnnrun.system.cgroups import room_in_cgroups


class Room(NamedTuple):
    """What one limit leaves."""

    free: int
    """In bytes."""
    under: str = ""
    """Names the limit, after the words `is free` in a message."""


def free_memory() -> int:
    """The bytes that this process can still take: the least that the machine and each limit on it leave."""
    return _least_room().free


def shared_free_memory() -> int:
    """The bytes that this process and its workers can take between them. A ulimit holds for each process apart."""
    return min(room.free for room in _shared_rooms())


def require_memory(needed: float, what: str, fix: str, free: int | None = None) -> None:
    """Raises `InputError` unless `needed` bytes are free, or fit in `free` if that is given.

    `what` is the subject of the message's first sentence, and `fix` is its second.
    """
    room = _least_room() if free is None else Room(free)
    if needed > room.free:
        raise InputError(
            f"{what} needs about {_in_words(needed)} of memory, and {_in_words(room.free)} is free{room.under}. {fix}"
        )


def _least_room() -> Room:
    return min(_shared_rooms() + _rooms_under_ulimits(), key=lambda room: room.free)


def _shared_rooms() -> list[Room]:
    rooms = [Room(int(psutil.virtual_memory().available))]
    in_cgroups = room_in_cgroups()
    if in_cgroups is not None:
        rooms.append(Room(in_cgroups, " under the limit of this container or job"))
    return rooms


def _rooms_under_ulimits() -> list[Room]:
    if not psutil.LINUX:  # macOS accepts these limits but does not enforce them, and Windows has none.
        return []
    process = psutil.Process()
    usage = process.memory_info()
    rooms = []
    for flag, resource, used in (("-v", psutil.RLIMIT_AS, usage.vms), ("-d", psutil.RLIMIT_DATA, usage.data)):
        soft_limit, _ = process.rlimit(resource)
        if soft_limit != psutil.RLIM_INFINITY:
            rooms.append(Room(max(0, soft_limit - used), f" under ulimit {flag}"))
    return rooms


def _in_words(num_bytes: float) -> str:
    if num_bytes >= 1e9:
        return f"{num_bytes / 1e9:,.1f} GB"
    return f"{num_bytes / 1e6:,.0f} MB"
