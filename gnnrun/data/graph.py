"""The one form of graph that every model reads."""

from collections.abc import Callable, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple, TypeVar

import torch
from torch import Tensor

from gnnrun.data.features.blocks import rows_at
from gnnrun.data.gpu.sending import send_together
from gnnrun.data.large import is_large
from gnnrun.processes.team import Team

T = TypeVar("T")
Change = Callable[[Tensor], Tensor]

NODE_FIELDS = ("node_type", "pos", "batch", "loop_scale")
EDGE_FIELDS = ("edge_weight", "edge_attr", "edge_type", "message_scale")
"""The optional tensors of a `Graph` that have a row for each node, and for each edge."""
IS_SUPER_NODE = "is_super_node"
"""The key in `node_attributes` of a mask of the nodes that each stand for all of one sensor's events."""


class Members(NamedTuple):
    """What the graphs of a mini-batch have in common."""

    most_nodes: int = 0
    """The size of the data set's largest graph."""
    share_edges: bool = False
    """Whether they are signals on one and the same graph."""


class Sensors(NamedTuple):
    """For a graph whose nodes stand for sensors."""

    identity: Tensor
    """[num_nodes]: which of `num_identities` sensors each node is."""
    num_identities: int
    steps: int = 0
    channels: int = 0
    """With a time axis, a row of `x` starts with `steps` × `channels` readings."""


class SampledFrom(NamedTuple):
    """What a sampled neighbourhood remembers of the whole graph."""

    full_degrees: Tensor
    """[num_nodes, 5]: of the edges into each node there,

    0. their weight,
    1. their weight with an added self-loop,
    2. their number,
    3. 1 if it has no self-loop, and so would get one, else 0,
    4. the weight of its own self-loop.
    """
    hops: tuple[tuple[int, int], ...] = ()
    """How many of the first nodes and edges lie within 0, 1, 2... hops of the seeds."""
    num_targets: int | None = None
    """Hop trimming sets this for a layer: how many of the first nodes need its output. All edges lead to those."""


