"""Top-k pooling (Gao and Ji 2019, "Graph U-Nets") and SAGPool (Lee et al. 2019, "Self-Attention Graph Pooling")."""

import torch
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.layers.conv.gcn_layer import GCNLayer
from gnnrun.models.layers.top_k import top_nodes


class DropNodes(nn.Module):
    """A level of a `Hierarchy` that keeps the `ratio` of nodes with the best score y, as x'_i = tanh(y_i) x_i.

    The score is a projection of the node's embedding, or a graph convolution if it `attends`, as in SAGPool.
    """

    def __init__(self, width: int, ratio: float, attends: bool) -> None:
        super().__init__()
        self.ratio = ratio
        self.attends = attends
        self.score: nn.Module
        if attends:
            self.score = GCNLayer(width, 1, self_loops=True, normalization="symmetric")
        else:
            self.score = nn.Linear(width, 1, bias=False)

    def forward(self, x: Tensor, graph: Graph) -> tuple[Tensor, Graph]:
        """[num_nodes, width] -> [num_kept, width], and the subgraph on those nodes."""
        score = self.score(x, graph) if self.attends else self.score(x)
        kept = top_nodes(score.squeeze(1), graph, self.ratio)
        gated = x * torch.tanh(score)
        return gated[kept], graph.keep_nodes(kept)
