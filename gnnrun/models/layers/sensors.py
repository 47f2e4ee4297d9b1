"""What a model learns about the sensors themselves: which is which, and which are joined.

The modules map a graph to a graph, before the encoder reads it. In evaluation they detach what they add, so that the
graph is a constant, whose features and operator can be cached like those of any other.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gnnrun.data.graph import Graph

KEY_WIDTH = 16
LEAST_WEIGHT = 1e-6
"""Some models divide by sums of weights."""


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


class SimilarIdentities(Identities):
    """Know Thy Neighbors: the learned vectors v also decide the edges, so the graph changes as they train.

    Sensor i listens to the `k` others with the highest cos(v_i, v_j), with weights (1 + cos) / 2. The last identity
    stands for sensors that training never met. Nothing is known of those, so it has no edges.
    """

    def __init__(self, count: int, width: int, k: int) -> None:
        super().__init__(count, width)
        self.k = min(k, count - 2)

    def forward(self, graph: Graph) -> Graph:
        """Appends the vectors, and gives each graph of the batch the same (count − 1) × `k` weighted edges."""
        table = self.rows if self.training else self.rows.detach()
        directions = F.normalize(table[:-1], dim=1)
        cosine = (directions @ directions.T).float()  # Mixed precision would make ties.
        strongest = _without_self(cosine).topk(self.k)
        weight = ((1 + strongest.values) / 2).clamp(min=LEAST_WEIGHT)
        return _listening_to(strongest.indices, weight, super().forward(graph))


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
        source, weight = self._choose_sources()
        return _listening_to(source, weight, graph)

    def _choose_sources(self) -> tuple[Tensor, Tensor]:
        """The sensors that each one listens to, and their weights: both [nodes, k]."""
        scores = _without_self(self.queries @ self.keys.T)
        if self.training:  # The top k after Gumbel noise are a draw from the softmax, without replacement.
            gumbel_noise = -torch.empty_like(scores).exponential_().log()
            source = (scores + gumbel_noise).topk(self.k).indices
        else:
            scores = scores.detach()
            source = scores.topk(self.k).indices
        return source, scores.gather(1, source).softmax(1)


def _without_self(scores: Tensor) -> Tensor:
    is_self = torch.eye(len(scores), dtype=torch.bool, device=scores.device)
    return scores.masked_fill(is_self, -torch.inf)


def _listening_to(source: Tensor, weight: Tensor, graph: Graph) -> Graph:
    """In each graph of the batch, node i gets edges from the nodes `source[i]`. Both tensors are [listeners, k]."""
    num_listeners, k = source.shape
    target = torch.arange(num_listeners, device=source.device).repeat_interleave(k)
    edge_index = torch.stack([source.flatten(), target])

    nodes_per_graph = graph.num_nodes // graph.num_graphs
    first_nodes = nodes_per_graph * torch.arange(graph.num_graphs, device=source.device)
    batch_edge_index = (edge_index[:, None, :] + first_nodes[:, None]).flatten(1)
    return graph.with_edges(edge_index=batch_edge_index, edge_weight=weight.flatten().repeat(graph.num_graphs))
