"""EdgePool (Diehl 2019, "Edge Contraction Pooling for Graph Neural Networks")."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.layers.top_k import TIE_TOLERANCE
from gnnrun.models.numbering import membership

MATCHING_ROUNDS = 3


class ContractEdges(nn.Module):
    """A level of a `Hierarchy` that merges the ends of each edge that has the best score at both of them.

    An edge's score is y_ij = w · (x_i + x_j) + 2b, and the merged node is (0.5 + sigmoid(y_ij)) (x_i + x_j). Edges that
    tie are all contracted, so a cluster may have more than two nodes.
    """

    def __init__(self, width: int) -> None:
        super().__init__()
        self.score = nn.Linear(width, 1)

    def forward(self, x: Tensor, graph: Graph) -> tuple[Tensor, Graph]:
        """[num_nodes, width] -> [num_clusters, width], and the graph of the clusters."""
        source, target = graph.edge_index
        edge_index = graph.edge_index[:, source != target]
        score = self.score(x).squeeze(1)[edge_index].sum(0)
        is_contracted = _greedy_matching(score.detach(), edge_index, graph.num_nodes)
        contracted = edge_index[:, is_contracted]
        num_clusters, cluster = _connected_components(contracted, graph.num_nodes)

        edge_gate = 0.5 + score[is_contracted].sigmoid()
        ungated = score.new_ones(num_clusters)  # What a node that merges with none keeps.
        gate = ungated.scatter_reduce(0, cluster[contracted[0]], edge_gate, "mean", include_self=False)
        merged = x.new_zeros(num_clusters, x.shape[1]).index_add(0, cluster, x)
        return merged * gate[:, None], _graph_of_clusters(graph, cluster, num_clusters)


def _greedy_matching(score: Tensor, edge_index: Tensor, num_nodes: int) -> Tensor:
    """A mask of the edges taken. Each round takes, all at once, those that are best at both of their free ends."""
    is_taken = torch.zeros_like(score, dtype=torch.bool)
    is_free = torch.ones(num_nodes, dtype=torch.bool, device=score.device)
    tolerance = TIE_TOLERANCE * (1 + score.abs())
    for _ in range(MATCHING_ROUNDS):
        is_open = is_free[edge_index].all(0)
        open_score = score.masked_fill(~is_open, -torch.inf)
        best_at_node = score.new_full((num_nodes,), -torch.inf)
        best_at_node.scatter_reduce_(0, edge_index.flatten(), open_score.repeat(2), "amax")
        best_at_either_end = best_at_node[edge_index].amax(0)
        is_taken |= is_open & (score + tolerance >= best_at_either_end)
        is_free[edge_index[:, is_taken].flatten()] = False
    return is_taken


def _connected_components(edge_index: Tensor, num_nodes: int) -> tuple[int, Tensor]:
    """How many there are, and the one that each node is in."""
    source, target = edge_index.cpu().numpy()
    adjacency = sparse.coo_array((np.ones(len(source)), (source, target)), shape=(num_nodes, num_nodes))
    num_components, component = sparse.csgraph.connected_components(adjacency, directed=False)
    return num_components, torch.from_numpy(component).to(edge_index)


def _graph_of_clusters(graph: Graph, cluster: Tensor, num_clusters: int) -> Graph:
    """It has one edge from a cluster to another wherever there was any between their nodes."""
    source, target = cluster[graph.edge_index]
    edge_numbers = (target * num_clusters + source)[source != target].unique()
    return Graph(
        x=torch.empty(num_clusters, 0, device=cluster.device),
        edge_index=torch.stack([edge_numbers % num_clusters, edge_numbers // num_clusters]),
        batch=cluster.new_empty(num_clusters).scatter_(0, cluster, membership(graph)),
        num_graphs=graph.num_graphs,
    )
