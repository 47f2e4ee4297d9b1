"""Converting between gnnrun's `Graph` and PyG's `Data`, so that PyG's transforms and tools can work on either.

Nothing is lost in either direction, and no tensor is copied. PyG is slow to import, so that waits until it is needed.
"""

import copy
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.graph import EDGE_FIELDS, NODE_FIELDS, Graph, Members, SampledFrom, Sensors
from gnnrun.errors import InputError

if TYPE_CHECKING:
    from torch_geometric.data import Data

Level = Literal["node", "edge", "graph"]

FACTS_KEY = "gnnrun"
"""The attribute of a `Data` that holds its `GraphFacts`."""
RESERVED_KEYS = ("x", "edge_index", "num_nodes", *NODE_FIELDS, *EDGE_FIELDS, FACTS_KEY)
"""What these keys of a `Data` hold is no open attribute."""


class Attribute(NamedTuple):
    """Where a `Graph` keeps one of its open attributes."""

    level: Level
    name: str


class SensorSizes(NamedTuple):
    """`Sensors` without its tensor, which a `Data` holds as `sensor_identity`."""

    num_identities: int
    steps: int
    channels: int


@dataclass(frozen=True)
class GraphFacts:
    """What a `Graph` knows and a `Data` has no place for. It holds no tensors, so PyG carries it along untouched."""

    num_relations: int = 0
    num_node_types: int = 0
    undirected: bool = False
    members: Members = field(default_factory=Members)
    sensors: SensorSizes | None = None
    sampled_hops: tuple[tuple[int, int], ...] | None = None
    attributes: dict[str, Attribute] = field(default_factory=dict)
    """By their keys in the `Data`. PyG guesses a level from the number of rows, which can fit more than one."""


class _Origin(NamedTuple):
    """The `Data` that a graph was made from, and the keys and facts that `to_pyg` would then have written."""

    data: "Data"
    keys: frozenset[str]
    facts: GraphFacts


def to_pyg(graph: Graph) -> "Data":
    """A `Data` with the graph's tensors under their own names, or a `Batch` if the graph is a mini-batch.

    Open attributes keep their names too. One whose name is taken gets its level in front: with a `time` on both nodes
    and edges, the second is `edge_time`. An `x` without columns is left out.

    A graph from `from_pyg` whose edges and set of attributes are as they were comes back in its own class and with
    its own keys. Only such a `Batch` can be taken apart by `to_data_list`, since PyG needs notes of its own for that.
    """
    from torch_geometric.data import Batch, Data

    values, facts = _contents(graph)
    origin = graph.from_edges(_Origin, lambda: None)
    if origin is not None and origin.keys == values.keys() and origin.facts == facts:
        data = copy.copy(origin.data)
        values = {key: value for key, value in values.items() if key in data}
    else:
        data = Data() if graph.batch is None else Batch()
        data[FACTS_KEY] = facts
    for key, value in values.items():
        data[key] = value
    return data


def from_pyg(data: "Data") -> Graph:
    """The graph in a `Data` or a `Batch`. Without `x` it has features of no columns, and without `edge_index` no edges.

    Any other tensor with a row for each node or edge becomes an open attribute that follows them into subgraphs. The
    rest, such as `face` or a list of names, become graph attributes, which stay as they are.
    """
    _require_an_edge_list(data)
    values = _values_in(data)
    facts = _facts_in(values.pop(FACTS_KEY, None))
    graph = _graph_without_attributes(data, facts)
    for key in _keys_taken_by(graph):
        values.pop(key, None)

    attributes: dict[Level, dict[str, Any]] = {"node": {}, "edge": {}, "graph": {}}
    for key, value in values.items():
        level, name = facts.attributes.get(key, Attribute(_guess_level(data, key, graph), key))
        attributes[level][name] = value
    graph = replace(
        graph,
        node_attributes=attributes["node"],
        edge_attributes=attributes["edge"],
        graph_attributes=attributes["graph"],
    )

    # The origin is kept with what depends on the edges, so that it is dropped as soon as they change.
    written, written_facts = _contents(graph)
    if all(key in data for key in written_facts.attributes):
        graph.from_edges(_Origin, lambda: _Origin(copy.copy(data), frozenset(written), written_facts))
    return graph


def _contents(graph: Graph) -> tuple[dict[str, Any], GraphFacts]:
    """The keys and values of the graph's `Data`, and the facts that go with them."""
    values = _fields_by_key(graph)
    taken = _keys_taken_by(graph) | {"ptr"}  # PyG drops a `ptr` when it joins graphs.
    by_level: dict[Level, Any] = {
        "node": graph.node_attributes,
        "edge": graph.edge_attributes,
        "graph": graph.graph_attributes,
    }
    attributes = {}
    for level, named_values in by_level.items():
        for name, value in named_values.items():
            key = name
            while key in taken or key in values:
                key = f"{level}_{key}"
            values[key] = value
            attributes[key] = Attribute(level, name)

    sensors = graph.sensors
    facts = GraphFacts(
        num_relations=graph.num_relations,
        num_node_types=graph.num_node_types,
        undirected=graph.undirected,
        members=graph.members,
        sensors=None if sensors is None else SensorSizes(sensors.num_identities, sensors.steps, sensors.channels),
        sampled_hops=None if graph.sampled is None else graph.sampled.hops,
        attributes=attributes,
    )
    return values, facts


