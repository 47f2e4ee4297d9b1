"""The one form of graph that every model reads."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import torch
from torch import Tensor

T = TypeVar("T")

_EDGE_FIELDS = ("edge_weight", "edge_attr", "edge_type", "message_scale")
_NODE_FIELDS = ("x", "node_type", "node_id", "pos", "batch", "loop_scale", "full_degrees")


@dataclass(frozen=True, eq=False)
class Graph:
    """Tensors under PyG's names. Messages flow from `edge_index[0]` to `edge_index[1]`.

    A mini-batch is one graph with a component for each member, told apart by the sorted `batch` vector.
    `message_scale` multiplies each edge's message after normalisation, and `loop_scale` that of each added self-loop.
    `x` is sparse (COO) for typed graphs and for nodes known only by their id.
    """

    x: Tensor
    edge_index: Tensor
    edge_weight: Tensor | None = None
    edge_attr: Tensor | None = None
    edge_type: Tensor | None = None
    node_type: Tensor | None = None
    pos: Tensor | None = None
    batch: Tensor | None = None
    num_graphs: int = 1
    num_relations: int = 0
    num_node_types: int = 0
    message_scale: Tensor | None = None
    loop_scale: Tensor | None = None
    undirected: bool = False
    """Whether every edge is known to have a mirror with its weight and scale. A change of edges forgets it."""
    hops: tuple[tuple[int, int], ...] = ()
    """In a sampled neighbourhood: how many of the first nodes and edges lie within 0, 1, 2... hops of the seeds."""
    full_degrees: Tensor | None = None
    """There too: each node's weighted in-degree in the whole graph, without and with an added self-loop."""
    most_nodes: int = 0
    """In a batch: the size of the data set's largest graph."""
    shared: bool = False
    """Whether the batch's members are signals on one and the same graph."""
    node_id: Tensor | None = None
    """Which of `num_identities` sensors each node is."""
    num_identities: int = 0
    steps: int = 0
    channels: int = 0
    """With a time axis, a row of `x` starts with `steps` × `channels` readings."""
    _of_edges: dict[Hashable, Any] = field(default_factory=dict, repr=False)
    _of_features: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    @property
    def num_nodes(self) -> int:
        return self.x.shape[0]

    @property
    def num_edges(self) -> int:
        return self.edge_index.shape[1]

    def from_edges(self, key: Hashable, make: Callable[[], T]) -> T:
        """Something that depends on the edges alone, made once."""
        if key not in self._of_edges:
            self._of_edges[key] = make()
        return self._of_edges[key]

    def from_features(self, key: Hashable, make: Callable[[], T]) -> T:
        """Something that depends on `x` alone, made once."""
        if key not in self._of_features:
            self._of_features[key] = make()
        return self._of_features[key]

    def with_features(self, x: Tensor) -> "Graph":
        return replace(self, x=x, _of_features={})

    def with_edges(self, undirected: bool = False, **fields: Any) -> "Graph":
        return replace(self, **fields, undirected=undirected, _of_edges={})

    def keep_edges(self, keep: Tensor) -> "Graph":
        return self.with_edges(edge_index=self.edge_index[:, keep], **self._select(_EDGE_FIELDS, keep))

    def keep_nodes(self, nodes: Tensor) -> "Graph":
        """The subgraph on `nodes`, numbered in their order."""
        position = self.edge_index.new_full((self.num_nodes,), -1)
        position[nodes] = torch.arange(len(nodes), device=nodes.device)
        ends = position[self.edge_index]
        inside = (ends >= 0).all(0)
        return self.select(nodes, inside, ends[:, inside])

    def select(self, nodes: Tensor, edges: Tensor, edge_index: Tensor) -> "Graph":
        """Some nodes and edges, with `edge_index` for the edges' ends in the new numbering."""
        fields = self._select(_NODE_FIELDS, nodes) | self._select(_EDGE_FIELDS, edges)
        return self.with_edges(edge_index=edge_index, **fields, _of_features={})

    def within(self, hops: int) -> "Graph":
        """The start of a sampled neighbourhood."""
        nodes, edges = self.hops[hops]
        fields = {
            name: value[:count]
            for names, count in ((_NODE_FIELDS[1:], nodes), (_EDGE_FIELDS, edges))
            for name in names
            if (value := getattr(self, name)) is not None
        }
        return self.with_edges(
            x=torch.empty(nodes, 0, device=self.x.device),
            edge_index=self.edge_index[:, :edges],
            **fields,
            _of_features={},
        )

    def to(self, device: torch.device) -> "Graph":
        if self.x.device == device:
            return self
        moved = {name: value.to(device) for name, value in vars(self).items() if isinstance(value, Tensor)}
        return self.with_edges(**moved, undirected=self.undirected, _of_features={})

    def _select(self, names: tuple[str, ...], index: Tensor) -> dict[str, Any]:
        index = index.nonzero().squeeze(1) if index.dtype == torch.bool else index
        return {name: value.index_select(0, index) for name in names if (value := getattr(self, name)) is not None}