@dataclass(frozen=True, eq=False)
class Graph:
    """Tensors under PyG's names. Messages flow from `edge_index[0]` to `edge_index[1]`.

    A graph never changes, so what is derived from it, such as the propagation operator, is computed once and kept with
    it. Get a changed copy from `with_features`, `with_edges`, `keep_nodes` or `keep_edges`, which drop what is stale.
    """

    x: Tensor
    """[num_nodes, num_features]. It is sparse (COO) for wide text or tags, typed nodes, and learned rows."""
    edge_index: Tensor
    edge_weight: Tensor | None = None
    edge_attr: Tensor | None = None
    edge_type: Tensor | None = None
    node_type: Tensor | None = None
    pos: Tensor | None = None
    batch: Tensor | None = None
    """A mini-batch is one graph with a component for each member. This sorted vector says whose each node is."""
    num_graphs: int = 1
    num_relations: int = 0
    num_node_types: int = 0
    undirected: bool = False
    """Whether every edge is known to have a mirror with its weight and scale. A change of edges forgets it."""
    loopless: bool = False
    """Whether it is known that no node has an edge to itself, in a sample's whole graph too. It spares a GPU a wait."""

    message_scale: Tensor | None = None
    """[num_edges]: multiplies each edge's message, after normalisation. Probes and explanations set it."""
    loop_scale: Tensor | None = None
    """[num_nodes]: the same for each self-loop that a layer adds."""

    node_attributes: Mapping[str, Tensor] = field(default_factory=dict)
    """Any further tensors with a row for each node, such as `pe` or `time`. They follow the nodes into subgraphs."""
    edge_attributes: Mapping[str, Tensor] = field(default_factory=dict)
    graph_attributes: Mapping[str, Any] = field(default_factory=dict)
    """Anything else that a PyG graph came with."""

    members: Members = field(default_factory=Members)
    sensors: Sensors | None = None
    sampled: SampledFrom | None = None
    team: Team | None = None
    """The processes that are all evaluating this graph now, and may share the work."""

    _of_edges: dict[Hashable, Any] = field(default_factory=dict, repr=False)
    _of_features: dict[Hashable, Any] = field(default_factory=dict, repr=False)

    @property
    def num_nodes(self) -> int:
        return self.x.shape[0]

    @property
    def num_edges(self) -> int:
        return self.edge_index.shape[1]

    @property
    def is_large(self) -> bool:
        """Whether it is one network with so many edges that nothing may be kept for each without need."""
        return is_large(self.num_edges) and self.sampled is None and self.batch is None

    @property
    def has_edge_fields(self) -> bool:
        return bool(self.edge_attributes) or any(getattr(self, name) is not None for name in EDGE_FIELDS)

    @property
    def num_targets(self) -> int:
        """A layer needs to embed only so many of the first nodes. That is all of them, but for hop trimming."""
        if self.sampled is None or self.sampled.num_targets is None:
            return self.num_nodes
        return self.sampled.num_targets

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
        if "edge_index" in fields:
            fields.setdefault("loopless", False)
        return replace(self, **fields, undirected=undirected, _of_edges={})

    def keep_edges(self, keep: Tensor) -> "Graph":
        """`keep` is a mask or an index."""
        keep = _as_index(keep)
        fields = self._of_each_edge(_rows_at(keep))
        return self.with_edges(edge_index=self.edge_index[:, keep], loopless=self.loopless, **fields)

    def keep_nodes(self, nodes: Tensor) -> "Graph":
        """The subgraph on `nodes`, numbered in their order."""
        position = self.edge_index.new_full((self.num_nodes,), -1)
        position[nodes] = torch.arange(len(nodes), device=nodes.device)
        ends = position[self.edge_index]
        inside = _as_index((ends >= 0).all(0))
        return self.select(nodes, inside, ends[:, inside])

    def select(self, nodes: Tensor, edges: Tensor, edge_index: Tensor) -> "Graph":
        """Some nodes and edges, with `edge_index` for the edges' ends in the new numbering."""
        at_nodes = _rows_at(nodes)
        part = self._derived(at_nodes(self.x), edge_index, at_nodes, _rows_at(edges))
        return part.with_targets(None)

    def with_targets(self, num_targets: int | None) -> "Graph":
        """The same sampled neighbourhood, of which a layer is to embed only the first nodes, or all for None."""
        if self.sampled is None or self.sampled.num_targets == num_targets:
            return self
        return replace(self, sampled=self.sampled._replace(num_targets=num_targets))

    def within(self, hops: int) -> "Graph":
        """The part of a sampled neighbourhood within `hops` of its seeds, without features."""
        assert self.sampled is not None
        num_nodes, num_edges = self.sampled.hops[hops]
        return self.with_targets(None)._derived(
            x=torch.empty(num_nodes, 0, device=self.x.device),
            edge_index=self.edge_index[:, :num_edges],
            of_nodes=lambda values: values[:num_nodes],
            of_edges=lambda values: values[:num_edges],
        )

    def to(self, device: torch.device) -> "Graph":
        return self.sent_with([], device)[0]

    def sent_with(self, others: Sequence[Tensor], device: torch.device) -> tuple["Graph", list[Tensor]]:
        """The graph on `device`, and further tensors that go there in the same copy."""
        if self.x.device == device:
            return self, [tensor.to(device) for tensor in others]
        if not self.members.share_edges:
            return self._all_sent_with(others, device)
        # Every batch has these edges, so they are sent once, and keep their operators.
        bare = self.with_features(self.x.new_empty(self.num_nodes, 0))
        on_device = self.from_edges(("on", device), lambda: bare._all_sent_with([], device)[0])
        x, *arrived = send_together([self.x, *others], device)
        return on_device.with_features(x), arrived

    def _all_sent_with(self, others: Sequence[Tensor], device: torch.device) -> tuple["Graph", list[Tensor]]:
        own: list[Tensor] = []

        def collect(tensor: Tensor) -> Tensor:
            own.append(tensor)
            return tensor

        self._with_each_tensor(collect)
        arrived = iter(send_together([*own, *others], device))
        moved = self._with_each_tensor(lambda _: next(arrived))
        return replace(moved, loopless=self.loopless or self._lacks_loops()), list(arrived)

    def _lacks_loops(self) -> bool:
        if self.sampled is not None:
            return bool(self.sampled.full_degrees[:, 3].all())
        source, target = self.edge_index
        return not (source == target).any()

    def _with_each_tensor(self, change: Change) -> "Graph":
        changed = self._derived(change(self.x), change(self.edge_index), change, change)
        graph_attributes = {
            name: change(value) if isinstance(value, Tensor) else value for name, value in self.graph_attributes.items()
        }
        return replace(changed, undirected=self.undirected, graph_attributes=graph_attributes)

    def _derived(self, x: Tensor, edge_index: Tensor, of_nodes: Change, of_edges: Change) -> "Graph":
        fields = self._of_each_node(of_nodes) | self._of_each_edge(of_edges)
        return self.with_edges(x=x, edge_index=edge_index, loopless=self.loopless, **fields, _of_features={})

    def _of_each_node(self, change: Change) -> dict[str, Any]:
        """Every field but `x` that has a row for each node, changed."""
        fields = self._changed(NODE_FIELDS, change)
        fields["node_attributes"] = {name: change(values) for name, values in self.node_attributes.items()}
        if self.sensors is not None:
            fields["sensors"] = self.sensors._replace(identity=change(self.sensors.identity))
        if self.sampled is not None:
            fields["sampled"] = self.sampled._replace(full_degrees=change(self.sampled.full_degrees))
        return fields

    def _of_each_edge(self, change: Change) -> dict[str, Any]:
        """Every field but `edge_index` that has a row for each edge, changed."""
        fields = self._changed(EDGE_FIELDS, change)
        fields["edge_attributes"] = {name: change(values) for name, values in self.edge_attributes.items()}
        return fields

    def _changed(self, names: tuple[str, ...], change: Change) -> dict[str, Any]:
        return {name: change(getattr(self, name)) for name in names if getattr(self, name) is not None}


def _as_index(index_or_mask: Tensor) -> Tensor:
    return index_or_mask.nonzero().squeeze(1) if index_or_mask.dtype == torch.bool else index_or_mask


def _rows_at(index_or_mask: Tensor) -> Change:
    index = _as_index(index_or_mask)
    return lambda values: rows_at(values, index)
