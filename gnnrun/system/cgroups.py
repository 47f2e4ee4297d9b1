"""The memory that Linux's control groups leave to this process. Containers, Slurm and systemd set their limits so."""

import functools
import re
from pathlib import Path, PurePosixPath
from typing import NamedTuple

UNLIMITED_FROM = 2**62
"""Version 1 writes a number near 2⁶³ for no limit."""


class Layout(NamedTuple):
    """A version's names for two files, and for the rows of `memory.stat` that the kernel frees when it must."""

    limit: str
    usage: str
    reclaimable: tuple[str, ...]


LAYOUTS = {
    "cgroup": Layout("memory.limit_in_bytes", "memory.usage_in_bytes", ("total_active_file", "total_inactive_file")),
    "cgroup2": Layout("memory.max", "memory.current", ("active_file", "inactive_file", "slab_reclaimable")),
}
"""By the type of file system."""


def room_in_cgroups(process: Path = Path("/proc/self")) -> int | None:
    """The least that the process's group and those above it have left, or None if none has a limit."""
    rooms = [_room(folder, layout) for folder, layout in _groups(process)]
    return min((room for room in rooms if room is not None), default=None)


def _room(folder: Path, layout: Layout) -> int | None:
    try:
        limit = int((folder / layout.limit).read_text())
        usage = int((folder / layout.usage).read_text())
    except (OSError, ValueError):  # The group does not control memory, or its limit is "max".
        return None
    if limit >= UNLIMITED_FROM:
        return None
    statistics = dict(line.split() for line in _lines(folder / "memory.stat"))
    reclaimable = sum(int(statistics.get(name, 0)) for name in layout.reclaimable)
    return max(0, limit - max(0, usage - reclaimable))


@functools.cache
def _groups(process: Path) -> list[tuple[Path, Layout]]:
    """The folders of the process's group and of those above it, as far as they are mounted."""
    memberships = _memberships(process)
    groups = []
    for line in _lines(process / "mountinfo"):
        mount, _, source = line.partition(" - ")
        file_system, options = source.split()[0], source.split()[-1].split(",")
        if file_system not in memberships or (file_system == "cgroup" and "memory" not in options):
            continue
        top, mount_point = map(_unescape, mount.split()[3:5])
        group = memberships[file_system]
        # A container may see its own group at the mount point, and still be told the host's name for it.
        inside = group.relative_to(top) if group.is_relative_to(top) else PurePosixPath()
        groups += [(Path(mount_point, level), LAYOUTS[file_system]) for level in (inside, *inside.parents)]
    return groups


def _memberships(process: Path) -> dict[str, PurePosixPath]:
    """The process's group in each version, by the type of file system."""
    memberships = {}
    for line in _lines(process / "cgroup"):
        _, controllers, group = line.split(":", 2)
        if not controllers:
            memberships["cgroup2"] = PurePosixPath(group)
        elif "memory" in controllers.split(","):
            memberships["cgroup"] = PurePosixPath(group)
    return memberships


def _lines(path: Path) -> list[str]:
    try:
        return path.read_text(errors="surrogateescape").splitlines()
    except OSError:
        return []


def _unescape(path: str) -> str:
    """The kernel writes a space or a backslash in a mount's path as three octal digits."""
    return re.sub(r"\\([0-7]{3})", lambda match: chr(int(match[1], 8)), path)
