"""node2vec's random walks, in plain torch: PyG's need compiled extras."""

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.graphs.transforms.structural import adjacency


class Walker:
    """Second-order walks on the undirected graph, for all walkers at once. A node without edges stays where it is."""

    def __init__(self, graph: Graph) -> None:
        matrix = adjacency(graph.edge_index.cpu().numpy(), graph.num_nodes)
        is_alone = np.diff(matrix.indptr) == 0
        matrix = sparse.csr_array(matrix + sparse.diags_array(is_alone.astype(matrix.dtype), dtype=matrix.dtype))
        matrix.eliminate_zeros()
        matrix.sort_indices()
        self._num_nodes = graph.num_nodes
        self._starts = torch.from_numpy(matrix.indptr).long()
        self._neighbours = torch.from_numpy(matrix.indices).long()
        self._degrees = self._starts.diff()
        self._sorted_keys = torch.repeat_interleave(self._degrees) * graph.num_nodes + self._neighbours

    def walks(self, starts: Tensor, length: int, p: float, q: float) -> Tensor:
        """[walks, length]. Going back has weight 1/p, staying beside the last node 1, and moving on 1/q."""
        steps = [starts, self._step(starts)]
        while len(steps) < length:
            last, here = steps[-2:]
            is_biased = p != 1 or q != 1
            steps.append(self._biased_step(last, here, p, q) if is_biased else self._step(here))
        return torch.stack(steps, 1)

    def _step(self, here: Tensor) -> Tensor:
        degree = self._degrees.index_select(0, here)
        chosen = torch.randint(2**31, here.shape).remainder_(degree).add_(self._starts.index_select(0, here))
        return self._neighbours.index_select(0, chosen)

    def _biased_step(self, last: Tensor, here: Tensor, p: float, q: float) -> Tensor:
        """By rejection: each walker draws plain steps until one is accepted."""
        heaviest = max(1, 1 / p, 1 / q)
        new = self._step(here)
        waiting = torch.arange(len(here))
        while len(waiting):
            is_beside = self._are_joined(last[waiting], new[waiting])
            weight = torch.where(new[waiting] == last[waiting], 1 / p, torch.where(is_beside, 1.0, 1 / q))
            waiting = waiting[torch.rand(len(waiting)) * heaviest > weight]
            new[waiting] = self._step(here[waiting])
        return new

    def _are_joined(self, first: Tensor, second: Tensor) -> Tensor:
        keys = first * self._num_nodes + second
        places = torch.searchsorted(self._sorted_keys, keys).clamp(max=len(self._sorted_keys) - 1)
        return self._sorted_keys[places] == keys
