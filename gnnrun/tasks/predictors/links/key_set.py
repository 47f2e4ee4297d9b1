"""Asking quickly whether many numbers are in a set, as training does of each negative at each step."""

import torch
from torch import Tensor

SLOTS_PER_KEY = 16
MULTIPLIER = 0x9E3779B97F4A7C15 - 2**64
"""2⁶⁴ over the golden ratio, as a signed integer. Multiplying by it mixes all bits of a key into the highest ones."""


class KeySet:
    """A binary search for each number would cost more than the training step. So a table of hashes first clears all
    but about one in `SLOTS_PER_KEY` of those that are absent, and only the rest are searched for. The answer is exact.
    """

    def __init__(self, keys: Tensor) -> None:
        self._sorted = keys.sort().values
        self._bits = (SLOTS_PER_KEY * max(1, len(self._sorted))).bit_length()
        self._is_taken = torch.zeros(2**self._bits, dtype=torch.bool, device=keys.device)
        self._is_taken.index_fill_(0, self._slots(self._sorted), True)

    def has(self, keys: Tensor) -> Tensor:
        """[num_keys] -> [num_keys] of bool"""
        if not keys.is_cpu and len(self._sorted):  # A GPU would rather search for all than wait to learn for which.
            return self._searched_for(keys)
        found = self._is_taken.index_select(0, self._slots(keys))
        doubtful = found.nonzero().squeeze(1)
        return found.scatter_(0, doubtful, self._searched_for(keys.index_select(0, doubtful)))

    def _searched_for(self, keys: Tensor) -> Tensor:
        places = torch.searchsorted(self._sorted, keys).clamp_(max=len(self._sorted) - 1)
        return self._sorted.index_select(0, places) == keys

    def _slots(self, keys: Tensor) -> Tensor:
        return (keys * MULTIPLIER).bitwise_right_shift_(64 - self._bits).bitwise_and_(2**self._bits - 1)
