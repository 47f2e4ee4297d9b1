"""From the rows of two nodes to a score for the link between them."""

from typing import Literal

import torch
from torch import Tensor, nn

from gnnrun.models.aggregation import two_layers

DecoderName = Literal["auto", "dot", "distance", "bilinear", "mlp", "distmult", "complex", "symmetric"]
"""`symmetric` is `dot`, or `distmult` for typed links."""


class Dot(nn.Module):
    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        return (source * target).sum(-1)

    def against_all(self, source: Tensor, targets: Tensor) -> Tensor:
        return source @ targets.T


class Distance(nn.Module):
    """A learned radius less the squared distance."""

    def __init__(self) -> None:
        super().__init__()
        self.radius = nn.Parameter(torch.tensor(2.0))

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        return self.radius - (source - target).square().sum(-1)

    def against_all(self, source: Tensor, targets: Tensor) -> Tensor:
        return self.radius - torch.cdist(source, targets).square()


class Bilinear(nn.Module):
    """sᵀ·W·t + a·s + b·t, which tells a source s from a target t. It starts as the dot product."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.matrix = nn.Parameter(torch.eye(width))
        self.as_source = nn.Parameter(torch.zeros(width))
        self.as_target = nn.Parameter(torch.zeros(width))

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        """[pairs, width] twice -> [pairs]"""
        return ((source @ self.matrix + self.as_target) * target).sum(-1) + source @ self.as_source

    def against_all(self, source: Tensor, targets: Tensor) -> Tensor:
        return (source @ self.matrix + self.as_target) @ targets.T + (source @ self.as_source)[:, None]


class PairMLP(nn.Module):
    """An MLP of the product and the difference of two rows. Unless `directed`, their order does not matter."""

    def __init__(self, width: int, directed: bool, outputs: int = 1, extra: int = 0) -> None:
        super().__init__()
        self.directed, self.mlp = directed, two_layers(3 * width + extra, width, outputs)

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        return self.outputs(source, target).squeeze(-1)

    def outputs(self, source: Tensor, target: Tensor, *extra: Tensor) -> Tensor:
        difference = source - target if self.directed else (source - target).abs()
        return self.mlp(torch.cat([source * target, source + target, difference, *extra], -1))

    def against_all(self, source: Tensor, targets: Tensor) -> Tensor:
        return torch.stack([self(row.expand_as(targets), targets) for row in source])


def make_decoder(name: DecoderName, width: int, directed: bool) -> Dot | Distance | Bilinear | PairMLP:
    if name == "mlp":
        return PairMLP(width, directed)
    if name == "distance":
        return Distance()
    if name == "bilinear" or (name == "auto" and directed):
        return Bilinear(width)
    return Dot()


def complex_product(first: Tensor, second: Tensor) -> Tensor:
    """Of rows read as complex numbers: the real parts, then the imaginary ones. An odd last column is real."""
    half = first.shape[-1] // 2
    (a, b, rest), (c, d, other_rest) = (rows.tensor_split([half, 2 * half], -1) for rows in (first, second))
    return torch.cat([a * c - b * d, a * d + b * c, rest * other_rest], -1)
