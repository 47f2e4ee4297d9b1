"""How much to compute at a time, where a whole tensor would be far larger than the processor's cache."""

import torch

FLOATS_ON_A_GPU = 2**26
"""A GPU gains nothing from small chunks, so there they only bound the memory."""


def items_per_chunk(floats_per_item: int, floats_on_a_cpu: int, device: torch.device) -> int:
    """`floats_on_a_cpu` should stay in the cache, and yet be enough for Python's share of the time to be small."""
    floats = floats_on_a_cpu if device.type == "cpu" else FLOATS_ON_A_GPU
    return max(1, floats // max(1, floats_per_item))
