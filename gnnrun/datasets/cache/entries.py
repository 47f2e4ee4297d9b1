"""Reading a public data set through the cache. Whatever is wrong with the cache, the data set is simply parsed."""

import contextlib
import functools
import os
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, Protocol, TypeVar

from gnnrun.data.records import Record
from gnnrun.datasets.cache.archive import Archive, read_archive
from gnnrun.datasets.cache.keys import key_of
from gnnrun.system.folders import user_cache

MOST_BYTES = 2e9
"""Of all entries together. Those that were used longest ago make way."""
ENTRIES = "parsed-*"
"""The pattern of the files that are the cache's own, finished or not."""


class Published(Protocol):
    """A data set whose attributes are its options."""

    @property
    def folder(self) -> Path | None:
        """Where all the files are that it reads. None if they come with a library."""


Source = TypeVar("Source", bound=Published)
Parsed = TypeVar("Parsed", bound=Record)


def cached(read: Callable[[Source], Parsed]) -> Callable[[Source], Parsed]:
    """Marks the method that parses a public data set."""

    @functools.wraps(read)
    def read_through_cache(dataset: Source) -> Parsed:
        entry = _entry_for(dataset)
        if entry is None:
            return read(dataset)
        record = _load(entry)
        if record is None:
            record = read(dataset)
            if _entry_for(dataset) == entry:  # Otherwise files were downloaded or edited meanwhile.
                _store(record, entry)
        return record

    return read_through_cache


def _entry_for(dataset: Published) -> Path | None:
    """None for a user's own subclass or file, which the key would not cover, and which are not ours to copy."""
    kind = type(dataset)
    options = vars(dataset)
    if not kind.__module__.startswith("gnnrun.") or options.get("path"):
        return None
    try:
        folder = Path(os.environ.get("GNNRUN_CACHE") or user_cache() / "parsed")
        return folder / f"parsed-{key_of(kind.__name__, options, dataset.folder)}.npz"
    except (OSError, TypeError, RuntimeError):  # The last is for a user without a home folder.
        return None


def _load(entry: Path) -> Any:
    try:
        record = read_archive(entry)
    except Exception:  # A damaged file can fail in any way, and is replaced.
        return None
    with contextlib.suppress(OSError):
        os.utime(entry)
    return record


def _store(record: Record, entry: Path) -> None:
    """The entry appears whole, in one step. So two processes can store and load it at the same time."""
    with contextlib.suppress(OSError, TypeError):
        archive = Archive(record)
        if archive.num_bytes > MOST_BYTES:
            return
        entry.parent.mkdir(parents=True, exist_ok=True)
        _make_room(entry.parent, MOST_BYTES - archive.num_bytes)
        descriptor, scratch = tempfile.mkstemp(prefix=entry.stem, suffix=".partial", dir=entry.parent)
        try:
            with os.fdopen(descriptor, "wb") as file:
                archive.write(file)
            Path(scratch).replace(entry)
        finally:
            Path(scratch).unlink(missing_ok=True)


def _make_room(folder: Path, bytes_to_keep: float) -> None:
    for path in sorted(folder.glob(ENTRIES), key=lambda path: path.stat().st_mtime, reverse=True):
        bytes_to_keep -= path.stat().st_size
        if bytes_to_keep < 0:
            path.unlink(missing_ok=True)
