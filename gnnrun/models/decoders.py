"""From the rows of two nodes to a score for the link between them."""

from typing import Literal

import torch
from torch import Tensor, nn

from gnnrun.models.aggregation import two_layers

DecoderName = Literal["auto", "dot", "distance", "mlp", "distmult"]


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


def make_decoder(name: DecoderName, width: int, directed: bool) -> Dot | Distance | PairMLP:
    return PairMLP(width, directed) if name == "mlp" else Distance() if name == "distance" else Dot()
