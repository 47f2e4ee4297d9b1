"""SGC."""

from typing import Any

import torch
from torch import nn

from gnnrun.data.graph import Graph
from gnnrun.models.encoder import Encoding
from gnnrun.models.encoders.convolution.diffusion import Diffusion
from gnnrun.models.layers.dropout import Dropout
from gnnrun.models.sparse import Linear
from gnnrun.options import Rate


class SGC(Diffusion):
    """S^K·X·W + b, with the map first so that the rounds are narrow."""

    def __init__(self, *, in_channels: int, dropout: Rate = 0.0, **diffusion: Any) -> None:
        width = diffusion["out_channels"]
        super().__init__(nn.Sequential(Dropout(dropout), Linear(in_channels, width, bias=False)), width, 0, **diffusion)
        self.bias = nn.Parameter(torch.zeros(width))
        self.floats_per_node = 2 * width  # The rounds are as wide as the output, whatever `hidden` is.

    def forward(self, graph: Graph) -> Encoding:
        output, layers = super().forward(graph)
        return Encoding(output + self.bias, layers)
