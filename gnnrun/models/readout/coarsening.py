"""Hierarchical pooling. Ties are never broken by a node's number, so results do not depend on the numbering."""

import numpy as np
import torch
import torch.nn.functional as F
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from torch import Tensor, nn
from torch_geometric.utils import to_dense_batch

from gnnrun.data.graph import Graph
from gnnrun.models.encoders.convolution.gcn import GCNLayer
from gnnrun.models.encoders.convolution.simple import SimpleLayer
from gnnrun.models.layers.selection import TIE, membership, top_nodes
from gnnrun.models.operator import propagation
from gnnrun.models.readout.pooling import AttentionPooling, FlatPooling, Pooled, pool
from gnnrun.options import Pooling

MATCHING_ROUNDS = 3


def make_pooling(kind: Pooling, width: int, levels: int, ratio: float, clusters: int) -> nn.Module:
    """The result has a `width`, and maps rows and their graph to `Pooled`."""
    if kind in ("topk", "sag"):
        return Hierarchy([DropNodes(width, ratio, attends=kind == "sag") for _ in range(levels)], width)
    if kind == "edge":
        return Hierarchy([ContractEdges(width) for _ in range(levels)], width)
    if kind == "diff":
        return DiffPool(width, clusters)
    return AttentionPooling(width) if kind == "attention" else FlatPooling(kind, width)


class Hierarchy(nn.Module):
    """Each level coarsens the graph and passes messages on it. The result adds up the mean ‖ max of every level."""

    def __init__(self, levels: list[nn.Module], width: int) -> None:
        super().__init__()
        self.levels, self.width = nn.ModuleList(levels), 2 * width
        self.layers = nn.ModuleList(SimpleLayer(width, width, False, "mean") for _ in levels)

    def forward(self, rows: Tensor, graph: Graph) -> Pooled:
        graph = _bare(graph)
        total = _mean_and_max(rows, graph)
        for level, layer in zip(self.levels, self.layers, strict=True):
            rows, graph = level(rows, graph)
            rows = F.relu(layer(rows, graph))
            total = total + _mean_and_max(rows, graph)
        return Pooled(total)


class DropNodes(nn.Module):
    """Keeps the best-scored nodes, gated by their score: a projection for top-k, a graph convolution for SAGPool."""

    def __init__(self, width: int, ratio: float, attends: bool) -> None:
        super().__init__()
        self.ratio, self.attends = ratio, attends
        self.score = GCNLayer(width, 1, True, "symmetric") if attends else nn.Linear(width, 1, bias=False)

    def forward(self, rows: Tensor, graph: Graph) -> tuple[Tensor, Graph]:
        score = self.score(rows, graph) if self.attends else self.score(rows)
        kept = top_nodes(score.squeeze(1), graph, self.ratio)
        return (rows * torch.tanh(score))[kept], graph.keep_nodes(kept)


