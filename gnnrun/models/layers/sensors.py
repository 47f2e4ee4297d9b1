"""What a model learns about the sensors themselves: which is which, and which are joined.

Both modules map a graph to a graph, before the encoder reads it. In evaluation they detach what they add, so that the
graph is a constant, whose features and operator can be cached like those of any other.
"""

import torch
from torch import Tensor, nn

from gnnrun.data.graph import Graph

KEY_WIDTH = 16


class Identities(nn.Module):
    """Appends a learned vector for each sensor to its features. Pooling would otherwise lose which sensor said what."""

    def __init__(self, count: int, width: int) -> None:
        super().__init__()
        self.rows = nn.Parameter(0.5 * torch.randn(count, width))

    def forward(self, graph: Graph) -> Graph:
        """`graph.x`: [num_nodes, channels] -> [num_nodes, channels + width]"""
        assert graph.sensors is not None
        table = self.rows if self.training else self.rows.detach()
        identities = table.index_select(0, graph.sensors.identity)
        return graph.with_features(torch.cat([graph.x, identities], 1))


class LearnedGraph(nn.Module):
    """Learns the edges: each sensor i listens to `k` others, with weights softmax_j(q_i · k_j) over those.

    Training draws the k from the attention over all sensors, which starts nearly even, so at first any edge can be used
    and get a gradient. Evaluation takes the k strongest.
    """

    def __init__(self, nodes: int, k: int) -> None:
        super().__init__()
        self.k = min(k, nodes - 1)
        self.queries = nn.Parameter(0.1 * torch.randn(nodes, KEY_WIDTH))
        self.keys = nn.Parameter(0.1 * torch.randn(nodes, KEY_WIDTH))

    def forward(self, graph: Graph) -> Graph:
        """Gives each graph of the batch the same `nodes` × `k` weighted edges."""
        num_sensors = len(self.keys)
        device = self.keys.device
        source, weight = self._choose_sources()
        target = torch.arange(num_sensors, device=device).repeat_interleave(self.k)
        edge_index = torch.stack([source.flatten(), target])

        first_nodes = num_sensors * torch.arange(graph.num_graphs, device=device)
        batch_edge_index = (edge_index[:, None, :] + first_nodes[:, None]).flatten(1)
        return graph.with_edges(edge_index=batch_edge_index, edge_weight=weight.flatten().repeat(graph.num_graphs))

    def _choose_sources(self) -> tuple[Tensor, Tensor]:
        """The sensors that each one listens to, and their weights: both [nodes, k]."""
        is_self = torch.eye(len(self.keys), dtype=torch.bool, device=self.keys.device)
        scores = (self.queries @ self.keys.T).masked_fill(is_self, -torch.inf)
        if self.training:  # The top k after Gumbel noise are a draw from the softmax, without replacement.
            gumbel_noise = -torch.empty_like(scores).exponential_().log()
            source = (scores + gumbel_noise).topk(self.k).indices
        else:
            scores = scores.detach()
            source = scores.topk(self.k).indices
        return source, scores.gather(1, source).softmax(1)
