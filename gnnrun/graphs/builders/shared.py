"""`graph=shared`: edges between the rows of a table that have a value in common."""

from dataclasses import dataclass, field

import numpy as np
from scipy import sparse

from gnnrun.data.arrays import merge_links, ranges
from gnnrun.data.leaks.hashing import mixed
from gnnrun.data.records import Links
from gnnrun.graphs.builders.builder import Builder
from gnnrun.graphs.builders.distance import BYTES_PER_EDGE
from gnnrun.graphs.builders.nodes import Points
from gnnrun.options import Count
from gnnrun.system.memory import require_memory
from gnnrun.tables.spelling import ColumnsOption


@dataclass(frozen=True, kw_only=True)
class Shared(Builder[Points]):
    """Joins each row to the others that have one of its values in one of the `columns`, or to `k` of them.

    All pairs of a common value would be quadratically many. So its rows are shuffled into a ring, and each is joined
    to the `k` nearest there. Without the shuffle, ids that are sorted by label would put like beside like.

    With several columns, each is a relation. `tags` are those whose cells hold several values, where that is not seen.
    """

    columns: ColumnsOption = field(default_factory=list)
    tags: ColumnsOption = field(default_factory=list)
    k: Count = 10

    takes = (Points,)

    def links(self, nodes: Points) -> Links:
        assert nodes.members, "the preprocessor has read the columns"
        names = sorted(nodes.members)
        num_nodes = nodes.members[names[0]].shape[0]
        graph_sizes = np.array([num_nodes]) if nodes.graph_sizes is None else nodes.graph_sizes
        of_columns = [self._pairs(nodes.members[name], graph_sizes, salt) for salt, name in enumerate(names)]

        index = np.concatenate(of_columns, axis=1)
        if len(names) == 1:
            return merge_links(Links(index), num_nodes)[0]
        relation = np.arange(len(names)).repeat([pairs.shape[1] for pairs in of_columns])
        return merge_links(Links(index, type=relation, type_names=tuple(names)), num_nodes)[0]

    def _pairs(self, members: sparse.csr_array, graph_sizes: np.ndarray, salt: int) -> np.ndarray:
        """[2, num_pairs], some of them twice."""
        node, ring_sizes = _rings(members, graph_sizes, salt)
        size = ring_sizes.repeat(ring_sizes)
        place = ranges(0, ring_sizes)
        num_steps = np.minimum((self.k + 1) // 2, size // 2)
        require_memory(BYTES_PER_EDGE * int(num_steps.sum()), f"A graph with graph.k={self.k}", "Lower graph.k.")

        member = np.arange(len(node)).repeat(num_steps)
        step = ranges(1, num_steps)
        size = size[member]
        place = place[member]
        # A step gives each row two neighbours, so with an odd k only every other row takes the last one.
        is_taken = (2 * step <= self.k) | ((place // step % 2 == 0) & (place + step < size))
        other = member - place + (place + step) % size
        return np.stack([node[member[is_taken]], node[other[is_taken]]])


def _rings(members: sparse.csr_array, graph_sizes: np.ndarray, salt: int) -> tuple[np.ndarray, np.ndarray]:
    """The nodes of each ring, one ring after another, and the rings' sizes. Each value has a ring in each graph."""
    node, value = (numbers.astype(np.int64) for numbers in members.nonzero())
    graph = np.arange(len(graph_sizes)).repeat(graph_sizes)[node]
    ring = value * len(graph_sizes) + graph
    # Nodes are sorted by id or by content, so their numbers do not depend on the order of the file.
    number_in_graph = ranges(0, graph_sizes)[node]
    draw = mixed(mixed(number_in_graph) + np.uint64(salt))
    _, sizes = np.unique(ring, return_counts=True)
    return node[np.lexsort([draw, ring])], sizes
