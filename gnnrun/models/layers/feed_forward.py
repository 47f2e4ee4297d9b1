"""The feed-forward block of a transformer, as GNN+ puts it after each layer.

Luo et al. 2025, "Can Classic GNNs Be Strong Baselines for Graph-level Tasks?".
"""

from collections.abc import Callable

from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.layers.dropout import Dropout
from gnnrun.models.layers.norm import make_norm
from gnnrun.models.sparse import Linear
from gnnrun.options import FeatureNorm

EXPANSION = 2
"""How many times wider its inner layer is."""
ROWS_KEPT = 3 * EXPANSION + 3
"""For the backward pass, in rows as wide as its input: the inner layer around dropout, its mask, and three others."""


class FeedForward(nn.Module):
    """X' = norm(H + MLP(H)), with H = norm(X). Dropout follows both of the MLP's layers."""

    def __init__(
        self, channels: int, norm: FeatureNorm, activation: Callable[[Tensor], Tensor], dropout: Dropout
    ) -> None:
        super().__init__()
        self.first_norm = make_norm(norm, channels)
        self.widen = Linear(channels, EXPANSION * channels)
        self.narrow = Linear(EXPANSION * channels, channels)
        self.last_norm = make_norm(norm, channels)
        self.activation = activation
        self.dropout = dropout

    def forward(self, x: Tensor, graph: Graph) -> Tensor:
        """[num_nodes, channels] -> [num_nodes, channels]"""
        x = self.first_norm(x, graph)
        inner = self.dropout(self.activation(self.widen(x)))
        return self.last_norm(x + self.dropout(self.narrow(inner)), graph)
