"""DiffPool (Ying et al. 2018, "Hierarchical Graph Representation Learning with Differentiable Pooling")."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.layers.conv.simple_layer import SimpleLayer
from gnnrun.models.numbering import Padding, graph_sizes, membership
from gnnrun.models.operator import propagation
from gnnrun.models.readout.pooling import Pooled, mean_and_max, pool, structure_only


class Clusters(NamedTuple):
    """The coarse graphs of a batch. C [num_nodes, clusters] holds each node's shares in the clusters of its graph."""

    x: Tensor
    """Cᵀ X: [num_graphs, clusters, width]"""
    adjacency: Tensor
    """Cᵀ A C: [num_graphs, clusters, clusters]"""
    link_loss: Tensor
    """‖A − C Cᵀ‖ over the number of nodes: [num_graphs]"""
    entropy: Tensor
    """The mean entropy of a node's shares: [num_graphs]"""


class DiffPool(nn.Module):
    """Assigns nodes softly to `clusters` clusters, and passes messages once between those.

    The result adds mean ‖ max over the nodes to the same over the clusters. Its penalty, the link loss plus the
    entropy, asks for crisp clusters of nodes that are joined.
    """

    def __init__(self, width: int, clusters: int) -> None:
        super().__init__()
        self.width = 2 * width
        self.assign = SimpleLayer(width, clusters, self_loops=False, normalization="mean")
        self.own = nn.Linear(width, width)
        self.neighbours = nn.Linear(width, width, bias=False)

    def forward(self, x: Tensor, graph: Graph) -> Pooled:
        """[num_nodes, width] -> [num_graphs, 2 × width]"""
        graph = structure_only(graph)
        clusters = soft_clusters(x, self.assign(x, graph), graph)
        degree = clusters.adjacency.sum(2, keepdim=True).clamp(min=1)
        neighbour_mean = clusters.adjacency @ clusters.x / degree
        coarse = F.relu(self.own(clusters.x) + self.neighbours(neighbour_mean))
        out = mean_and_max(x, graph) + torch.cat([coarse.mean(1), coarse.amax(1)], 1)
        return Pooled(out, penalty=clusters.link_loss.mean() + clusters.entropy.mean())


def soft_clusters(x: Tensor, logits: Tensor, graph: Graph) -> Clusters:
    """PyG's `dense_diff_pool` with C = softmax(`logits`), but the adjacency stays sparse throughout."""

    shares = logits.softmax(1)
    num_clusters = shares.shape[1]
    batch = membership(graph)
    adjacency = propagation(graph, self_loops=False, normalization="none")

    # One batched product gives Cᵀ C, Cᵀ A C and Cᵀ X.
    side_by_side = torch.cat([shares, adjacency @ shares, x], 1)
    padded = Padding.of(graph).pad(side_by_side)
    products = padded[:, :, :num_clusters].mT @ padded
    overlap, coarse_adjacency, coarse_x = products.split([num_clusters, num_clusters, x.shape[1]], 2)

    # ‖A − C Cᵀ‖² = ‖A‖² − 2 tr(Cᵀ A C) + ‖Cᵀ C‖², which needs no matrix of all pairs of nodes.
    graph_of_edge = batch[adjacency.pattern.row]
    squared_norm = adjacency.values.new_zeros(graph.num_graphs).index_add(0, graph_of_edge, adjacency.values**2)
    trace = coarse_adjacency.diagonal(dim1=1, dim2=2).sum(1)
    squared_error = squared_norm - 2 * trace + overlap.square().sum((1, 2))
    link_loss = squared_error.clamp(min=1e-12).sqrt() / graph_sizes(graph)

    node_entropy = -(shares * logits.log_softmax(1)).sum(1, keepdim=True)
    return Clusters(coarse_x, coarse_adjacency, link_loss, pool(node_entropy, graph, "mean").squeeze(1))
