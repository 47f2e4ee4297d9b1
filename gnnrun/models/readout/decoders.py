"""From the rows of two nodes to a score for the link between them."""

from typing import Literal

import torch
from torch import Tensor, nn

from gnnrun.models.layers.aggregation import two_layers

DecoderName = Literal["auto", "dot", "distance", "roles", "mlp", "distmult", "complex", "symmetric"]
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


class Roles(nn.Module):
    """(s·t + f(s)·g(t)) / √width + a(s) + b(t), with one MLP for f and a of a source, and one for g and b.

    It knows direction, and unlike `PairMLP` it scores all pairs in one matrix product.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.as_source = two_layers(width, width, width + 1)
        self.as_target = two_layers(width, width, width + 1)
        self.scale = width**-0.25

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        """[pairs, width] twice -> [pairs]"""
        source, source_bias = self._in_role(source, self.as_source)
        target, target_bias = self._in_role(target, self.as_target)
        return (source * target).sum(-1) + source_bias + target_bias

    def against_all(self, source: Tensor, targets: Tensor) -> Tensor:
        source, source_bias = self._in_role(source, self.as_source)
        targets, target_bias = self._in_role(targets, self.as_target)
        return source @ targets.T + source_bias[:, None] + target_bias

    def _in_role(self, x: Tensor, role: nn.Module) -> tuple[Tensor, Tensor]:
        out = role(x)
        return torch.cat([x, out[:, 1:]], 1) * self.scale, out[:, 0]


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


def make_decoder(name: DecoderName, width: int, directed: bool) -> Dot | Distance | Roles | PairMLP:
    if name == "mlp":
        return PairMLP(width, directed)
    if name == "distance":
        return Distance()
    if name == "roles" or (name == "auto" and directed):
        return Roles(width)
    return Dot()


def complex_product(first: Tensor, second: Tensor) -> Tensor:
    """Of rows read as complex numbers: the real parts, then the imaginary ones. An odd last column is real."""
    half = first.shape[-1] // 2
    (a, b, rest), (c, d, other_rest) = (rows.tensor_split([half, 2 * half], -1) for rows in (first, second))
    return torch.cat([a * c - b * d, a * d + b * c, rest * other_rest], -1)
