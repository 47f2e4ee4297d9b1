"""Models whose rounds of propagation share one width, and have few weights or none."""

import math
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.models.dropout import Dropout
from gnnrun.models.encoder import Encoder, Encoding
from gnnrun.models.operator import propagation
from gnnrun.models.remedies import RowNorm, drop_edges
from gnnrun.models.sparse import Linear, features
from gnnrun.options import Depth, FeatureNorm, NonNegative, Normalization, Positive, Rate, Skip, Unit, Width


class Diffusion(Encoder):
    """H₀ = entry(X), then `layers` rounds of H ← step((1 − α)·S·H + α·H₀), then the head.

    `residual` and `initial` average with the earlier rows: a sum would double them every round.
    """

    def __init__(
        self,
        entry: nn.Module,
        width: int,
        alpha: float,
        *,
        out_channels: int,
        layers: Depth = 2,
        self_loops: bool = True,
        normalization: Normalization = "symmetric",
        skip: Skip = "none",
        feature_norm: FeatureNorm = "none",
        drop_edge: Rate = 0.0,
    ) -> None:
        super().__init__()
        if skip == "initial" and alpha:
            raise InputError("This model already has the skip=initial connection. Set its strength with model.alpha.")
        self.entry, self.alpha, self.skip, self.drop_edge = entry, alpha, skip, drop_edge
        self.operator = self_loops, normalization
        self.reach = None if feature_norm == "pair" else layers
        self.needs_degrees = normalization != "none"
        self.norms = nn.ModuleList(RowNorm(feature_norm, width) for _ in range(layers))
        self.head_width = width * (layers if skip == "concat" else 1)
        self.head: nn.Module = Linear(self.head_width, out_channels) if skip == "concat" else nn.Identity()

    def forward(self, graph: Graph) -> Encoding:
        if self.training:
            graph = drop_edges(graph, self.drop_edge)
        operator = propagation(graph, *self.operator)
        rows = first = self.entry(features(graph))
        seen = []
        for index, norm in enumerate(self.norms):
            new = operator @ self.before(rows)
            new = self.after(
                norm(torch.lerp(new, first.to(new.dtype), self.alpha) if self.alpha else new, graph), index
            )
            if self.skip in ("residual", "initial"):
                new = (new + (rows if self.skip == "residual" else first)) / 2
            seen.append(rows := new)
        return Encoding(self.head(torch.cat(seen, 1) if self.skip == "concat" else rows), seen)

    def before(self, rows: Tensor) -> Tensor:
        return rows

    def after(self, rows: Tensor, index: int) -> Tensor:
        return rows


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


class APPNP(Diffusion):
    """An MLP's predictions, spread by personalised PageRank."""

    def __init__(
        self, *, in_channels: int, hidden: Width = 64, dropout: Rate = 0.5, alpha: Unit = 0.1, **diffusion: Any
    ) -> None:
        width = diffusion["out_channels"]
        mlp = [Dropout(dropout), Linear(in_channels, hidden), nn.ReLU(), Dropout(dropout), Linear(hidden, width)]
        super().__init__(nn.Sequential(*mlp), width, alpha, **diffusion)
        self.floats_per_node = 2 * width  # The rounds are as wide as the output, whatever `hidden` is.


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
