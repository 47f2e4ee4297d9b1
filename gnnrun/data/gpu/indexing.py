"""Counting and choosing with few waits for a GPU.

torch's `bincount`, `unique` and `nonzero` each make the CPU wait, to learn the size of their result.
"""

import torch
from torch import Tensor


def counts_of(index: Tensor, size: int) -> Tensor:
    """[size]: how often each number below `size` is in `index`."""
    if index.is_cpu:
        return torch.bincount(index, minlength=size)
    ones = torch.ones_like(index, dtype=torch.long)
    return ones.new_zeros(size).index_add_(0, index, ones)


def group_numbers(keys: Tensor) -> Tensor:
    """[num_keys]: the place of each among the distinct keys in rising order, as the inverse of `unique`."""
    in_order, order = keys.sort()
    starts_a_group = in_order.diff(prepend=in_order[:1]) != 0
    return torch.empty_like(order).scatter_(0, order, starts_a_group.cumsum(0))


def places_in(*masks: Tensor) -> list[Tensor]:
    """Where each mask is true. One wait serves them all."""
    if masks[0].is_cpu:
        return [mask.nonzero().squeeze(1) for mask in masks]
    counts = torch.stack([mask.sum() for mask in masks]).tolist()
    true_first = (mask.logical_not().byte().argsort(stable=True) for mask in masks)
    return [places[:count] for places, count in zip(true_first, counts, strict=True)]