class ContractEdges(nn.Module):
    """EdgePool: merges the ends of each edge that is the best at both of them, and scales the sum by its score."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.score = nn.Linear(width, 1)

    def forward(self, rows: Tensor, graph: Graph) -> tuple[Tensor, Graph]:
        ends, count = graph.edge_index[:, graph.edge_index[0] != graph.edge_index[1]], graph.num_nodes
        score = self.score(rows).squeeze(1)[ends].sum(0)
        chosen = _dominant(score.detach(), ends, count)
        source, target = ends[:, chosen].cpu().numpy()
        clusters, labels = connected_components(
            sparse.coo_array((np.ones(len(source)), (source, target)), shape=(count, count)), directed=False
        )
        cluster = torch.from_numpy(labels).to(ends)
        gate = score.new_ones(clusters).scatter_reduce(
            0, cluster[ends[0, chosen]], 0.5 + score[chosen].sigmoid(), "mean", include_self=False
        )
        merged = rows.new_zeros(clusters, rows.shape[1]).index_add(0, cluster, rows) * gate[:, None]
        joined = cluster[ends]
        keys = (joined[1] * clusters + joined[0])[joined[0] != joined[1]].unique()
        batch = cluster.new_empty(clusters).scatter_(0, cluster, membership(graph))
        index = torch.stack([keys % clusters, keys // clusters])
        return merged, Graph(x=rows.new_empty(clusters, 0), edge_index=index, batch=batch, num_graphs=graph.num_graphs)


class DiffPool(nn.Module):
    """Soft clusters S, then one layer on the cluster graph SᵀAS. The penalty is ‖A − SSᵀ‖/n plus the entropy of S,
    each averaged over graphs. A stays sparse throughout."""

    def __init__(self, width: int, clusters: int) -> None:
        super().__init__()
        self.assign, self.width = SimpleLayer(width, clusters, False, "mean"), 2 * width
        self.own, self.neighbours = nn.Linear(width, width), nn.Linear(width, width, bias=False)

    def forward(self, rows: Tensor, graph: Graph) -> Pooled:
        graph = _bare(graph)
        clustered, adjacency, link, entropy = self.coarsen(rows, self.assign(rows, graph), graph)
        spread = adjacency @ clustered / adjacency.sum(2, keepdim=True).clamp(min=1)
        coarse = F.relu(self.own(clustered) + self.neighbours(spread))
        return Pooled(
            _mean_and_max(rows, graph) + torch.cat([coarse.mean(1), coarse.amax(1)], 1), link.mean() + entropy.mean()
        )

    @staticmethod
    def coarsen(rows: Tensor, logits: Tensor, graph: Graph) -> tuple[Tensor, Tensor, Tensor, Tensor]:
        """SᵀH, SᵀAS, and the two penalties, for each graph."""
        shares, batch, operator = logits.softmax(1), membership(graph), propagation(graph, False, "none")
        padded, mask = to_dense_batch(
            torch.cat([shares, operator @ shares, rows], 1), batch, batch_size=graph.num_graphs
        )
        clusters = shares.shape[1]
        overlap, adjacency, clustered = (padded[:, :, :clusters].mT @ padded).split(
            [clusters, clusters, rows.shape[1]], 2
        )
        squares = operator.values.new_zeros(graph.num_graphs).index_add(
            0, batch[operator.pattern.row], operator.values**2
        )
        error = squares - 2 * adjacency.diagonal(dim1=1, dim2=2).sum(1) + overlap.square().sum((1, 2))
        entropy = pool(-(shares * logits.log_softmax(1)).sum(1, keepdim=True), graph, "mean").squeeze(1)
        return clustered, adjacency, error.clamp(min=1e-12).sqrt() / mask.sum(1), entropy


def _bare(graph: Graph) -> Graph:
    """Pooling reads which nodes are joined, and nothing else: weights may be negative."""
    x = torch.empty(graph.num_nodes, 0, device=graph.x.device)
    return Graph(
        x=x,
        edge_index=graph.edge_index,
        batch=graph.batch,
        num_graphs=graph.num_graphs,
        message_scale=graph.message_scale,
    )


def _mean_and_max(rows: Tensor, graph: Graph) -> Tensor:
    return torch.cat([pool(rows, graph, "mean"), pool(rows, graph, "max")], 1)


def _dominant(score: Tensor, ends: Tensor, nodes: int) -> Tensor:
    """A few rounds of greedy matching, done for all edges at once. Edges that tie are all taken."""
    chosen, free = torch.zeros_like(score, dtype=torch.bool), torch.ones(nodes, dtype=torch.bool, device=score.device)
    for _ in range(MATCHING_ROUNDS):
        open_edges = free[ends].all(0)
        offered = score.masked_fill(~open_edges, -torch.inf)
        best = offered.new_full((nodes,), -torch.inf).scatter_reduce(0, ends.flatten(), offered.repeat(2), "amax")
        chosen |= open_edges & (score + TIE * (1 + score.abs()) >= best[ends].amax(0))
        free[ends[:, chosen].flatten()] = False
    return chosen
