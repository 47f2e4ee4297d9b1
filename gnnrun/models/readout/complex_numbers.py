"""Real vectors that hold complex numbers: the real parts, and then the imaginary ones.

If the width is odd, the last column is a real number.
"""

import torch
from torch import Tensor


def complex_product(first: Tensor, second: Tensor) -> Tensor:
    """Element by element."""
    first_real, first_imaginary, first_rest = _parts(first)
    second_real, second_imaginary, second_rest = _parts(second)
    real = first_real * second_real - first_imaginary * second_imaginary
    imaginary = first_real * second_imaginary + first_imaginary * second_real
    return torch.cat([real, imaginary, first_rest * second_rest], -1)


def conjugate(vectors: Tensor) -> Tensor:
    real, imaginary, rest = _parts(vectors)
    return torch.cat([real, -imaginary, rest], -1)


def squared_moduli(vectors: Tensor) -> Tensor:
    """[..., width] -> [..., the count of its numbers]"""
    real, imaginary, rest = _parts(vectors.square())
    return torch.cat([real + imaginary, rest], -1)


def unit_moduli(vectors: Tensor) -> Tensor:
    """Each number scaled to the modulus 1, so that a product with it is a rotation."""
    real, imaginary, rest = _parts(vectors)
    moduli = (real.square() + imaginary.square()).clamp(min=1e-12).sqrt()
    return torch.cat([real / moduli, imaginary / moduli, torch.ones_like(rest)], -1)


def _parts(vectors: Tensor) -> list[Tensor]:
    """The backward pass of `split` is one join, where that of `tensor_split` fills a whole tensor for each part."""
    half, rest = divmod(vectors.shape[-1], 2)
    return list(vectors.split([half, half, rest], -1))
