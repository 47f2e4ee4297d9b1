"""What a trained head makes of some embeddings."""

from functools import cached_property

import numpy as np
import torch
from scipy import sparse
from torch import Tensor, nn

from gnnrun.graphs.transforms.structural import adjacency
from gnnrun.models.heads.links import NeighbourHead, PairHead

LINKS_AT_A_TIME = 16_384


class LinkScores:
    """`known` are the links [2, count] among which a head may look for common neighbours."""

    def __init__(self, head: nn.Module, z: Tensor, known: np.ndarray) -> None:
        self.head = head
        self.z = z
        self._known = known

    def logits(self, links: Tensor) -> Tensor:
        """[2, pairs] or [3, triples] -> a logit for each."""
        graph = [self._neighbours] if isinstance(self.head, NeighbourHead) else []
        return torch.cat([self.head(self.z, chunk, *graph) for chunk in links.split(LINKS_AT_A_TIME, 1)]).float()

    def chances(self, links: np.ndarray) -> np.ndarray:
        on_device = torch.from_numpy(np.ascontiguousarray(links)).to(self.z.device)
        return self.logits(on_device).sigmoid().cpu().numpy()

    def against_all(self, sources: np.ndarray) -> Tensor:
        """[sources, nodes], of links without types."""
        if isinstance(self.head, PairHead):
            return self.head.decoder.against_all(self.z[sources], self.z)
        nodes = torch.arange(len(self.z), device=self.z.device)
        return self.logits(torch.cartesian_prod(nodes[sources], nodes).T).view(len(sources), -1)

    @cached_property
    def _neighbours(self) -> sparse.csr_array:
        return adjacency(self._known, len(self.z))
