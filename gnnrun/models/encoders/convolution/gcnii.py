"""GCNII."""

import math
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gnnrun.models.encoders.convolution.diffusion import Diffusion
from gnnrun.models.layers.dropout import Dropout
from gnnrun.models.sparse import Linear
from gnnrun.options import NonNegative, Positive, Rate, Unit, Width


class GCNII(Diffusion):
    """Round l ends in ReLU(P·((1 − β)·I + β·W)), with P = (1 − α)·S·H + α·H₀ and β = ln(θ/l + 1)."""

    def __init__(
        self,
        *,
        in_channels: int,
        hidden: Width = 64,
        dropout: Rate = 0.6,
        alpha: Unit = 0.1,
        theta: Positive = 0.5,
        layer_weight_decay: NonNegative = 0.01,
        **diffusion: Any,
    ) -> None:
        super().__init__(
            nn.Sequential(Dropout(dropout), Linear(in_channels, hidden), nn.ReLU()), hidden, alpha, **diffusion
        )
        self.dropout, self.theta, self.layer_weight_decay = Dropout(dropout), theta, layer_weight_decay
        self.weights = nn.ParameterList(Linear(hidden, hidden, bias=False).weight for _ in self.norms)
        self.head = nn.Sequential(Dropout(dropout), Linear(self.head_width, diffusion["out_channels"]))

    def before(self, rows: Tensor) -> Tensor:
        return self.dropout(rows)

    def after(self, rows: Tensor, index: int) -> Tensor:
        beta = math.log(self.theta / (index + 1) + 1)
        return F.relu(torch.addmm(rows, rows, self.weights[index], beta=1 - beta, alpha=beta), inplace=True)

    def own_weight_decay(self) -> dict[nn.Parameter, float]:
        return dict.fromkeys(self.weights, self.layer_weight_decay)
