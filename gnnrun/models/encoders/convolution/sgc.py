"""SGC (Wu et al. 2019, "Simplifying Graph Convolutional Networks")."""

from dataclasses import replace

import torch
from torch import nn

from gnnrun.data.graph import Graph
from gnnrun.models.encoder import Encoder, Encoding
from gnnrun.models.encoders.convolution.diffusion import Diffusion
from gnnrun.models.features import node_features
from gnnrun.models.layers.drop_edge import DropEdge
from gnnrun.models.layers.dropout import Dropout
from gnnrun.models.sparse import Linear
from gnnrun.options import Depth, FeatureNorm, FixedSkip, Normalization, Rate


class SGC(Encoder):
    """S^K X W + b, with K = `layers`. It equals PyG's `SGConv`, but W comes first so that the rounds are narrow."""

    def __init__(
        self,
        *,
        in_channels: int,
        out_channels: int,
        dropout: Rate = 0.0,
        layers: Depth = 2,
        self_loops: bool = True,
        normalization: Normalization = "symmetric",
        skip: FixedSkip = "none",
        feature_norm: FeatureNorm = "none",
        drop_edge: Rate = 0.0,
    ) -> None:
        super().__init__()
        self.drop_edge = DropEdge(drop_edge)
        self.input_projection = nn.Sequential(Dropout(dropout), Linear(in_channels, out_channels, bias=False))
        self.diffusion = Diffusion(
            out_channels,
            alpha=0.0,
            layers=layers,
            self_loops=self_loops,
            normalization=normalization,
            skip=skip,
            feature_norm=feature_norm,
        )
        self.output_projection = (
            Linear(self.diffusion.out_channels, out_channels) if skip == "concat" else nn.Identity()
        )
        self.bias = nn.Parameter(torch.zeros(out_channels))
        # The rounds are as wide as the output, whatever `hidden` is.
        self.capabilities = replace(self.diffusion.capabilities, floats_per_node=2 * out_channels)

    def forward(self, graph: Graph) -> Encoding:
        """[num_nodes, in_channels] -> [num_nodes, out_channels]"""
        graph = self.drop_edge(graph)
        x = self.input_projection(node_features(graph))
        out, embeddings = self.diffusion(x, graph)
        return Encoding(self.output_projection(out) + self.bias, embeddings)
