"""From the embeddings s and t of two nodes to a score for the link between them.

Each decoder scores in three ways:

    forward       some pairs, from their embeddings     [num_pairs, width] twice    -> [num_pairs]
    among         many pairs, from those of all nodes   [num_nodes, width]          -> [num_pairs] for each pattern
    against_all   some sources with every target        [num_sources, width] and
                                                        [num_targets, width]        -> [num_sources, num_targets]
"""

from abc import ABC, abstractmethod
from typing import Literal, cast

import torch
from torch import Tensor, nn

from gnnrun.models.layers.mlp import two_layers
from gnnrun.models.sparse import Pattern
from gnnrun.models.speedups.pair_dots import pair_dots
from gnnrun.models.speedups.pair_linear import pair_linear

DecoderName = Literal["auto", "dot", "distance", "roles", "mlp", "ncn", "distmult", "complex", "rotate", "symmetric"]
"""`symmetric` is `dot`, or `distmult` for typed links."""


class Factored(nn.Module, ABC):
    """A score that is the dot product of a vector of the source and one of the target, each made once for a node."""

    @abstractmethod
    def factors(self, source: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        """A vector for each row of either."""

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        left, right = self.factors(source, target)
        return (left * right).sum(-1)

    def among(self, z: Tensor, *sets_of_pairs: Pattern) -> list[Tensor]:
        left, right = self.factors(z, z)
        return [pair_dots(pairs, left, right) for pairs in sets_of_pairs]

    def against_all(self, source: Tensor, targets: Tensor) -> Tensor:
        left, right = self.factors(source, targets)
        return left @ right.T


class Dot(Factored):
    """s · t, which cannot tell the two directions of a link apart."""

    def factors(self, source: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        return source, target


class Distance(Factored):
    """radius − ‖s − t‖²: nodes are linked if their embeddings lie within a learned radius of each other."""

    def __init__(self) -> None:
        super().__init__()
        self.radius = nn.Parameter(torch.tensor(2.0))

    def factors(self, source: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        """The score is 2 s · t + (radius − ‖s‖²) − ‖t‖². Those terms cancel, so they are kept small and precise."""
        centre = target.detach().mean(0, dtype=self.radius.dtype)
        source = source - centre
        target = target - centre
        source_bias = self.radius - source.square().sum(1, keepdim=True)
        target_bias = -target.square().sum(1, keepdim=True)
        return _with_biases([2 * source], source_bias, [target], target_bias)


class Roles(Factored):
    """(s · t + f(s) · g(t)) / √width + a(s) + b(t), for directed links.

    One MLP gives a node's vector f and bias a as a source, and another its g and b as a target.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.as_source = two_layers(width, width, width + 1)
        self.as_target = two_layers(width, width, width + 1)
        self.scale = width**-0.5

    def factors(self, source: Tensor, target: Tensor) -> tuple[Tensor, Tensor]:
        source_bias, source_vector = self.as_source(source).split([1, source.shape[1]], 1)
        target_bias, target_vector = self.as_target(target).split([1, target.shape[1]], 1)
        of_source = [source * self.scale, source_vector * self.scale]
        return _with_biases(of_source, source_bias, [target, target_vector], target_bias)


def _with_biases(
    of_source: list[Tensor], source_bias: Tensor, of_target: list[Tensor], target_bias: Tensor
) -> tuple[Tensor, Tensor]:
    """Each side's columns joined, with two more that add both biases to the dot product."""
    left = torch.cat([*of_source, source_bias, torch.ones_like(source_bias)], 1)
    right = torch.cat([*of_target, torch.ones_like(target_bias), target_bias], 1)
    return left, right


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
        difference = source - target
        if not self.directed:
            difference = difference.abs()
        return self.mlp(torch.cat([source * target, source + target, difference], -1)).squeeze(-1)

    def outputs_among(self, z: Tensor, pairs: Pattern, extra: Tensor | None = None) -> Tensor:
        """[num_nodes, width], and any extra columns of each pair -> [num_pairs, outputs]"""
        first, last = cast(nn.Linear, self.mlp[0]), self.mlp[-1]
        of_ends, of_extra = first.weight.tensor_split([3 * z.shape[1]], 1)
        hidden = pair_linear(pairs, z, of_ends, first.bias, self.directed)
        if extra is not None and extra.shape[1]:
            hidden.addmm_(extra, of_extra.T)
        return last(hidden.relu_())

    def among(self, z: Tensor, *sets_of_pairs: Pattern) -> list[Tensor]:
        return [self.outputs_among(z, pairs).squeeze(1) for pairs in sets_of_pairs]

    def against_all(self, source: Tensor, targets: Tensor) -> Tensor:
        return torch.stack([self(one_source.expand_as(targets), targets) for one_source in source])


def make_decoder(name: DecoderName, width: int, directed: bool) -> Factored | PairMLP:
    """The decoder for links without types. `auto` is `roles` for directed links, and otherwise `dot`."""
    if name == "mlp":
        return PairMLP(width, directed)
    if name == "distance":
        return Distance()
    if name == "roles" or (name == "auto" and directed):
        return Roles(width)
    return Dot()
