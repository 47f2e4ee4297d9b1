"""An MLP of the whole graph as one vector."""

import torch
from torch_geometric.utils import to_dense_adj, to_dense_batch

from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.models.encoder import Encoder, Encoding
from gnnrun.models.encoders.baselines.dense import plain_mlp
from gnnrun.options import Depth, Rate, Width


class FlatMLP(Encoder):
    """An MLP of the adjacency matrix and the features, padded and flattened. Each node gets its graph's row."""

    def __init__(
        self,
        *,
        nodes: int,
        in_channels: int,
        out_channels: int,
        layers: Depth = 2,
        hidden: Width = 64,
        dropout: Rate = 0.0,
    ) -> None:
        super().__init__()
        self.nodes = nodes
        self.mlp = plain_mlp(
            [nodes * (nodes + in_channels), *[hidden] * (layers - 1), out_channels], dropout, "flat_mlp"
        )

    def forward(self, graph: Graph) -> Encoding:
        assert graph.batch is not None
        if graph.members.most_nodes > self.nodes:
            raise InputError(
                f"model=flat_mlp was trained on graphs of at most {self.nodes} nodes, and cannot read larger ones."
            )
        weights = graph.edge_weight
        if graph.message_scale is not None:
            weights = graph.message_scale * (1 if weights is None else weights)
        sizes = {"max_num_nodes": self.nodes, "batch_size": graph.num_graphs}
        blocks = (
            to_dense_adj(graph.edge_index, graph.batch, weights, **sizes),
            to_dense_batch(graph.x.to_dense(), graph.batch, **sizes)[0],
        )
        rows = self.mlp(torch.cat(blocks, 2).flatten(1))[graph.batch]
        return Encoding(rows, [rows])

    def conflicts(self, graph: Graph) -> list[str]:
        return [] if graph.batch is not None else ["model=flat_mlp is for whole graphs. For nodes, use model=mlp."]
