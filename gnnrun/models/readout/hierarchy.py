"""Hierarchical pooling: the graph is made smaller step by step, and read at each size."""

import torch.nn.functional as F
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.layers.conv.simple_layer import SimpleLayer
from gnnrun.models.readout.pooling import Pooled, mean_and_max, structure_only


class Hierarchy(nn.Module):
    """Each level coarsens the graph and passes messages on it. The result adds up mean ‖ max over every level.

    A level maps embeddings and their graph to those of a smaller graph. It must never break a tie by a node's number,
    so that the result does not depend on the numbering.
    """

    def __init__(self, levels: list[nn.Module], width: int) -> None:
        super().__init__()
        self.width = 2 * width
        self.levels = nn.ModuleList(levels)
        self.layers = nn.ModuleList(SimpleLayer(width, width, self_loops=False, normalization="mean") for _ in levels)

    def forward(self, x: Tensor, graph: Graph) -> Pooled:
        """[num_nodes, width] -> [num_graphs, 2 × width]"""
        graph = structure_only(graph)
        out = mean_and_max(x, graph)
        for coarsen, layer in zip(self.levels, self.layers, strict=True):
            x, graph = coarsen(x, graph)
            x = F.relu(layer(x, graph))
            out = out + mean_and_max(x, graph)
        return Pooled(out)
