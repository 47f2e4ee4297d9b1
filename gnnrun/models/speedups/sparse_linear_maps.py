"""Sparse features for a layer that expects dense ones.

On a bag of words, most of a first layer's time goes into its linear map of features that are nearly all zero. PyG's
layers need a dense tensor, so they get one. But when they map that very tensor, only its entries are multiplied.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch.nn.functional as F
from torch import Tensor
from torch.overrides import TorchFunctionMode

from gnnrun.models.sparse import SparseMatrix, linear_map


class SparseLinearMaps(TorchFunctionMode):
    """Inside it, `F.linear(dense, ...)` is computed from `entries`. The two must go on holding the same numbers."""

    def __init__(self, dense: Tensor, entries: SparseMatrix) -> None:
        super().__init__()
        self.dense = dense
        self.entries = entries

    def __torch_function__(
        self, function: Callable, types: Any, args: Sequence[Any] = (), kwargs: dict[str, Any] | None = None
    ) -> Any:
        kwargs = kwargs or {}
        if function is F.linear and args and args[0] is self.dense:
            return linear_map(self.entries, *args[1:], **kwargs)
        return function(*args, **kwargs)
