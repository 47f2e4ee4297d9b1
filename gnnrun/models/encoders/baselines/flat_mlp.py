"""An MLP of a whole graph as one vector: the baseline that shows what permutation invariance is worth."""

import torch
from torch_geometric.utils import to_dense_adj, to_dense_batch

from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.models.encoder import Encoder, Encoding
from gnnrun.models.layers.mlp import whole_graph_mlp
from gnnrun.models.operator import edge_weights
from gnnrun.options import Depth, Rate, Width


class FlatMLP(Encoder):
    """MLP(flatten(A ‖ X)), with both padded to `nodes` nodes. Each node gets the output of its graph."""

    def __init__(
        self,
        *,
        in_channels: int,
        out_channels: int,
        nodes: int,
        layers: Depth = 2,
        hidden: Width = 64,
        dropout: Rate = 0.0,
    ) -> None:
        super().__init__()
        self.most_nodes = nodes
        flat_width = nodes * (nodes + in_channels)
        self.mlp = whole_graph_mlp(
            flat_width, out_channels, layers=layers, hidden=hidden, dropout=dropout, model_name="flat_mlp"
        )

    def forward(self, graph: Graph) -> Encoding:
        """[num_nodes, in_channels] -> [num_nodes, out_channels]"""
        assert graph.batch is not None
        if graph.members.most_nodes > self.most_nodes:
            raise InputError(
                f"model=flat_mlp was trained on graphs of at most {self.most_nodes} nodes, and cannot read larger ones."
            )
        weight = edge_weights(graph)
        if graph.message_scale is not None:
            weight = weight * graph.message_scale
        padding = {"max_num_nodes": self.most_nodes, "batch_size": graph.num_graphs}
        adjacency = to_dense_adj(graph.edge_index, graph.batch, weight, **padding)
        x, _ = to_dense_batch(graph.x.to_dense(), graph.batch, **padding)
        of_graphs = self.mlp(torch.cat([adjacency, x], 2).flatten(1))
        out = of_graphs[graph.batch]
        return Encoding(out, [out])

    def conflicts(self, graph: Graph) -> list[str]:
        if graph.batch is None:
            return ["model=flat_mlp is for whole graphs. For nodes, use model=mlp."]
        return []
