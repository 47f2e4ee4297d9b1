"""The choices of `feature_norm`. Each is called as `norm(x, graph)`, and keeps the shape [num_nodes, channels]."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.options import FeatureNorm


class NoNorm(nn.Module):
    """X' = X"""

    def forward(self, x: Tensor, graph: Graph) -> Tensor:
        return x


class BatchNorm(nn.BatchNorm1d):
    """Standardises each channel over the nodes. Unlike torch's own, it can train on a single row."""

    def forward(self, x: Tensor, graph: Graph | None = None) -> Tensor:
        if x.numel() > self.num_features:
            return super().forward(x)
        if not self.track_running_stats:  # One row is its own mean, as it is of two copies.
            return super().forward(torch.cat([x, x]))[: len(x)]
        # One row has no variance, so the running statistics stand in.
        return F.batch_norm(x, self.running_mean, self.running_var, self.weight, self.bias, eps=self.eps)


class LayerNorm(nn.LayerNorm):
    """Standardises each node over its channels."""

    def forward(self, x: Tensor, graph: Graph | None = None) -> Tensor:
        return super().forward(x)


class PairNorm(nn.Module):
    """Centres the embeddings within each graph, and scales their mean square length to 1.

    Zhao and Akoglu 2020, "PairNorm: Tackling Oversmoothing in GNNs".
    """

    def __init__(self) -> None:
        import torch_geometric.nn  # PyG takes seconds to import, and most models need none of it.

        super().__init__()
        self.norm = torch_geometric.nn.PairNorm()

    def forward(self, x: Tensor, graph: Graph) -> Tensor:
        return self.norm(x, graph.batch, graph.num_graphs)


def make_norm(kind: FeatureNorm, channels: int) -> nn.Module:
    match kind:
        case "none":
            return NoNorm()
        case "batch":
            return BatchNorm(channels)
        case "layer":
            return LayerNorm(channels)
        case "pair":
            return PairNorm()


def reach_with_norm(hops: int, kind: FeatureNorm) -> int | None:
    """The reach of an encoder that passes messages over `hops` hops. PairNorm lets every node affect every other."""
    return None if kind == "pair" else hops
