"""Models whose rounds of propagation share one width, and have few weights or none."""

import torch
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.models.encoder import Encoder, Encoding
from gnnrun.models.layers.remedies import RowNorm, drop_edges
from gnnrun.models.operator import propagation
from gnnrun.models.sparse import Linear, features
from gnnrun.options import Depth, FeatureNorm, Normalization, Rate, Skip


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
