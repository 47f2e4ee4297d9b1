"""Hop trimming: on a sampled neighbourhood, each layer computes only what the later layers need.

Only the seeds need an output. With k hops of message passing still to come, only the nodes within k hops of a seed can
affect it, and the outermost hop holds most of the nodes. The sampler numbers nodes and edges by their distance from the
seeds, so dropping a hop is taking the first rows. PyG calls this `trim_to_layer`.
"""

from collections.abc import Iterator

from torch import Tensor

from gnnrun.data.graph import Graph


def trimmed_graphs(graph: Graph, reach: int | None, num_layers: int) -> Iterator[Graph]:
    """The part of the graph that is still needed after each layer. A graph that was not sampled is needed whole."""
    for layers_done in range(1, num_layers + 1):
        if graph.sampled is not None and reach:
            hops_done = layers_done * reach // num_layers
            graph = graph.within(reach - hops_done)
        yield graph


def keep_nodes_of(trimmed: Graph, x: Tensor) -> Tensor:
    """The rows of `x` whose nodes are still in the `trimmed` graph."""
    if trimmed.sampled is None:  # Even a slice of all rows would cost a copy in the backward pass.
        return x
    return x[: trimmed.num_nodes]
