"""Tensors in plain containers, as JSON and NumPy arrays. Unlike torch's own files, neither is a pickle."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

Arrays = dict[str, np.ndarray]


def to_json(value: Any, arrays: Arrays) -> Any:
    """Each tensor is added to `arrays`, and its name there takes its place.

    Every JSON object says what it stands for, since JSON has no tuples, and no keys other than text.
    Raises TypeError for anything else, and for a tensor that NumPy cannot hold, such as a sparse one.
    """
    match value:
        case Tensor():
            name = str(len(arrays))
            arrays[name] = value.numpy(force=True)
            return {"tensor": name}
        case dict():
            return {"dict": [[to_json(key, arrays), to_json(item, arrays)] for key, item in value.items()]}
        case tuple():
            return {"tuple": [to_json(item, arrays) for item in value]}
        case list():
            return [to_json(item, arrays) for item in value]
        case None | bool() | int() | float() | str():
            return value
    raise TypeError(f"a {type(value).__name__} is neither a tensor nor a plain value")


def from_json(value: Any, arrays: Arrays) -> Any:
    match value:
        case {"tensor": name}:
            return torch.from_numpy(arrays[name])
        case {"dict": pairs}:
            return {from_json(key, arrays): from_json(item, arrays) for key, item in pairs}
        case {"tuple": items}:
            return tuple(from_json(item, arrays) for item in items)
        case list():
            return [from_json(item, arrays) for item in value]
    return value
