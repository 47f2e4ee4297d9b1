"""APPNP (Gasteiger et al. 2019, "Predict then Propagate: Graph Neural Networks meet Personalized PageRank")."""

from dataclasses import replace

from torch import nn

from gnnrun.data.graph import Graph
from gnnrun.models.encoder import Encoder, Encoding
from gnnrun.models.encoders.convolution.diffusion import Diffusion
from gnnrun.models.features import node_features
from gnnrun.models.layers.drop_edge import DropEdge
from gnnrun.models.layers.dropout import Dropout
from gnnrun.models.sparse import Linear
from gnnrun.options import Depth, FeatureNorm, FixedSkip, Normalization, Rate, Unit, Width


class APPNP(Encoder):
    """An MLP's predictions X₀, spread by `layers` rounds of personalised PageRank: X' = (1 − α) S X + α X₀."""

    def __init__(
        self,
        *,
        in_channels: int,
        out_channels: int,
        hidden: Width = 64,
        dropout: Rate = 0.5,
        alpha: Unit = 0.1,
        layers: Depth = 2,
        self_loops: bool = True,
        normalization: Normalization = "symmetric",
        skip: FixedSkip = "none",
        feature_norm: FeatureNorm = "none",
        drop_edge: Rate = 0.0,
    ) -> None:
        super().__init__()
        self.drop_edge = DropEdge(drop_edge, summed_channels=layers * out_channels)
        self.mlp = nn.Sequential(
            Dropout(dropout),
            Linear(in_channels, hidden),
            nn.ReLU(),
            Dropout(dropout),
            Linear(hidden, out_channels),
        )
        self.diffusion = Diffusion(
            out_channels,
            alpha=alpha,
            layers=layers,
            self_loops=self_loops,
            normalization=normalization,
            skip=skip,
            feature_norm=feature_norm,
        )
        self.output_projection = (
            Linear(self.diffusion.out_channels, out_channels) if skip == "concat" else nn.Identity()
        )
        # The rounds are as wide as the output, whatever `hidden` is.
        self.capabilities = replace(self.diffusion.capabilities, floats_per_node=2 * out_channels)

    def forward(self, graph: Graph) -> Encoding:
        """[num_nodes, in_channels] -> [num_nodes, out_channels]"""
        graph = self.drop_edge(graph)
        predictions = self.mlp(node_features(graph))
        out, embeddings = self.diffusion(predictions, graph)
        return Encoding(self.output_projection(out), embeddings)
