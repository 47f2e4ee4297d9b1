"""Dropout that takes sparse rows, and is quick on the CPU."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gnnrun.models.sparse import Rows, SparseMatrix


class Dropout(nn.Module):
    """Drawing random numbers is most of the cost on CPU, so each 64-bit draw decides four entries, or eight if the
    rate is a multiple of 1/256."""

    def __init__(self, rate: float) -> None:
        super().__init__()
        self.rate = rate
        self.draw_type = torch.int16 if rate * 256 % 1 else torch.int8
        levels = 256**self.draw_type.itemsize
        dropped = min(round(rate * levels), levels - 1)
        self.lowest_kept, self.scale = dropped - levels // 2, levels / (levels - dropped)

    def forward(self, rows: Rows) -> Rows:
        if not self.training or not self.rate:
            return rows
        if isinstance(rows, Tensor):
            return self._drop(rows)
        return SparseMatrix(rows.pattern, self._drop(rows.values))

    def relu_and_drop_(self, rows: Tensor) -> Tensor:
        """Training's dropout(relu(rows)), in place. ReLU passes no gradient through a zero, so no mask is kept."""
        rows.mul_(self.scale).detach().mul_(self._kept(rows))
        return rows.relu_()

    def _drop(self, values: Tensor) -> Tensor:
        return values * self._kept(values).mul_(self.scale) if values.is_cpu else F.dropout(values, self.rate)

    def _kept(self, values: Tensor) -> Tensor:
        count = values.numel()
        draws = torch.empty(-(-count * self.draw_type.itemsize // 8), dtype=torch.int64).random_(-(2**63), None)
        return draws.view(self.draw_type)[:count].ge_(self.lowest_kept).to(values.dtype).view(values.shape)
