"""An MLP of a whole signal: the baseline for signals on one shared graph, which it does not read."""

from gnnrun.data.graph import Graph
from gnnrun.models.encoder import Capabilities, Encoder, Encoding
from gnnrun.models.layers.mlp import whole_graph_mlp
from gnnrun.options import Depth, Rate, Width


class Dense(Encoder):
    """An MLP from the features of all nodes to the outputs of all nodes. It depends on how they are numbered."""

    capabilities = Capabilities(reads_edges=False)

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
        self.num_layers = layers
        self.mlp = whole_graph_mlp(
            nodes * in_channels, nodes * out_channels, layers=layers, hidden=hidden, dropout=dropout, model_name="dense"
        )

    def forward(self, graph: Graph) -> Encoding:
        """[num_graphs × nodes, in_channels] -> [num_graphs × nodes, out_channels]"""
        signals = graph.x.to_dense().reshape(graph.num_graphs, -1)
        out = self.mlp(signals).view(graph.num_nodes, -1)
        return Encoding(out, [out])

    def unused_options(self) -> dict[str, str]:
        if self.num_layers == 1:
            return {"hidden": "with layers=1 there is no hidden layer"}
        return {}

    def conflicts(self, graph: Graph) -> list[str]:
        if graph.members.share_edges:
            return []
        return [
            "model=linear and model=dense need signals on one shared graph: sensors or ratings, without "
            "task.drop_nodes. Use model=mlp."
        ]
