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

Members = dict[str, Callable[[], IO[bytes] | None]]
"""For each regular file's name, a function that opens it."""


def unpack(archive: Path, patterns: Sequence[str], folder: Path) -> None:
    """Copies out the files whose paths end in one of `patterns`: `a/b/c.txt` becomes `b/c.txt` for `*/c.txt`.

    Of files that would get one path, that nearest to the archive's top is taken.
    """
    with _open_members(archive) as members:
        # Windows paths part at both kinds of slash and know drives, so they are the strictest reading of a name.
        for name in sorted(members, key=lambda name: len(PureWindowsPath(name).parts)):
            member = PureWindowsPath(name)
            if member.anchor or ".." in member.parts or ":" in name:
                raise ValueError(f"the archive holds {name!r}, which points outside it")
            pattern = next((pattern for pattern in patterns if member.match(pattern)), None)
            if pattern is None or member.name.startswith("."):  # macOS adds a hidden twin of each file.
                continue
            path = folder.joinpath(*member.parts[-len(Path(pattern).parts) :])
            if not path.exists():
                _copy(members[name](), path)


@contextlib.contextmanager
def _open_members(archive: Path) -> Iterator[Members]:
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


def _copy(content: IO[bytes] | None, path: Path) -> None:
    assert content is not None
    path.parent.mkdir(parents=True, exist_ok=True)
    with content, path.open("wb") as file:
        shutil.copyfileobj(content, file)
