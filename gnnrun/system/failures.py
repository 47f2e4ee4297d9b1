"""Recognising that memory or disk space has run out, so that the user gets advice and no traceback."""

import contextlib
import errno
import shlex
from collections.abc import Iterator
from pathlib import Path

from gnnrun.errors import TrainingError

OUT_OF_MEMORY = "Out of memory. Lower hidden, layers, the batch size or jobs, or use trainer=sampled."
ALLOCATION_FAILURES = ("DefaultCPUAllocator", "bad_alloc", "out of memory")
"""torch reports a failed allocation on the CPU as a plain RuntimeError, so only its text tells."""
NO_DISK_SPACE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
"""A full device, a quota, and a limit on the size of a file."""


def is_out_of_memory(error: BaseException) -> bool:
    """Whether torch, the operating system or Python failed to allocate memory."""
    if isinstance(error, RuntimeError):
        return any(words in str(error) for words in ALLOCATION_FAILURES)
    if isinstance(error, OSError):
        return error.errno == errno.ENOMEM
    return isinstance(error, MemoryError)


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in NO_DISK_SPACE


def disk_full_message(folder: Path) -> str:
    """`folder` is the run, sweep or search that could not be written."""
    return f"The disk is full. Free some space, then run `gnnrun resume {shlex.quote(str(folder))}`."


@contextlib.contextmanager
def explaining_full_disk(folder: Path) -> Iterator[None]:
    """Turns a full disk into a `TrainingError` that says how to go on with `folder`."""
    try:
        yield
    except OSError as error:
        if is_disk_full(error):
            raise TrainingError(disk_full_message(folder)) from error
        raise
