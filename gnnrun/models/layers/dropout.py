"""Dropout that accepts sparse features, and is quick on the CPU."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gnnrun.models.sparse import NodeFeatures, SparseMatrix


class Dropout(nn.Module):
    """In training, zeroes each entry with probability `rate`, and scales up the others to keep the mean.

    On the CPU, drawing random numbers is most of the cost of `torch.nn.Dropout`. Here each 64-bit draw is cut into four
    small integers, or into eight if the rate is a multiple of 1/256, and each of those decides one entry.
    """

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate
        fits_a_byte = rate * 256 % 1 == 0
        self.draw_type = torch.int8 if fits_a_byte else torch.int16
        num_values = 256**self.draw_type.itemsize
        num_dropping_values = min(round(rate * num_values), num_values - 1)
        self.lowest_kept_value = torch.iinfo(self.draw_type).min + num_dropping_values
        self.scale = num_values / (num_values - num_dropping_values)

    @property
    def is_active(self) -> bool:
        return self.training and self.rate > 0

    def forward(self, x: NodeFeatures) -> NodeFeatures:
        """Keeps the shape of `x`. Of a sparse matrix only the stored entries are drawn for, since the rest are zero."""
        if not self.is_active:
            return x
        if isinstance(x, Tensor):
            return self._drop(x)
        return SparseMatrix(x.pattern, self._drop(x.values))

    def draw_mask(self, x: Tensor) -> Tensor:
        """A tensor like `x`, with 1 for each entry that is kept and 0 for each that is dropped."""
        return self.draw_compact_mask(x.shape, x.device).to(x.dtype)

    def draw_compact_mask(self, shape: tuple[int, ...], device: torch.device) -> Tensor:
        """The same in small integers, which are quicker to rearrange."""
        num_entries = math.prod(shape)
        num_draws = math.ceil(num_entries * self.draw_type.itemsize / 8)
        draws = torch.empty(num_draws, dtype=torch.int64, device=device).random_(-(2**63), None)
        small_draws = draws.view(self.draw_type)[:num_entries]
        return small_draws.ge_(self.lowest_kept_value).view(shape)

    def _drop(self, x: Tensor) -> Tensor:
        if not x.is_cpu:
            return F.dropout(x, self.rate)
        factors = self.draw_mask(x).mul_(self.scale)
        return x * factors if x.requires_grad else factors.mul_(x)
