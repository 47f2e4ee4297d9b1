"""From the embeddings s and t of two nodes to a score for the link between them.

Each decoder scores given pairs with `forward`, and some sources against all candidate targets with `against_all`:

    forward       [num_pairs, width] twice                     -> [num_pairs]
    against_all   [num_sources, width], [num_targets, width]   -> [num_sources, num_targets]
"""

from typing import Literal

import torch
from torch import Tensor, nn

from gnnrun.models.layers.mlp import two_layers

DecoderName = Literal["auto", "dot", "distance", "roles", "mlp", "distmult", "complex", "symmetric"]
"""`symmetric` is `dot`, or `distmult` for typed links."""


class Dot(nn.Module):
    """The inner product of the two embeddings. It cannot tell the two directions of a link apart."""

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        """s · t"""
        return (source * target).sum(-1)

    def against_all(self, source: Tensor, targets: Tensor) -> Tensor:
        return source @ targets.T


class Distance(nn.Module):
    """Nodes are linked if their embeddings lie within a learned radius of each other."""

    def __init__(self) -> None:
        super().__init__()
        self.radius = nn.Parameter(torch.tensor(2.0))

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        """radius − ‖s − t‖²"""
        return self.radius - (source - target).square().sum(-1)

    def against_all(self, source: Tensor, targets: Tensor) -> Tensor:
        return self.radius - torch.cdist(source, targets).square()


class Roles(nn.Module):
    """For directed links: one MLP gives a node's vector f and bias a as a source, and another its g and b as a target.

    Unlike `PairMLP`, it scores all pairs in one matrix product.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.as_source = two_layers(width, width, width + 1)
        self.as_target = two_layers(width, width, width + 1)
        self.scale = width**-0.25

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        """(s · t + f(s) · g(t)) / √width + a(s) + b(t)"""
        source, source_bias = self._in_role(source, self.as_source)
        target, target_bias = self._in_role(target, self.as_target)
        return (source * target).sum(-1) + source_bias + target_bias

    def against_all(self, source: Tensor, targets: Tensor) -> Tensor:
        source, source_bias = self._in_role(source, self.as_source)
        targets, target_bias = self._in_role(targets, self.as_target)
        return source @ targets.T + source_bias[:, None] + target_bias

    def _in_role(self, x: Tensor, role: nn.Module) -> tuple[Tensor, Tensor]:
        """The embeddings beside their vectors in this role, [rows, 2 × width], and their biases, [rows]."""
        out = role(x)
        bias = out[:, 0]
        vector = out[:, 1:]
        return torch.cat([x, vector], 1) * self.scale, bias


class PairMLP(nn.Module):
    """MLP(s ⊙ t ‖ s + t ‖ s − t). Unless `directed`, it reads |s − t|, so the order of the two does not matter.

    To label an edge, it can have several `outputs`, and read `extra` more columns, such as the edge's own features.
    """

    def __init__(self, width: int, directed: bool, outputs: int = 1, extra: int = 0) -> None:
        super().__init__()
        self.directed = directed
        self.mlp = two_layers(3 * width + extra, width, outputs)

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        """The only output, as a score."""
        return self.outputs(source, target).squeeze(-1)

    def outputs(self, source: Tensor, target: Tensor, *extra: Tensor) -> Tensor:
        """[num_pairs, width] twice, and any extra columns -> [num_pairs, outputs]"""
        difference = source - target
        if not self.directed:
            difference = difference.abs()
        return self.mlp(torch.cat([source * target, source + target, difference, *extra], -1))

    def against_all(self, source: Tensor, targets: Tensor) -> Tensor:
        return torch.stack([self(one_source.expand_as(targets), targets) for one_source in source])


def make_decoder(name: DecoderName, width: int, directed: bool) -> Dot | Distance | Roles | PairMLP:
    """The decoder for links without types. `auto` is `roles` for directed links, and otherwise `dot`."""
    if name == "mlp":
        return PairMLP(width, directed)
    if name == "distance":
        return Distance()
    if name == "roles" or (name == "auto" and directed):
        return Roles(width)
    return Dot()


def complex_product(first: Tensor, second: Tensor) -> Tensor:
    """The elementwise product of vectors that hold complex numbers: the real parts, then the imaginary ones.

    If the width is odd, the last column is a real number.
    """
    half = first.shape[-1] // 2
    first_real, first_imaginary, first_rest = first.tensor_split([half, 2 * half], -1)
    second_real, second_imaginary, second_rest = second.tensor_split([half, 2 * half], -1)
    real = first_real * second_real - first_imaginary * second_imaginary
    imaginary = first_real * second_imaginary + first_imaginary * second_real
    return torch.cat([real, imaginary, first_rest * second_rest], -1)
