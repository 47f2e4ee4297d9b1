"""Hop trimming: on a neighbourhood of some seeds, each layer computes only what the later layers need.

Only the seeds need an output. With k hops of message passing still to come, only the nodes within k hops of a seed can
affect it, and the outermost hop holds most of the nodes. A neighbourhood numbers nodes and edges by their distance from
the seeds, so dropping a hop is taking the first rows. PyG calls this `trim_to_layer`.

Any layer is spared the hops that earlier layers have used up. One whose encoder `allows_shortcuts` is also told, by
`graph.num_targets`, which rows of its own output are kept. Its operator is then rectangular, and has only those rows.
"""

from collections.abc import Iterator
from itertools import pairwise

from gnnrun.data.graph import Graph
from gnnrun.models.sparse import Rows, first_rows


def trimmed_graphs(
    graph: Graph, reach: int | None, num_layers: int, rectangular: bool
) -> Iterator[tuple[Graph, Graph]]:
    """For each layer, the graph that it reads and the part still needed after it. Only a neighbourhood shrinks."""
    if graph.sampled is None or not reach:
        yield from [(graph, graph)] * num_layers
        return
    hops_left = [reach - layers_done * reach // num_layers for layers_done in range(1, num_layers + 1)]
    for before, after in pairwise([graph, *(_within(graph, hops) for hops in hops_left)]):
        yield before.with_targets(after.num_nodes) if rectangular else before, after


def keep_nodes_of(trimmed: Graph, x: Rows) -> Rows:
    """The rows of `x` whose nodes are still in the `trimmed` graph."""
    return x if trimmed.sampled is None else first_rows(x, trimmed.num_nodes)


def _within(graph: Graph, hops: int) -> Graph:
    """Hops that add nothing share one graph, and so one operator, which lasts as long as the neighbourhood does."""
    assert graph.sampled is not None
    hops = min(hops, len(graph.sampled.hops) - 1)  # The trees of a history end where they have no edges.
    sizes = graph.sampled.hops[hops]
    if sizes == (graph.num_nodes, graph.num_edges):
        return graph
    return graph.from_edges(("within", sizes), lambda: graph.within(hops))
