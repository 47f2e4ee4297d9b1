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

    def chunks(self, size: int) -> list[Chunk]:
        """Runs of about `size` edges. The edges into one node stay together, so a hub's chunk is larger."""
        if size not in self._chunks:
            self._chunks[size] = self._divide(size)
        return self._chunks[size]

    def _divide(self, size: int) -> list[Chunk]:
        device = self.targets.device
        first_nodes = self.targets[size::size].unique_consecutive()
        inner_bounds = torch.stack([first_nodes, self.starts[first_nodes]], dim=1).tolist()
        bounds = [(0, 0), *inner_bounds, (self.num_targets, len(self))]
        return [
            Chunk(
                nodes=slice(first_node, last_node),
                edges=slice(first_edge, last_edge),
                targets=self.targets[first_edge:last_edge] - first_node,
                starts=self.starts[first_node : last_node + 1] - first_edge,
                positions=torch.arange(last_edge - first_edge, dtype=self.starts.dtype, device=device),
            )
            for (first_node, first_edge), (last_node, last_edge) in pairwise(bounds)
            if last_node > first_node or not self.num_targets
        ]


def sorted_edges(graph: Graph, self_loops: bool, pattern: Pattern | None = None) -> SortedEdges:
    """The graph's edges and any added loops. A layer that has an operator gives its `pattern`, to save making one."""

    def sort() -> SortedEdges:
        return SortedEdges(pattern or propagation(graph, self_loops, "none").pattern)

    return graph.from_edges(("sorted edges", self_loops, graph.num_targets), sort)


def growth_by_count(graph: Graph) -> Tensor | None:
    """[num_edges]: for how many edges of the whole graph each edge of a sample stands. None if each for itself."""

    def count() -> Tensor | None:
        drawn, full = edge_counts(graph)
        return None if torch.equal(drawn, full) else (full / drawn).index_select(0, graph.edge_index[1])

    return None if graph.sampled is None else graph.from_edges("growth by count", count)
