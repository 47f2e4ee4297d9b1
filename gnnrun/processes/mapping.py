"""Handing an object to the other processes of a machine, so that all of them hold its large arrays only once.

The arrays go into a file that each process maps, copy on write. The system then keeps one copy for all.
"""

import io
import mmap
import pickle
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

import cloudpickle
import numpy as np
import torch
from torch import Tensor

FEWEST_BYTES = 2**20
ARRAYS = "arrays"
OBJECTS = "objects"


class _Stored(NamedTuple):
    """Where a view lies in the file of arrays. The offset and the strides are in bytes."""

    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: np.dtype
    is_a_tensor: bool


def write_mapped(value: object, folder: Path) -> None:
    with (folder / ARRAYS).open("wb") as arrays, (folder / OBJECTS).open("wb") as objects:
        arrays.write(b"\0")  # An empty file cannot be mapped.
        _Writer(objects, arrays).dump(value)


def read_mapped(folder: Path) -> Any:
    """The folder may be deleted afterwards."""
    with (folder / ARRAYS).open("rb") as arrays:
        memory = mmap.mmap(arrays.fileno(), 0, access=mmap.ACCESS_COPY)
    return _Reader(io.BytesIO((folder / OBJECTS).read_bytes()), memory).load()


class _Writer(cloudpickle.Pickler):
    """Views of the same memory, such as the two rows of `edge_index`, stay views."""

    def __init__(self, objects: BinaryIO, arrays: BinaryIO) -> None:
        super().__init__(objects)
        self._arrays = arrays
        self._offsets: dict[tuple[int, int], int] = {}
        self._written: list[np.ndarray] = []
        """They are kept, so that no other array gets the address of one."""

    def persistent_id(self, value: object) -> _Stored | None:
        if type(value) is Tensor and _is_plain(value):
            whole = torch.empty(0, dtype=torch.uint8).set_(value.untyped_storage()).numpy()
            return self._store(value.numpy(), whole, is_a_tensor=True)
        if isinstance(value, np.ndarray) and type(value) in (np.ndarray, np.memmap) and not value.dtype.hasobject:
            return self._store(value, _owner_of(value), is_a_tensor=False)
        return None

    def _store(self, view: np.ndarray, whole: np.ndarray, is_a_tensor: bool) -> _Stored | None:
        if not view.size or (whole if is_a_tensor else view).nbytes < FEWEST_BYTES:  # torch pickles all its storage.
            return None
        if not (whole.flags.c_contiguous or whole.flags.f_contiguous):
            view = whole = np.ascontiguousarray(view)
        key = (whole.ctypes.data, whole.nbytes)
        if key not in self._offsets:
            self._offsets[key] = self._arrays.seek(-self._arrays.tell() % mmap.PAGESIZE, io.SEEK_CUR)
            self._arrays.write(whole.reshape(-1, order="A").view(np.uint8).data)
            self._written.append(whole)
        offset = self._offsets[key] + view.ctypes.data - whole.ctypes.data
        return _Stored(offset, view.shape, view.strides, view.dtype, is_a_tensor)


class _Reader(pickle.Unpickler):
    def __init__(self, objects: BinaryIO, memory: mmap.mmap) -> None:
        super().__init__(objects)
        self._memory = memory
        self._made: dict[_Stored, Any] = {}
        """What was one object is one again, since caches know their inputs by identity."""

    def persistent_load(self, stored: _Stored) -> np.ndarray | Tensor:
        if stored not in self._made:
            array = np.ndarray(stored.shape, stored.dtype, self._memory, stored.offset, stored.strides)
            self._made[stored] = torch.from_numpy(array) if stored.is_a_tensor else array
        return self._made[stored]


def _is_plain(tensor: Tensor) -> bool:
    return (
        tensor.is_cpu and tensor.layout is torch.strided and not tensor.requires_grad and tensor.dtype != torch.bfloat16
    )


def _owner_of(view: np.ndarray) -> np.ndarray:
    while isinstance(view.base, np.ndarray):
        view = view.base
    return view
