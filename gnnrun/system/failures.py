"""Recognising the errors that mean that the machine ran out of something."""

import contextlib
import errno
import shlex
from collections.abc import Iterator
from pathlib import Path

from gnnrun.errors import TrainingError

OUT_OF_MEMORY = "Out of memory. Lower hidden, layers, the batch size or jobs, or use trainer=sampled."
# torch reports a failed allocation as a RuntimeError, with one of these in its text.
ALLOCATION_FAILURES = ("DefaultCPUAllocator", "bad_alloc", "out of memory")


def is_out_of_memory(error: BaseException) -> bool:
    if isinstance(error, RuntimeError):
        return any(words in str(error) for words in ALLOCATION_FAILURES)
    if isinstance(error, OSError):
        return error.errno == errno.ENOMEM
    return isinstance(error, MemoryError)


def is_disk_full(error: BaseException) -> bool:
    return isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def disk_full_message(folder: Path) -> str:
    return f"The disk is full. Free some space, then run `gnnrun resume {shlex.quote(str(folder))}`."


@contextlib.contextmanager
def explaining_full_disk(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if is_disk_full(error):
            raise TrainingError(disk_full_message(folder)) from error
        raise
