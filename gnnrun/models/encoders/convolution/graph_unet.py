"""Graph U-Net (Gao and Ji 2019, "Graph U-Nets"): convolve, keep the best nodes, convolve there, and put them back."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.models.encoder import Capabilities, Encoder, Encoding
from gnnrun.models.features import node_features
from gnnrun.models.layers.conv.gcn_layer import GCNLayer
from gnnrun.models.layers.drop_edge import DropEdge
from gnnrun.models.layers.dropout import Dropout
from gnnrun.models.layers.norm import make_norm
from gnnrun.models.layers.top_k import top_nodes
from gnnrun.models.layers.two_hops import expected_edges, two_hop_subgraph
from gnnrun.models.numbering import membership
from gnnrun.options import Depth, FeatureNorm, FixedSkip, Normalization, Positive, Rate, Share, Width
from gnnrun.system.memory import require_memory

MOST_NODES = 20_000
BYTES_PER_COARSE_EDGE = 120


class Level(NamedTuple):
    """The input graph, or one of the coarser graphs below it."""

    graph: Graph
    nodes: Tensor
    """The number that each of its nodes has in the input graph."""


class Descent(NamedTuple):
    """What the way up must know about one step of the way down."""

    finer: Level
    x: Tensor
    """The embeddings on the finer level."""
    kept: Tensor
    """Which of its nodes went down."""


class GraphUNet(Encoder):
    """`layers` GCN layers over (layers − 1) // 2 coarser levels. An even count puts two layers on the coarsest.

    Each convolves with A + 2I, as the paper does, so that a node counts itself double: that is `loop_weight`.

    A step down scores each node by y = tanh(x · p / ‖p‖), keeps the best `ratio` of them, and passes on y x. A step up
    puts the embeddings back among zeros, and `skip` joins them to those from the way down. A node that a level dropped
    keeps its last embedding in `Encoding.layers`.
    """

    def __init__(
        self,
        *,
        in_channels: int,
        out_channels: int,
        layers: Depth = 7,
        hidden: Width = 32,
        dropout: Rate = 0.0,
        input_dropout: Rate = 0.0,
        ratio: Share = 0.5,
        self_loops: bool = True,
        loop_weight: Positive = 2.0,
        normalization: Normalization = "symmetric",
        skip: FixedSkip = "residual",
        feature_norm: FeatureNorm = "none",
        drop_edge: Rate = 0.0,
    ) -> None:
        super().__init__()
        if skip == "initial":
            raise InputError("model=graph_unet joins its two halves with skip=residual, concat or none, not initial.")
        self.capabilities = Capabilities(needs_degrees=normalization != "none")
        self.num_levels = (layers - 1) // 2
        self.ratio = ratio
        self.skip = skip
        self.loop_weight = loop_weight if self_loops else None
        self.drop_edge = DropEdge(drop_edge)
        self.input_dropout = Dropout(input_dropout)
        self.dropout = Dropout(dropout)

        joined_width = 2 * hidden if skip == "concat" else hidden
        way_down = [hidden] * (layers - 1 - self.num_levels)
        way_up = [joined_width] * self.num_levels
        input_widths = [in_channels, *way_down, *way_up]
        output_widths = [hidden] * (layers - 1) + [out_channels]
        self.layers = nn.ModuleList(
            GCNLayer(input_width, output_width, self_loops, normalization, loop_weight)
            for input_width, output_width in zip(input_widths, output_widths, strict=True)
        )
        self.norms = nn.ModuleList(make_norm(feature_norm, hidden) for _ in range(layers - 1))
        self.directions = nn.Parameter(torch.empty(self.num_levels, hidden).uniform_(-1, 1) / hidden**0.5)

    def forward(self, graph: Graph) -> Encoding:
        """[num_nodes, in_channels] -> [num_nodes, out_channels]"""
        graph = self.drop_edge(graph)
        x = self.input_dropout(node_features(graph))
        level = Level(graph, torch.arange(graph.num_nodes, device=graph.x.device))
        descents: list[Descent] = []
        embeddings: list[Tensor] = []
        *hidden_layers, output_layer = self.layers
        for index, (layer, norm) in enumerate(zip(hidden_layers, self.norms, strict=True)):
            x = F.relu(norm(layer(x, level.graph), level.graph))
            embeddings.append(embeddings[-1].to(x.dtype).index_copy(0, level.nodes, x) if descents else x)
            if index < self.num_levels:
                coarse_x, kept = self._pool(x, level.graph, self.directions[index])
                descents.append(Descent(level, x, kept))
                level = Level(two_hop_subgraph(level.graph, kept, self.loop_weight), level.nodes[kept])
                x = coarse_x
            elif index >= len(hidden_layers) - self.num_levels:
                descent = descents.pop()
                level = descent.finer
                x = self._unpool(x, descent)
            x = self.dropout(x)
        out = output_layer(x, graph)
        return Encoding(out, [*embeddings, out])

    def unused_options(self) -> dict[str, str]:
        unused: dict[str, str] = {}
        if not self.num_levels:
            unused |= dict.fromkeys(("skip", "model.ratio"), "the U-Net has no coarser level below layers=3")
        if self.loop_weight is None:
            unused["model.loop_weight"] = "self_loops=false adds no loops"
        if len(self.layers) == 1:
            unused |= dict.fromkeys(("hidden", "feature_norm", "dropout"), "with layers=1 there is no hidden layer")
        return unused

    def conflicts(self, graph: Graph) -> list[str]:
        largest_graph = int(torch.bincount(membership(graph)).max())
        if self.num_levels and largest_graph > MOST_NODES:
            return [
                f"model=graph_unet squares the adjacency, so it takes at most {MOST_NODES:,} nodes. Try model=gcnii."
            ]
        require_memory(
            BYTES_PER_COARSE_EDGE * expected_edges(graph, self.num_levels, self.ratio),
            "model=graph_unet joins nodes that are two hops apart, which on this graph",
            "Lower model.ratio or layers, or use model=gcnii.",
        )
        return []

    def _pool(self, x: Tensor, graph: Graph, direction: Tensor) -> tuple[Tensor, Tensor]:
        """The embeddings of the nodes that go down, and which those are. The gate lets the scores learn."""
        score = torch.tanh(x @ F.normalize(direction, dim=0))
        kept = top_nodes(score, graph, self.ratio)
        return (x * score[:, None])[kept], kept

    def _unpool(self, x: Tensor, descent: Descent) -> Tensor:
        restored = torch.zeros_like(descent.x).index_copy(0, descent.kept, x.to(descent.x.dtype))
        if self.skip == "residual":
            return descent.x + restored
        if self.skip == "concat":
            return torch.cat([descent.x, restored], 1)
        return restored
