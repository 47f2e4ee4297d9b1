"""Settings of the garbage collector and the allocator that make a process of gnnrun's own faster."""

import ctypes
import gc
import os
import platform

OBJECTS_BETWEEN_COLLECTIONS = 30_000
M_TRIM_THRESHOLD = -1
M_MMAP_THRESHOLD = -3
"""The numbers of two parameters of glibc's `mallopt`."""
LARGEST_BLOCK_KEPT = 32 << 20
MOST_BYTES_KEPT = 256 << 20


def tune_memory() -> None:
    """Call it before torch is imported, and never in a program of the user's, such as one that calls `gnnrun.run`."""
    # Imports make a million lasting objects, and at its usual pace the collector spends seconds going over them.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    if platform.libc_ver()[0] == "glibc":  # What a step frees is kept for the next, and is not faulted in again.
        libc = ctypes.CDLL(None)
        libc.mallopt(M_MMAP_THRESHOLD, LARGEST_BLOCK_KEPT)
        libc.mallopt(M_TRIM_THRESHOLD, MOST_BYTES_KEPT)
    # Larger tensors get fresh pages each time, and faulting those in can be half of an epoch. Huge pages are far fewer.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
