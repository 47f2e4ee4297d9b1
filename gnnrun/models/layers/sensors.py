"""What a model learns about the sensors themselves: who they are, and which are joined."""

import torch
from torch import nn

from gnnrun.data.graph import Graph

KEY_WIDTH = 16


class Identities(nn.Module):
    """Adds a learned row for each sensor to its features. Pooling would otherwise lose which sensor said what."""

    def __init__(self, count: int, width: int) -> None:
        super().__init__()
        self.rows = nn.Parameter(0.5 * torch.randn(count, width))

    def forward(self, graph: Graph) -> Graph:
        assert graph.sensors is not None
        rows = self.rows if self.training else self.rows.detach()
        return graph.with_features(torch.cat([graph.x, rows.index_select(0, graph.sensors.identity)], 1))


class LearnedGraph(nn.Module):
    """Attention between all pairs of sensors, of which each sensor keeps `k`.

    Training draws those k from the attention, which starts nearly even, so at first any edge can be used and get a
    gradient. Evaluation takes the k strongest.
    """

    def __init__(self, nodes: int, k: int) -> None:
        super().__init__()
        self.k = min(k, nodes - 1)
        self.queries, self.keys = (nn.Parameter(0.1 * torch.randn(nodes, KEY_WIDTH)) for _ in range(2))

    def forward(self, graph: Graph) -> Graph:
        nodes, device = len(self.keys), self.keys.device
        scores = (self.queries @ self.keys.T).masked_fill(torch.eye(nodes, dtype=torch.bool, device=device), -torch.inf)
        noise = -torch.empty_like(scores).exponential_().log() if self.training else 0
        source = (scores + noise).topk(self.k).indices
        weight = (scores if self.training else scores.detach()).gather(1, source).softmax(1)
        ends = torch.stack([source.flatten(), torch.arange(nodes, device=device).repeat_interleave(self.k)])
        copies = nodes * torch.arange(graph.num_graphs, device=device)[:, None]
        return graph.with_edges(
            edge_index=(ends[:, None] + copies).flatten(1), edge_weight=weight.flatten().repeat(graph.num_graphs)
        )
