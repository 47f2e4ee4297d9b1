"""The decoder of Wang, Yang and Zhang 2024, "Neural Common Neighbor with Completion for Link Prediction" (NCN)."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from gnnrun.data.gpu.sending import send_together
from gnnrun.models.layers.dropout import Dropout
from gnnrun.models.sparse import Pattern, SparseMatrix

DROPOUT = 0.3


class CommonNeighbours(nn.Module):
    """MLP(MLP(zᵢ ⊙ zⱼ) + β MLP(Σ zₖ)), where k runs over the nodes that are linked to both i and j.

    Two nodes' own embeddings cannot say which neighbours they share. In a directed graph, neighbours count either way,
    and the first MLP also reads zᵢ − zⱼ.
    """

    def __init__(self, width: int, directed: bool) -> None:
        super().__init__()
        self.directed = directed
        self.of_ends = nn.Sequential(*_hidden_layer(2 * width if directed else width, width), nn.Linear(width, width))
        self.of_neighbours = nn.Sequential(*_hidden_layer(width, width), nn.Linear(width, width, bias=False))
        self.beta = nn.Parameter(torch.ones(()))
        self.of_both = nn.Sequential(*_hidden_layer(width, width), nn.Linear(width, 1))

    def forward(self, z: Tensor, pairs: Tensor, adjacency: sparse.csr_array) -> Tensor:
        """[nodes, width], [2, pairs] and a symmetric [nodes, nodes] without loops -> [pairs]"""
        source, target = z.index_select(0, pairs[0]), z.index_select(0, pairs[1])
        ends = torch.cat([source * target, source - target], 1) if self.directed else source * target
        hidden = self.of_ends(ends)
        # Most pairs share no neighbour. Their term would be a constant, which the bias above stands for.
        sharing, shared = _shared_neighbours(pairs, adjacency)
        if len(sharing):
            hidden = hidden.index_add(0, sharing, (self.beta * self.of_neighbours(shared @ z)).to(hidden.dtype))
        return self.of_both(hidden).squeeze(1)


def _hidden_layer(in_channels: int, out_channels: int) -> list[nn.Module]:
    return [nn.Linear(in_channels, out_channels), nn.LayerNorm(out_channels), nn.ReLU(), Dropout(DROPOUT)]


def _shared_neighbours(pairs: Tensor, adjacency: sparse.csr_array) -> tuple[Tensor, SparseMatrix]:
    """Which pairs share any neighbour, and a matrix [those pairs, nodes] with a 1 for each that they share.

    The neighbours of the end that has fewer are looked up at the other, so that a hub costs little.
    """
    ends = pairs.cpu().numpy()
    degrees = np.diff(adjacency.indptr)[ends]
    fewer, more = np.where(degrees[0] <= degrees[1], ends, ends[::-1])
    tried = adjacency[fewer].tocoo()
    is_shared = adjacency[more[tried.row], tried.col] > 0 if tried.nnz else np.zeros(0, dtype=bool)
    sharing, row = np.unique(tried.row[is_shared], return_inverse=True)
    indices = [index.astype(np.int64) for index in (sharing, row, tried.col[is_shared])]
    of_pairs, rows, neighbours = send_together(indices, pairs.device)
    pattern = Pattern(rows, neighbours, (len(sharing), adjacency.shape[1]))
    return of_pairs, SparseMatrix(pattern, torch.ones(len(row), device=pairs.device))
