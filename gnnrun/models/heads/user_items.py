"""What a user thinks of an item, from the embeddings of the two."""

from abc import ABC, abstractmethod

import torch
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.encoder import Encoder
from gnnrun.models.model import Head, Output
from gnnrun.models.sparse import Pattern
from gnnrun.models.speedups.pair_dots import pair_dots


class UserItemHead(Head, ABC):
    """Its `items` are pairs [2, pairs] of a user's node and an item's node."""

    @abstractmethod
    def forward(self, users: Tensor, items: Tensor, pairs: Pattern) -> Tensor:
        """[users, width] and [items, width] -> a score for each pair of a user and an item."""

    @abstractmethod
    def against_all(self, users: Tensor, items: Tensor) -> Tensor:
        """[users, width] and [items, width] -> [users, items]"""

    def read_out(self, encoder: Encoder, graph: Graph, items: Tensor) -> Output:
        z = encoder(graph).output
        return Output(self(z, z, Pattern(items[0], items[1], (len(z), len(z)))), z)


class PreferenceHead(UserItemHead):
    """u · i. Only the order of one user's scores has a meaning."""

    def forward(self, users: Tensor, items: Tensor, pairs: Pattern) -> Tensor:
        return pair_dots(pairs, users, items).float()

    def against_all(self, users: Tensor, items: Tensor) -> Tensor:
        return users @ items.T


class LevelHead(UserItemHead):
    """GC-MC's decoder. A level r has the logit Σ_b a_rb uᵀ P_b i, and the rating is the mean under their softmax."""

    levels: Tensor

    def __init__(self, levels: Tensor, width: int, bases: int) -> None:
        super().__init__()
        self.register_buffer("levels", levels.float(), persistent=False)
        self.bases = nn.Parameter(torch.stack([nn.init.orthogonal_(torch.empty(width, width)) for _ in range(bases)]))
        self.mixture = nn.Parameter(nn.init.xavier_uniform_(torch.empty(len(levels), bases)))
        self.bias = nn.Parameter(torch.zeros(len(levels), 1))

    def logits(self, users: Tensor, items: Tensor, pairs: Pattern) -> Tensor:
        """[levels, pairs]. A softmax over so few numbers is far quicker down the columns than along the rows."""
        by_basis = torch.stack([pair_dots(pairs, (users @ basis).to(items.dtype), items) for basis in self.bases])
        return torch.addmm(self.bias, self.mixture, by_basis.float()).float()

    def forward(self, users: Tensor, items: Tensor, pairs: Pattern) -> Tensor:
        return self.mean_of(self.logits(users, items, pairs))

    def mean_of(self, logits: Tensor) -> Tensor:
        """[levels, pairs] -> a rating for each pair."""
        return self.levels @ logits.softmax(0)

    def against_all(self, users: Tensor, items: Tensor) -> Tensor:
        by_basis = (users @ self.bases @ items.T).flatten(1)
        return self.mean_of(torch.addmm(self.bias, self.mixture, by_basis)).view(len(users), -1)
