"""A graph's edges in the order of their targets, which makes the edges into a node one run of rows."""

from functools import cached_property
from itertools import pairwise

import torch
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.models.operator import edge_counts, propagation
from gnnrun.models.per_edge.chunk import Chunk
from gnnrun.models.sparse import Pattern


class SortedEdges:
    """The entries of an operator, sorted by row. Edge k goes from `sources[k]` to `targets[k]`."""

    def __init__(self, pattern: Pattern) -> None:
        csr = pattern.csr()
        self._order = csr.order
        self._chunks: dict[int, list[Chunk]] = {}
        self.num_targets, self.num_sources = pattern.shape
        self.starts = csr.row_starts
        self.sources = self.sort(pattern.column)
        self.targets = self.sort(pattern.row)

    def __len__(self) -> int:
        return len(self.targets)

    def sort(self, values: Tensor, dim: int = 0) -> Tensor:
        """Brings something that has a value for each entry of the operator into the order of these edges."""
        return values if self._order is None else values.index_select(dim, self._order)

    @cached_property
    def pattern(self) -> Pattern:
        """For a `SparseMatrix` whose values are in this order."""
        return Pattern(self.targets, self.sources, (self.num_targets, self.num_sources))

    @cached_property
    def ends(self) -> Tensor:
        """[num_edges, 2]: where an edge's ends are in a table that has the sources' rows and then the targets'."""
        return torch.stack([self.sources, self.targets + self.num_sources], dim=1).int()

    @cached_property
    def whole(self) -> Chunk:
        """All edges as one chunk."""
        return self._chunk(slice(0, self.num_targets), slice(0, len(self)))

    def chunks(self, size: int) -> list[Chunk]:
        """Runs of about `size` edges. The edges into one node stay together, so a hub's chunk is larger."""
        if size not in self._chunks:
            self._chunks[size] = self._divide(size)
        return self._chunks[size]

    def _divide(self, size: int) -> list[Chunk]:
        if len(self) <= size:
            return [self.whole] if self.num_targets else []
        first_nodes = self.targets[size::size].unique_consecutive()
        inner_bounds = torch.stack([first_nodes, self.starts[first_nodes]], dim=1).tolist()
        bounds = [(0, 0), *inner_bounds, (self.num_targets, len(self))]
        return [
            self._chunk(slice(first_node, last_node), slice(first_edge, last_edge))
            for (first_node, first_edge), (last_node, last_edge) in pairwise(bounds)
            if last_node > first_node
        ]

    def _chunk(self, nodes: slice, edges: slice) -> Chunk:
        return Chunk(
            nodes,
            edges,
            targets=self.targets[edges] - nodes.start,
            starts=self.starts[nodes.start : nodes.stop + 1] - edges.start,
            positions=torch.arange(edges.stop - edges.start, dtype=self.starts.dtype, device=self.starts.device),
        )


def sorted_edges(graph: Graph, self_loops: bool) -> SortedEdges:
    """The graph's edges, and any added loops. They are sorted once for each graph."""
    key = ("sorted edges", self_loops, graph.num_targets)
    return graph.from_edges(key, lambda: SortedEdges(propagation(graph, self_loops, "none").pattern))


def growth_by_count(graph: Graph) -> Tensor | None:
    """[num_edges]: for how many edges of the whole graph each edge of a sample stands. None if each for itself."""

    def count() -> Tensor | None:
        drawn, full = edge_counts(graph)
        if drawn.is_cpu and torch.equal(drawn, full):  # A GPU would rather multiply by ones than wait for the answer.
            return None
        return (full / drawn).index_select(0, graph.edge_index[1])

    return None if graph.sampled is None else graph.from_edges("growth by count", count)
