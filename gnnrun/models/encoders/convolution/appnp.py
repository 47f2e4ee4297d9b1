"""APPNP."""

from typing import Any

from torch import nn

from gnnrun.models.encoders.convolution.diffusion import Diffusion
from gnnrun.models.layers.dropout import Dropout
from gnnrun.models.sparse import Linear
from gnnrun.options import Rate, Unit, Width


class APPNP(Diffusion):
    """An MLP's predictions, spread by personalised PageRank."""

    def __init__(
        self, *, in_channels: int, hidden: Width = 64, dropout: Rate = 0.5, alpha: Unit = 0.1, **diffusion: Any
    ) -> None:
        width = diffusion["out_channels"]
        mlp = [Dropout(dropout), Linear(in_channels, hidden), nn.ReLU(), Dropout(dropout), Linear(hidden, width)]
        super().__init__(nn.Sequential(*mlp), width, alpha, **diffusion)
        self.floats_per_node = 2 * width  # The rounds are as wide as the output, whatever `hidden` is.
