"""Data so large that a working copy of it matters. It is gone over in stretches, and its files are mapped."""

import mmap
from pathlib import Path

import numpy as np

from gnnrun.errors import InputError

MOST_NODES_AND_EDGES = 2**31 - 1
"""The operator numbers its entries in 32 bits, and has one for each edge and for each node's self-loop."""
MOST_USUAL_EDGES = 10_000_000
CELLS_IN_A_STRETCH = 2**23
FEWEST_MAPPED_BYTES = 2**26
"""A smaller file is read, so that changing it during a run does no harm."""


def is_large(num_edges: int) -> bool:
    return num_edges > MOST_USUAL_EDGES


def require_within_limit(num_nodes: int, num_edges: int) -> None:
    if num_nodes + num_edges > MOST_NODES_AND_EDGES:
        raise InputError(
            f"This graph has {num_nodes:,} nodes and {num_edges:,} edges, and the limit is {MOST_NODES_AND_EDGES:,} "
            "for both together. An undirected link counts as two edges. Train on a part of the graph."
        )


def stretches(count: int, cells_each: int = 1) -> list[slice]:
    """Slices that cover so many rows. There is at least one."""
    size = max(1, CELLS_IN_A_STRETCH // max(1, cells_each))
    return [slice(start, min(start + size, count)) for start in range(0, max(1, count), size)]


def open_array(path: Path) -> np.ndarray:
    """An .npy file. A large one is mapped, copy on write, so its pages are read as they are needed."""
    is_mapped = path.stat().st_size >= FEWEST_MAPPED_BYTES
    return np.asarray(np.load(path, mmap_mode="c" if is_mapped else None, allow_pickle=False))


def release_pages(values: np.ndarray) -> None:
    """Values that `open_array` has mapped stop counting as this process's memory until they are read again."""
    owner: object = values
    while isinstance(owner, np.ndarray) and not isinstance(owner, np.memmap):
        owner = owner.base
    if isinstance(owner, np.memmap) and isinstance(owner.base, mmap.mmap) and hasattr(mmap, "MADV_DONTNEED"):
        owner.base.madvise(mmap.MADV_DONTNEED)
