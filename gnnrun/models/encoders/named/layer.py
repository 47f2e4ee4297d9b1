"""What the named models share in using PyG's layers.

PyG's layer makes and holds the weights. Its arithmetic is written out again on `per_edge`, which is several times as
fast, and keeps no vector for each edge. Tests hold the two to the same outputs and gradients.
"""

from collections.abc import Callable
from typing import Any

from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.encoders.pyg.fitted import Behaviour, FittedLayer
from gnnrun.models.encoders.pyg.layer import PyGLayer, notes_on_inputs
from gnnrun.models.per_edge.sorted_edges import growth_by_count
from gnnrun.models.sparse import NodeFeatures

Convolve = Callable[[Any, NodeFeatures, Graph], Tensor]
"""Applies one of PyG's layers, also to a sampled neighbourhood and with the graph's `message_scale`."""


class RewrittenLayer(PyGLayer):
    """`convolve(conv, x, graph)`, in the place of the `forward` of `conv`."""

    def __init__(self, conv: nn.Module, convolve: Convolve) -> None:
        super().__init__(conv)
        self.convolve = convolve

    def forward(self, x: NodeFeatures, graph: Graph, **given: Any) -> Tensor:
        return self.convolve(self.conv, x, graph, **given)


def rewritten(conv: nn.Module, convolve: Convolve) -> FittedLayer:
    """A layer for a `Stack`, whose weights have the names that `model=pyg` gives them."""
    return FittedLayer(RewrittenLayer(conv, convolve), Behaviour())


def weights_in_sum(graph: Graph) -> Tensor | None:
    """[num_edges]: the factor of each message in a plain sum, or None if all are 1. An edge's weight is a feature."""
    growth = growth_by_count(graph)
    if growth is None or graph.message_scale is None:
        return graph.message_scale if growth is None else growth
    return growth * graph.message_scale


def notes_on_types(name: str, graph: Graph) -> list[str]:
    """The named models read the features and weights of edges, and no types."""
    return notes_on_inputs(name, ["edge_attr"], graph)
