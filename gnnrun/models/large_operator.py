"""The operator of a large graph without weights, which keeps no number for each edge.

Every normalisation is diag(l) (A + diag(loops)) diag(r), for vectors that follow from the degrees. So a product needs
only the sources of the edges, which the sampler holds anyway.
"""

import copy
from collections.abc import Callable
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.data.large import stretches
from gnnrun.models.incoming import incoming
from gnnrun.models.sparse import Pattern, SparseMatrix
from gnnrun.options import Normalization
from gnnrun.processes.team import ALONE, Team


def suits_large_operator(graph: Graph) -> bool:
    return graph.is_large and graph.x.is_cpu and graph.edge_weight is None and graph.message_scale is None


class LargeOperator(SparseMatrix):
    """What is more than a product, such as a gradient or the entries, comes from the matrix that `spell_out` builds."""

    def __init__(
        self, graph: Graph, loops: Tensor, normalization: Normalization, spell_out: Callable[[], SparseMatrix]
    ) -> None:
        """`loops` is [num_nodes], with the weight of the self-loop that each node is given, or 0."""
        self.shape = (graph.num_nodes, graph.num_nodes)
        self._incoming = incoming(graph)
        self._loops = loops
        self._team = ALONE
        self._spell_out = spell_out
        degree = torch.from_numpy(np.diff(self._incoming.starts)).float() + loops
        degree = degree.masked_fill(degree == 0, torch.inf)
        self._left = degree.pow({"none": 0, "mean": -1, "symmetric": -0.5}[normalization])
        self._right = self._left if normalization == "symmetric" else None

    @cached_property
    def _in_full(self) -> SparseMatrix:
        return self._spell_out()

    @property
    def pattern(self) -> Pattern:  # type: ignore[override]
        return self._in_full.pattern

    @property
    def values(self) -> Tensor:  # type: ignore[override]
        return self._in_full.values

    @property
    def symmetric(self) -> bool:  # type: ignore[override]
        return self._in_full.symmetric

    @property
    def num_entries(self) -> int:
        return len(self._incoming.sources) + int(self._loops.count_nonzero())

    def __matmul__(self, dense: Tensor) -> Tensor:
        return self._in_full @ dense if dense.requires_grad and torch.is_grad_enabled() else self.product(dense)

    def scaled(self, factor: float) -> SparseMatrix:
        scaled = copy.copy(self)
        scaled._left = factor * self._left
        scaled._spell_out = lambda: self._in_full.scaled(factor)
        vars(scaled).pop("_in_full", None)
        return scaled

    def shared_by(self, team: Team) -> "LargeOperator":
        """All of `team` must take each product at once. Each process computes its own rows, and all get the whole."""
        shared = copy.copy(self)
        shared._team = team
        return shared

    def fixed_product(self, constant: Tensor) -> Tensor:
        """It is remembered only in training on the whole graph, which has far more to keep."""
        return self._in_full.fixed_product(constant) if torch.is_grad_enabled() else self.product(constant)

    def product(self, dense: Tensor, transposed: bool = False) -> Tensor:
        if transposed:
            return self._in_full.product(dense, transposed)
        dense = dense.detach().contiguous()
        out = torch.empty_like(dense)
        mean_degree = len(self._incoming.sources) // len(dense)
        own = self._team.share_of(len(dense))
        for stretch in stretches(own.stop - own.start, max(mean_degree, dense.shape[1])):
            rows = slice(own.start + stretch.start, own.start + stretch.stop)
            out[rows] = self._rows_of_product(dense, rows)
        return self._team.exchange_shares_(out)

    def _rows_of_product(self, dense: Tensor, rows: slice) -> Tensor:
        starts = self._incoming.starts[rows.start : rows.stop + 1]
        sources = torch.from_numpy(self._incoming.sources[starts[0] : starts[-1]])
        offsets = torch.from_numpy(starts - starts[0]).int()
        weights = None if self._right is None else self._right.index_select(0, sources).to(dense.dtype)
        sums, *_ = torch.embedding_bag(dense, sources, offsets, per_sample_weights=weights, include_last_offset=True)
        of_own = self._loops[rows] if self._right is None else self._loops[rows] * self._right[rows]
        return sums.addcmul_(of_own[:, None], dense[rows]).mul_(self._left[rows, None])