def _fields_by_key(graph: Graph) -> dict[str, Any]:
    """Tensors are keys of their own, where PyG finds them when it takes a subgraph or joins a batch."""
    values: dict[str, Any] = {"edge_index": graph.edge_index}
    if graph.x.shape[1:] == (0,):
        values["num_nodes"] = graph.num_nodes
    else:
        values["x"] = graph.x
    for name in (*NODE_FIELDS, *EDGE_FIELDS):
        if getattr(graph, name) is not None:
            values[name] = getattr(graph, name)
    if graph.batch is not None:
        sizes = torch.bincount(graph.batch, minlength=graph.num_graphs)
        values["ptr"] = torch.cat([sizes.new_zeros(1), sizes.cumsum(0)])
    if graph.sensors is not None:
        values["sensor_identity"] = graph.sensors.identity
    if graph.sampled is not None:
        values["full_degrees"] = graph.sampled.full_degrees
    return values


def _keys_taken_by(graph: Graph) -> set[str]:
    return {*RESERVED_KEYS, *_fields_by_key(graph)}


def _require_an_edge_list(data: "Data") -> None:
    if hasattr(data, "edge_types"):
        raise InputError("A HeteroData is not one graph. Convert it with its method to_homogeneous.")
    if "edge_index" not in data and ("adj" in data or "adj_t" in data):
        raise InputError("This graph has its edges only as a matrix. Keep its edge_index as well.")


def _values_in(data: "Data") -> dict[str, Any]:
    """PyG's own `to_dict` fails on a batch of graphs that state their `num_nodes`."""
    return {key: data[key] for key in sorted(data.keys())}


def _facts_in(value: GraphFacts | list[GraphFacts] | None) -> GraphFacts:
    """PyG joins the facts of a batch's members into a list."""
    if value is None:
        return GraphFacts()
    if isinstance(value, GraphFacts):
        return value
    first = value[0]
    return replace(
        first,
        num_relations=max(facts.num_relations for facts in value),
        num_node_types=max(facts.num_node_types for facts in value),
        undirected=all(facts.undirected for facts in value),
        sampled_hops=None if first.sampled_hops is None else (),  # The nodes of a batch are not in order of hops.
    )


def _graph_without_attributes(data: "Data", facts: GraphFacts) -> Graph:
    values = _values_in(data)
    device = next((value.device for value in values.values() if isinstance(value, Tensor)), None)
    x = values.get("x")
    if x is None:
        x = torch.empty(data.num_nodes or 0, 0, device=device)
    optional_tensors: dict[str, Any] = {name: values.get(name) for name in (*NODE_FIELDS, *EDGE_FIELDS)}
    graph = Graph(
        x=x,
        edge_index=values.get("edge_index", torch.empty(2, 0, dtype=torch.long, device=device)),
        **optional_tensors,
        num_graphs=_num_graphs(data),
        num_relations=max(facts.num_relations, _num_codes(values.get("edge_type"))),
        num_node_types=max(facts.num_node_types, _num_codes(values.get("node_type"))),
        members=facts.members,
        sensors=None if facts.sensors is None else Sensors(values["sensor_identity"], *facts.sensors),
        sampled=None if facts.sampled_hops is None else SampledFrom(values["full_degrees"], facts.sampled_hops),
    )
    # A transform may have changed the edges since the facts were noted, and a false claim gives wrong gradients.
    return replace(graph, undirected=facts.undirected and every_edge_has_a_mirror(graph))


def _num_graphs(data: "Data") -> int:
    if "batch" not in data:
        return 1
    if "ptr" in data:  # It also counts the graphs at the end that have no nodes.
        return len(data.ptr) - 1
    return _num_codes(data.batch)


def _num_codes(codes: Tensor | None) -> int:
    if codes is None or codes.numel() == 0:
        return 0
    return int(codes.max()) + 1


def lies_in_columns(name: str, shape: tuple[int, ...]) -> bool:
    """Whether an attribute has a column, and not a row, for each item, as PyG's `face` and `edge_label_index` have."""
    return len(shape) > 1 and (name == "face" or ("index" in name and shape[0] == 2))


def every_edge_has_a_mirror(graph: Graph) -> bool:
    source, target = graph.edge_index.cpu().numpy()
    factors = [values for values in (graph.edge_weight, graph.message_scale) if values is not None]
    columns = [values.detach().cpu().double().numpy() for values in factors]
    forwards = np.stack([source, target, *columns])
    backwards = np.stack([target, source, *columns])
    return np.array_equal(forwards[:, np.lexsort(forwards)], backwards[:, np.lexsort(backwards)])


def _guess_level(data: "Data", key: str, graph: Graph) -> Level:
    """By the number of rows. Where that fits more than one level, the word `edge` in the key decides, as in PyG."""
    value = data[key]
    if not isinstance(value, Tensor) or value.dim() == 0:
        return "graph"
    if data.__cat_dim__(key, value) not in (0, -value.dim()):  # Its items are columns, as those of `face` are.
        return "graph"
    num_rows = len(value)
    if num_rows == graph.num_edges and "edge" in key:
        return "edge"
    if num_rows == graph.num_nodes:
        return "node"
    if num_rows == graph.num_edges and num_rows != graph.num_graphs:
        return "edge"
    return "graph"
