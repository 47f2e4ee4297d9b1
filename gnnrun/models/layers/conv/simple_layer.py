"""The layer of Morris et al. 2019, "Weisfeiler and Leman Go Neural: Higher-order Graph Neural Networks"."""

from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.layers.conv.propagate import propagate
from gnnrun.models.operator import at_targets
from gnnrun.models.sparse import Linear, NodeFeatures
from gnnrun.options import Normalization


class SimpleLayer(nn.Module):
    """X' = X W_own + S X W_neighbours + b. It equals PyG's `GraphConv`."""

    def __init__(self, in_channels: int, out_channels: int, self_loops: bool, normalization: Normalization) -> None:
        super().__init__()
        self.self_loops = self_loops
        self.normalization = normalization
        self.own = Linear(in_channels, out_channels)
        self.neighbours = Linear(in_channels, out_channels, bias=False)

    def forward(self, x: NodeFeatures, graph: Graph) -> Tensor:
        """[num_nodes, in_channels] -> [num_targets, out_channels]"""
        out = self.own(at_targets(x, graph))
        return out.add_(propagate(x, self.neighbours, graph, self.self_loops, self.normalization))
