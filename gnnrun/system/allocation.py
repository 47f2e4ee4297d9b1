"""Settings of the garbage collector and the allocator that make a process of gnnrun's own faster."""

import gc
import os

OBJECTS_BETWEEN_COLLECTIONS = 30_000
LARGE_BLOCK_BYTES = 31 << 20


def tune_memory() -> None:
    """Call it before torch is imported, and never in a program of the user's, such as one that calls `gnnrun.run`."""
    # Imports make a million lasting objects, and at its usual pace the collector spends seconds going over them.
    gc.set_threshold(OBJECTS_BETWEEN_COLLECTIONS)
    # Once glibc has freed a block this large, it keeps a batch's memory for the next and does not fault it in again.
    bytes(LARGE_BLOCK_BYTES)
    # Larger tensors get fresh pages each time, and faulting those in can be half of an epoch. Huge pages are far fewer.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
