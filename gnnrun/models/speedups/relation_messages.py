"""R-GCN's messages x_j W_r, only for the pairs of a node j and a relation r under which it sends any.

In a knowledge graph, a node has few of the relations: of AIFB's 745,650 pairs, 26,425 occur.
"""

import math
from functools import cached_property

import torch
from torch import Tensor

from gnnrun.data.gpu.indexing import counts_of
from gnnrun.data.graph import Graph
from gnnrun.models.sparse import NodeFeatures, Pattern, SparseMatrix, linear_map

MOST_WASTE = 4
"""Up to so many pairs for each that occurs, one wide product for them all is quicker than choosing."""
TILE_OVERHEAD = 64
"""Copying a relation's matrix for a tile costs about as much as multiplying so many rows by it."""


class AllMessages:
    """A row for each node and, within that, each relation. The message of edge k is in row `row_of_edge[k]`."""

    def __init__(self, graph: Graph) -> None:
        assert graph.edge_type is not None
        self.num_rows = graph.num_nodes * graph.num_relations
        self.row_of_edge = graph.edge_index[0] * graph.num_relations + graph.edge_type

    def __call__(self, x: NodeFeatures, weights: Tensor, mix: Tensor | None) -> Tensor:
        """[num_nodes, in_channels] -> [num_rows, out_channels]

        `weights` is [in_channels, matrices, out_channels], and `mix` is [relations, matrices] if they are bases.
        """
        return linear_map(x, _of_relations(weights, mix).flatten(1).T).reshape(self.num_rows, weights.shape[2])


class SentMessages:
    """The same, with rows only for the pairs that occur.

    They are in the order of their relations, each of which is padded to whole tiles of rows. A tile then has one
    matrix, so that one batched product serves any number of relations.
    """

    def __init__(self, graph: Graph, pairs: Tensor, pair_of_edge: Tensor) -> None:
        """`pairs` are sorted, and each is relation × num_nodes + node."""
        self.num_nodes = graph.num_nodes
        self.num_relations = graph.num_relations
        self.relation = pairs // graph.num_nodes
        self.node = pairs % graph.num_nodes

        # Larger tiles copy fewer matrices, and have more padding. This size makes the sum of both least.
        self.tile_size = math.ceil(math.sqrt(TILE_OVERHEAD * len(pairs) / graph.num_relations))
        counts = counts_of(self.relation, graph.num_relations)
        padding = -counts % self.tile_size
        self.relation_of_tile = torch.repeat_interleave((counts + padding) // self.tile_size)
        self.num_rows = len(self.relation_of_tile) * self.tile_size

        padding_before = padding.cumsum(0) - padding
        self.row = torch.arange(len(pairs), device=pairs.device) + padding_before[self.relation]
        self.row_of_edge = self.row[pair_of_edge]
        self._of_bases: dict[int, Pattern] = {}
        self._of_entries: tuple[Pattern, Pattern, Tensor] | None = None

    def __call__(self, x: NodeFeatures, weights: Tensor, mix: Tensor | None) -> Tensor:
        if isinstance(x, Tensor):
            return self._by_tiles(x, _of_relations(weights, mix))
        # Sparse features may be as wide as there are nodes, and then the relations' own matrices are too large to make.
        if mix is not None and self.num_nodes * mix.shape[1] < x.shape[1] * self.num_relations:
            return self._mixed_last(x, weights, mix)
        return self._by_entries(x, _of_relations(weights, mix))

    def _by_tiles(self, x: Tensor, weights: Tensor) -> Tensor:
        tiles = (self._senders @ x).view(-1, self.tile_size, x.shape[1])
        matrices = weights.transpose(0, 1).index_select(0, self.relation_of_tile)
        return (tiles @ matrices).flatten(0, 1)

    def _mixed_last(self, x: SparseMatrix, bases: Tensor, mix: Tensor) -> Tensor:
        """Σ_b a_rb (x_j V_b)"""
        _, num_bases, out_channels = bases.shape
        if num_bases not in self._of_bases:
            row = self.row.repeat_interleave(num_bases)
            column = self.node[:, None] * num_bases + torch.arange(num_bases, device=row.device)
            self._of_bases[num_bases] = Pattern(row, column.flatten(), (self.num_rows, self.num_nodes * num_bases))
        mixing = SparseMatrix(self._of_bases[num_bases], mix.index_select(0, self.relation).flatten())
        return mixing @ (x @ bases.flatten(1)).view(-1, out_channels)

    def _by_entries(self, x: SparseMatrix, weights: Tensor) -> Tensor:
        """Each row holds its node's entries, moved to the columns that meet its relation's weights."""
        if self._of_entries is None or self._of_entries[0] is not x.pattern:
            pair, entries = x.pattern.entries_in_rows(self.node)
            column = x.pattern.column[entries] * self.num_relations + self.relation[pair]
            shape = (self.num_rows, x.shape[1] * self.num_relations)
            self._of_entries = x.pattern, Pattern(self.row[pair], column, shape), entries
        _, pattern, entries = self._of_entries
        return SparseMatrix(pattern, x.values.index_select(0, entries)) @ weights.flatten(0, 1)

    @cached_property
    def _senders(self) -> SparseMatrix:
        """Copies each node to its rows, and leaves the padding zero."""
        ones = torch.ones(len(self.row), device=self.row.device)
        return SparseMatrix(Pattern(self.row, self.node, (self.num_rows, self.num_nodes)), ones)


Messages = AllMessages | SentMessages


def messages_of(graph: Graph) -> Messages:
    assert graph.edge_type is not None
    pairs, pair_of_edge = (graph.edge_type * graph.num_nodes + graph.edge_index[0]).unique(return_inverse=True)
    if not len(pairs) or graph.num_nodes * graph.num_relations <= MOST_WASTE * len(pairs):
        return AllMessages(graph)
    return SentMessages(graph, pairs, pair_of_edge)


def _of_relations(weights: Tensor, mix: Tensor | None) -> Tensor:
    """[in_channels, relations, out_channels]"""
    return weights if mix is None else mix @ weights
