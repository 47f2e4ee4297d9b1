"""The memory that Linux's control groups leave to this process. Containers, Slurm and systemd set their limits so.

psutil reports the whole machine, and knows nothing of these limits. A control group is a folder in a special file
system, which comes in two versions. The process's files `cgroup` and `mountinfo` say which folder is its own.
"""

import functools
import re
from pathlib import Path, PurePosixPath
from typing import NamedTuple

# The types of the two file systems.
VERSION_1 = "cgroup"
VERSION_2 = "cgroup2"

UNLIMITED_FROM = 2**62
"""Version 1 writes a number near 2⁶³ for no limit."""


class Layout(NamedTuple):
    """The names that a version uses in a group's folder."""

    limit: str
    usage: str
    reclaimable: tuple[str, ...]
    """The rows of `memory.stat` that count as used, but that the kernel frees when it must."""


LAYOUTS = {
    VERSION_1: Layout("memory.limit_in_bytes", "memory.usage_in_bytes", ("total_active_file", "total_inactive_file")),
    VERSION_2: Layout("memory.max", "memory.current", ("active_file", "inactive_file", "slab_reclaimable")),
}


class Group(NamedTuple):
    folder: Path
    layout: Layout


class Mount(NamedTuple):
    """A file system of control groups."""

    version: str
    top_group: str
    """The name of the group that is seen at `folder`."""
    folder: Path


def room_in_cgroups(process: Path = Path("/proc/self")) -> int | None:
    """The fewest bytes that the process's group or one above it has left, or None if none has a limit."""
    rooms = [_room_in(group) for group in _groups_of(process)]
    return min((room for room in rooms if room is not None), default=None)


def _room_in(group: Group) -> int | None:
    try:
        limit = int((group.folder / group.layout.limit).read_text())
        usage = int((group.folder / group.layout.usage).read_text())
    except (OSError, ValueError):  # The group does not control memory, or its limit is "max".
        return None
    if limit >= UNLIMITED_FROM:
        return None
    statistics = dict(line.split() for line in _lines_of(group.folder / "memory.stat"))
    reclaimable = sum(int(statistics.get(name, 0)) for name in group.layout.reclaimable)
    held = max(0, usage - reclaimable)
    return max(0, limit - held)


@functools.cache
def _groups_of(process: Path) -> list[Group]:
    """The process's group and those above it, as far as they are mounted."""
    names = _group_names(process)
    groups = []
    for mount in _mounts(process):
        if mount.version not in names:
            continue
        name = names[mount.version]
        # A container may see its own group at the top, and still be told the host's name for it.
        below_top = name.relative_to(mount.top_group) if name.is_relative_to(mount.top_group) else PurePosixPath()
        for level in (below_top, *below_top.parents):
            groups.append(Group(mount.folder / level, LAYOUTS[mount.version]))
    return groups


def _group_names(process: Path) -> dict[str, PurePosixPath]:
    """The name of the process's group in each version. A line is `4:memory:/docker/abc`, or `0::/job` in version 2."""
    names = {}
    for line in _lines_of(process / "cgroup"):
        _, controllers, name = line.split(":", maxsplit=2)
        if not controllers:
            names[VERSION_2] = PurePosixPath(name)
        elif "memory" in controllers.split(","):
            names[VERSION_1] = PurePosixPath(name)
    return names


def _mounts(process: Path) -> list[Mount]:
    """Those that can limit memory. A line is `ID PARENT DEVICE TOP FOLDER ... - TYPE SOURCE OPTIONS`."""
    mounts = []
    for line in _lines_of(process / "mountinfo"):
        place, _, file_system = line.partition(" - ")
        version, *_, options = file_system.split()
        if version == VERSION_2 or (version == VERSION_1 and "memory" in options.split(",")):
            top_group, folder = place.split()[3:5]
            mounts.append(Mount(version, _unescape(top_group), Path(_unescape(folder))))
    return mounts


def _lines_of(path: Path) -> list[str]:
    """A file that is not there, as on other systems than Linux, has none."""
    try:
        return path.read_text(errors="surrogateescape").splitlines()
    except OSError:
        return []


def _unescape(path: str) -> str:
    """The kernel writes a space or a backslash in a mount's path as a backslash and three octal digits."""
    return re.sub(r"\\([0-7]{3})", lambda match: chr(int(match[1], base=8)), path)
