"""Refusing work that cannot fit, before it is tried."""

import psutil

from gnnrun.errors import InputError
from gnnrun.system.cgroups import room_in_cgroups


def free_memory() -> int:
    """The bytes that this process can still take: the least that the machine and each limit on it leave."""
    return min(_room_by_limit().values())


def shared_free_memory() -> int:
    """The bytes that this process and its workers can take between them. A ulimit holds for each process apart."""
    return min(room for limit, room in _room_by_limit().items() if "ulimit" not in limit)


def require_memory(needed: float, what: str, fix: str, free: int | None = None) -> None:
    where = ""
    if free is None:
        where, free = min(_room_by_limit().items(), key=lambda item: item[1])
    if needed > free:
        raise InputError(f"{what} needs about {_size(needed)} of memory, and {_size(free)} is free{where}. {fix}")


def _room_by_limit() -> dict[str, int]:
    """By the words that name each limit in a message."""
    rooms = {"": int(psutil.virtual_memory().available)}
    if not psutil.LINUX:  # macOS accepts these ulimits but does not enforce them, and Windows has none.
        return rooms
    process = psutil.Process()
    used = process.memory_info()
    for flag, resource, taken in (("-v", psutil.RLIMIT_AS, used.vms), ("-d", psutil.RLIMIT_DATA, used.data)):
        limit, _ = process.rlimit(resource)
        if limit != psutil.RLIM_INFINITY:
            rooms[f" under ulimit {flag}"] = max(0, limit - taken)
    room = room_in_cgroups()
    if room is not None:
        rooms[" under the limit of this container or job"] = room
    return rooms


def _size(count: float) -> str:
    return f"{count / 1e9:,.1f} GB" if count >= 1e9 else f"{count / 1e6:,.0f} MB"
