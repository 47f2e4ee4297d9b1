"""Sending a batch to a GPU without waiting for it.

A plain `to` waits until the GPU has done all earlier work. Without that wait, the CPU goes on to prepare the next batch
while the GPU trains on this one.
"""

from collections.abc import Sequence
from itertools import accumulate

import numpy as np
import torch
from torch import Tensor

MOST_PACKED_BYTES = 2**28
"""torch keeps pinned memory for reuse, so a whole large graph must not go through it."""
ALIGNMENT = 256
"""In bytes. Kernels read aligned tensors fastest."""


def send(values: Tensor | np.ndarray, device: torch.device) -> Tensor:
    return send_together([values], device)[0]


def send_together(values: Sequence[Tensor | np.ndarray], device: torch.device) -> list[Tensor]:
    """On a GPU, the results are views of one buffer, so none may be changed in place."""
    tensors = [
        value if isinstance(value, Tensor) else torch.from_numpy(np.ascontiguousarray(value)) for value in values
    ]
    if device.type != "cuda" or not all(tensor.is_cpu and not tensor.requires_grad for tensor in tensors):
        return [tensor.to(device) for tensor in tensors]
    tensors = [tensor.coalesce() if tensor.is_sparse else tensor for tensor in tensors]
    parts = [part for tensor in tensors for part in _dense_parts(tensor)]
    if sum(part.nbytes for part in parts) > MOST_PACKED_BYTES:
        return [tensor.to(device) for tensor in tensors]

    arrived = iter(in_one_copy(parts, device))
    return [
        _like_sparse(tensor, next(arrived), next(arrived)) if tensor.is_sparse else next(arrived) for tensor in tensors
    ]


def in_one_copy(tensors: Sequence[Tensor], device: torch.device) -> list[Tensor]:
    """For dense tensors on the CPU."""
    starts = list(accumulate((tensor.nbytes + -tensor.nbytes % ALIGNMENT for tensor in tensors), initial=0))

    def views_of(buffer: Tensor) -> list[Tensor]:
        return [
            buffer[start : start + tensor.nbytes].view(tensor.dtype).view(tensor.shape)
            for tensor, start in zip(tensors, starts, strict=False)
        ]

    can_pin = device.type == "cuda" and torch.backends.cuda.is_built()
    packed = torch.empty(starts[-1], dtype=torch.uint8, pin_memory=can_pin)
    for view, tensor in zip(views_of(packed), tensors, strict=True):
        view.copy_(tensor)
    return views_of(packed.to(device, non_blocking=True))


def _dense_parts(tensor: Tensor) -> list[Tensor]:
    return [tensor.indices(), tensor.values()] if tensor.is_sparse else [tensor]


def _like_sparse(tensor: Tensor, indices: Tensor, values: Tensor) -> Tensor:
    return torch.sparse_coo_tensor(indices, values, tensor.shape, is_coalesced=True, check_invariants=False)
