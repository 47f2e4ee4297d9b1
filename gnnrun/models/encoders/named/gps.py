"""GraphGPS (Rampášek et al. 2022, "Recipe for a General, Powerful, Scalable Graph Transformer")."""

from functools import partial
from typing import Any, Literal

from torch import nn

from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.models.encoder import Capabilities, Encoder, Encoding
from gnnrun.models.encoders.named import gated_gcn, gine, gps_layer
from gnnrun.models.encoders.named.layer import Convolve, RewrittenLayer, notes_on_types
from gnnrun.models.encoders.pyg.room import GPS_ROWS_PER_NODE, require_room_for_attention
from gnnrun.models.features import node_features
from gnnrun.models.layers.drop_edge import DropEdge
from gnnrun.models.layers.dropout import Dropout
from gnnrun.models.layers.neighbourhood import FLOATS_TO_SORT
from gnnrun.models.sparse import Linear
from gnnrun.models.stack import Activation
from gnnrun.options import Count, Depth, Rate, Width

Local = Literal["gine", "gated_gcn", "none"]
Norm = Literal["none", "batch", "layer"]

NORM_ARGUMENTS: dict[Norm, dict[str, Any]] = {
    "none": {"norm": None},
    "batch": {"norm": "batch_norm", "norm_kwargs": {"allow_single_element": True}},
    "layer": {"norm": "layer_norm", "norm_kwargs": {"mode": "node"}},
}
LOCAL_LAYERS: dict[Local, Convolve | None] = {"gine": gine.convolve, "gated_gcn": gated_gcn.convolve, "none": None}


class GPS(Encoder):
    """A linear map to `hidden` channels, `layers` of PyG's `GPSConv`, and a linear map to the output. A layer is

        H  = norm(X + local(X, E)) + norm(X + attention(X))          [num_nodes, hidden]
        X' = norm(H + MLP(H))

    In the attention each node sees every node of its own graph, and none of another graph in the batch. It knows
    nothing of the edges, which is why GPS is given an encoding of the structure, such as `transform=random_walk`.
    """

    def __init__(
        self,
        *,
        in_channels: int,
        out_channels: int,
        edge_channels: int = 0,
        local: Local = "gine",
        heads: Count = 4,
        attention_dropout: Rate = 0.0,
        most_nodes: Count = 10_000,
        layers: Depth = 3,
        hidden: Width = 64,
        dropout: Rate = 0.0,
        feature_norm: Norm = "batch",
        drop_edge: Rate = 0.0,
        activation: Activation = "relu",
    ) -> None:
        from torch_geometric.nn import GPSConv  # PyG takes seconds to import.

        super().__init__()
        if hidden % heads:
            raise InputError(f"hidden={hidden} is shared among model.heads={heads}. Make it a multiple of {heads}.")
        self.capabilities = Capabilities(
            reads_edges=local != "none",
            floats_per_edge=0 if local == "none" else FLOATS_TO_SORT + edge_channels,
            floats_per_node=GPS_ROWS_PER_NODE * hidden,
            why_no_reach="In model=gps every node attends to every other.",
        )
        self.most_nodes = most_nodes

        self.drop_edge = DropEdge(drop_edge)
        self.dropout = Dropout(dropout)
        self.input_projection = Linear(in_channels, hidden)
        self.layers = nn.ModuleList()
        convolve = partial(gps_layer.convolve, local=LOCAL_LAYERS[local], dropout=self.dropout)
        for _ in range(layers):
            conv = GPSConv(
                hidden,
                _local_conv(local, hidden, edge_channels),
                heads=heads,
                dropout=dropout,
                act=activation,
                attn_kwargs={"dropout": attention_dropout},
                **NORM_ARGUMENTS[feature_norm],
            )
            self.layers.append(RewrittenLayer(conv, convolve))
        self.output_projection = Linear(hidden, out_channels)

    def forward(self, graph: Graph) -> Encoding:
        """[num_nodes, in_channels] -> [num_nodes, out_channels]"""
        graph = self.drop_edge(graph)
        x = self.input_projection(self.dropout(node_features(graph)))
        embeddings = []
        for layer in self.layers:
            x = layer(x, graph)
            embeddings.append(x)
        return Encoding(self.output_projection(x), embeddings)

    def conflicts(self, graph: Graph) -> list[str]:
        largest = graph.members.most_nodes or graph.num_nodes
        if largest > self.most_nodes:
            return [
                f"model=gps compares all pairs of nodes, which is too slow for a graph of {largest:,}. "
                f"Use model=gine, or train with model.most_nodes above its {self.most_nodes:,}."
            ]
        require_room_for_attention(self, graph, "model=gps", "model.heads")
        return []

    def notes(self, graph: Graph) -> list[str]:
        return notes_on_types("GPS", graph)

    def unused_options(self) -> dict[str, str]:
        if self.capabilities.reads_edges:
            return {}
        return {"drop_edge": "with model.local=none no layer reads the edges"}


def _local_conv(kind: Local, channels: int, edge_channels: int) -> nn.Module | None:
    match kind:
        case "gine":
            return gine.gine_conv(channels, channels, channels, edge_channels)
        case "gated_gcn":
            return gated_gcn.gated_conv(channels, channels, edge_channels)
        case "none":
            return None
