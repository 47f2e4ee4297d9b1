"""A record as an .npz file of arrays and JSON. Nothing is pickled, and the archive's checksums show any damage."""

import importlib
import json
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import IO, Any

import numpy as np

RECORD_CLASSES = "gnnrun.data."
"""The start of the modules whose classes an archive may hold."""
OUTLINE = "outline"
SPARSE_BELOW = 0.1
"""The share of cells that are not zero, below which only those are stored. Bags of words have about 0.01."""


class Archive:
    """A value taken apart, ready to be written. Raises `TypeError` if it has a part that would not come back equal."""

    def __init__(self, value: object) -> None:
        self._arrays: dict[str, Any] = {}
        outline = json.dumps(self._outline(value))
        self._arrays[OUTLINE] = np.frombuffer(outline.encode(), dtype=np.uint8)

    @property
    def num_bytes(self) -> int:
        return sum(array.nbytes for array in self._arrays.values())

    def write(self, file: IO[bytes]) -> None:
        np.savez(file, **self._arrays)

    def _outline(self, value: Any) -> Any:
        """A plain value stands for itself, and anything else is a list that starts with its kind."""
        if value is None or type(value) in (bool, int, float, str):
            return value
        if type(value) is np.ndarray:
            return self._array_outline(value)
        if type(value) in (list, tuple):
            return [type(value).__name__, [self._outline(item) for item in value]]
        if type(value) is dict:
            return ["dict", [[self._outline(key), self._outline(item)] for key, item in value.items()]]
        kind = type(value)
        if not (is_dataclass(value) and kind.__module__.startswith(RECORD_CLASSES)):
            raise TypeError(f"An archive cannot hold {kind.__name__}.")
        parts = {field.name: self._outline(getattr(value, field.name)) for field in fields(value)}
        return ["object", kind.__module__, kind.__name__, parts]

    def _array_outline(self, array: np.ndarray) -> list[Any]:
        if array.dtype.hasobject:
            texts = array.tolist()
            if array.ndim != 1 or not set(map(type, texts)) <= {str}:
                raise TypeError("An archive holds no objects but text.")
            return ["texts", texts]
        # The order of an array's axes in memory decides how sums over it are rounded, so it is kept.
        axes = np.argsort([-abs(stride) for stride in array.strides], stable=True)
        return ["transposed", self._cells_outline(array.transpose(axes)), np.argsort(axes).tolist()]

    def _cells_outline(self, array: np.ndarray) -> list[Any]:
        if array.dtype.kind == "f":
            is_set = (array != 0) | np.signbit(array)  # A fingerprint tells -0.0 from 0.0.
            if np.count_nonzero(is_set) < SPARSE_BELOW * array.size:
                return ["sparse", array.shape, self._add(np.flatnonzero(is_set)), self._add(array[is_set])]
        return ["dense", self._add(array)]

    def _add(self, array: np.ndarray) -> str:
        name = str(len(self._arrays))
        self._arrays[name] = array
        return name


def read_archive(path: Path) -> Any:
    with path.open("rb") as file, np.load(file, allow_pickle=False) as arrays:
        return _assembled(json.loads(arrays[OUTLINE].tobytes()), arrays)


def _assembled(outline: Any, arrays: Any) -> Any:
    match outline:
        case ["transposed", cells, axes]:
            return _assembled(cells, arrays).transpose(axes)
        case ["dense", name]:
            return arrays[name]
        case ["sparse", shape, places, name]:
            values = arrays[name]
            array = np.zeros(shape, dtype=values.dtype)
            array.put(arrays[places], values)
            return array
        case ["texts", texts]:
            return np.array(texts, dtype=object)
        case ["list", items]:
            return [_assembled(item, arrays) for item in items]
        case ["tuple", items]:
            return tuple(_assembled(item, arrays) for item in items)
        case ["dict", pairs]:
            return {_assembled(key, arrays): _assembled(item, arrays) for key, item in pairs}
        case ["object", module, name, parts]:
            return _record_class(module, name)(**{key: _assembled(part, arrays) for key, part in parts.items()})
    return outline


def _record_class(module: str, name: str) -> Any:
    kind = getattr(importlib.import_module(module), name) if module.startswith(RECORD_CLASSES) else None
    if not (is_dataclass(kind) and kind.__module__ == module):
        raise TypeError(f"An archive cannot hold {module}.{name}.")
    return kind
