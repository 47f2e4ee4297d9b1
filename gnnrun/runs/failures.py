"""Recognising the errors that mean that the machine ran out of something."""

import errno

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
