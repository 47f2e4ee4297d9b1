"""Taking files out of an archive that nobody vouches for.

Only the content of regular files is copied, to paths that are made here. So no link, device, owner or mode comes out
of an archive, with or without the extraction filters that Python has from 3.11.4 on.
"""

import contextlib
import shutil
import stat
import tarfile
import zipfile
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path, PureWindowsPath
from typing import IO

OpenMember = Callable[[], IO[bytes] | None]


def unpack(archive: Path, patterns: Sequence[str], folder: Path) -> None:
    """Copies into `folder` the files whose paths end in one of `patterns`.

    A file keeps as much of its path as the pattern covers: `a/b/c.txt` becomes `b/c.txt` for `*/c.txt`. Of files that
    would get the same path, the one nearest to the archive's top is taken. Raises `ValueError` for a file that is no
    archive, and for an archive with a name that points outside it.
    """
    with _open_members(archive) as members:
        for name in sorted(members, key=_depth):
            relative_path = _unpacked_path(name, patterns)
            if relative_path is not None and not (folder / relative_path).exists():
                _copy(members[name], folder / relative_path)


def _depth(name: str) -> int:
    return len(PureWindowsPath(name).parts)


def _unpacked_path(name: str, patterns: Sequence[str]) -> Path | None:
    """Where the member `name` goes, or None if it is not wanted."""
    # Windows paths part at both kinds of slash and know drives, so they are the strictest reading of a name.
    member = PureWindowsPath(name)
    if member.anchor or ".." in member.parts or ":" in name:
        raise ValueError(f"the archive holds {name!r}, which points outside it")
    if member.name.startswith("."):  # macOS adds a hidden twin of each file.
        return None
    for pattern in patterns:
        if member.match(pattern):
            return Path(*member.parts[-_depth(pattern) :])
    return None


@contextlib.contextmanager
def _open_members(archive: Path) -> Iterator[dict[str, OpenMember]]:
    """Gives, by name, a function that opens each regular file of a zip or tar archive."""
    if tarfile.is_tarfile(archive):
        with tarfile.open(archive) as tar:
            yield {member.name: partial(tar.extractfile, member) for member in tar if member.isfile()}
    elif zipfile.is_zipfile(archive):
        with zipfile.ZipFile(archive) as zipped:
            yield {member.filename: partial(zipped.open, member) for member in zipped.infolist() if _is_file(member)}
    else:
        raise ValueError("what came is no zip or tar archive")


def _is_file(member: zipfile.ZipInfo) -> bool:
    unix_mode = member.external_attr >> 16
    return not member.is_dir() and not stat.S_ISLNK(unix_mode)


def _copy(open_member: OpenMember, path: Path) -> None:
    content = open_member()
    assert content is not None, "a regular file has content"
    path.parent.mkdir(parents=True, exist_ok=True)
    with content, path.open("wb") as file:
        shutil.copyfileobj(content, file)
