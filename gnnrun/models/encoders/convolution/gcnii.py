"""GCNII (Chen et al. 2020, "Simple and Deep Graph Convolutional Networks")."""

import math

import torch
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.dense import linear
from gnnrun.models.encoder import Encoder, Encoding
from gnnrun.models.encoders.convolution.diffusion import Diffusion
from gnnrun.models.features import node_features
from gnnrun.models.layers.drop_edge import DropEdge
from gnnrun.models.layers.dropout import Dropout
from gnnrun.models.sparse import Linear
from gnnrun.options import Depth, FeatureNorm, FixedSkip, NonNegative, Normalization, Positive, Rate, Unit, Width


class IdentityMapping(nn.Module):
    """X' = X ((1 − β) I + β W), with β = ln(θ / l + 1) in layer l. The deeper it is, the less it changes X."""

    def __init__(self, channels: int, theta: float, layer_number: int) -> None:
        super().__init__()
        self.beta = math.log(theta / layer_number + 1)
        self.weight = Linear(channels, channels, bias=False).weight

    def forward(self, x: Tensor) -> Tensor:
        """[num_nodes, channels] -> [num_nodes, channels]"""
        identity = torch.eye(len(self.weight), dtype=self.weight.dtype, device=self.weight.device)
        return linear(x, torch.lerp(identity, self.weight.t(), self.beta))


class GCNII(Encoder):
    """A GCN that can be deep. Each layer is (1 − α) S X + α X₀, an `IdentityMapping` and a ReLU.

    That is PyG's `GCN2Conv`. X₀ is a projection of the features.
    The layers' weights take `layer_weight_decay` in place of `weight_decay`.
    """

    def __init__(
        self,
        *,
        in_channels: int,
        out_channels: int,
        hidden: Width = 64,
        dropout: Rate = 0.6,
        alpha: Unit = 0.1,
        theta: Positive = 0.5,
        layer_weight_decay: NonNegative = 0.01,
        layers: Depth = 2,
        self_loops: bool = True,
        normalization: Normalization = "symmetric",
        skip: FixedSkip = "none",
        feature_norm: FeatureNorm = "none",
        drop_edge: Rate = 0.0,
    ) -> None:
        super().__init__()
        self.layer_weight_decay = layer_weight_decay
        self.drop_edge = DropEdge(drop_edge, summed_channels=layers * hidden)
        self.input_projection = nn.Sequential(Dropout(dropout), Linear(in_channels, hidden), nn.ReLU())
        if skip == "concat":  # These weights go unused. Drawing them keeps the results that each seed gave in 0.1.0.
            Linear(layers * hidden, out_channels)
        self.diffusion = Diffusion(
            hidden,
            alpha=alpha,
            dropout=dropout,
            updates=[IdentityMapping(hidden, theta, number) for number in range(1, layers + 1)],
            layers=layers,
            self_loops=self_loops,
            normalization=normalization,
            skip=skip,
            feature_norm=feature_norm,
        )
        self.output_projection = nn.Sequential(Dropout(dropout), Linear(self.diffusion.out_channels, out_channels))
        self.capabilities = self.diffusion.capabilities

    def forward(self, graph: Graph) -> Encoding:
        """[num_nodes, in_channels] -> [num_nodes, out_channels]"""
        graph = self.drop_edge(graph)
        initial = self.input_projection(node_features(graph))
        out, embeddings = self.diffusion(initial, graph)
        return Encoding(self.output_projection(out), embeddings)

    def own_weight_decay(self) -> dict[nn.Parameter, float]:
        return dict.fromkeys(self.diffusion.updates.parameters(), self.layer_weight_decay)
