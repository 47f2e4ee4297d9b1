"""A whole model: an encoder, and the head that makes predictions of its embeddings. It holds no data."""

from dataclasses import dataclass
from typing import Any, NamedTuple

from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.encoder import Encoder
from gnnrun.models.layers.edge_features import edge_channels

ENCODER_FACTS = (
    "in_channels",
    "edge_channels",
    "relations",
    "node_types",
    "dimensions",
    "steps",
    "channels",
    "nodes",
    "walks",
    "has_edge_weights",
    "has_mirrored_edges",
    "degree_histogram",
)
"""The fields of a `Shape` that an encoder's constructor is given, if it names them."""


@dataclass(frozen=True, kw_only=True)
class Shape:
    """The sizes of the data that a model's weights depend on. Saved with a run, they rebuild its model without data."""

    in_channels: int
    edge_channels: int
    relations: int
    node_types: int
    dimensions: int
    """Of the nodes' positions."""
    steps: int
    channels: int
    """With a time axis, a node's features start with `steps` × `channels` readings."""
    nodes: int
    """Of the network, or of the largest sample."""
    walks: bool = False
    """Whether the task trains on random walks."""
    has_edge_weights: bool = False
    has_mirrored_edges: bool = False
    degree_histogram: tuple[int, ...] = ()
    """How many nodes of the training graphs have in-degree 0, 1, 2... It is counted only if the encoder names it."""

    identities: int = 0
    """How many sensors there are to tell apart."""
    directed: bool = False
    link_types: int = 0
    edge_inputs: int = 0
    """How many features of an edge the head reads."""

    @classmethod
    def of(cls, graph: Graph) -> "Shape":
        sensors = graph.sensors
        return cls(
            in_channels=graph.x.shape[1],
            edge_channels=edge_channels(graph),
            relations=graph.num_relations,
            node_types=graph.num_node_types,
            dimensions=0 if graph.pos is None else graph.pos.shape[1],
            steps=0 if sensors is None else sensors.steps,
            channels=0 if sensors is None else sensors.channels,
            nodes=graph.members.most_nodes or graph.num_nodes,
            has_edge_weights=graph.edge_weight is not None,
            has_mirrored_edges=graph.undirected,
            identities=0 if sensors is None else sensors.num_identities,
        )

    def encoder_facts(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in ENCODER_FACTS}


class Output(NamedTuple):
    values: Tensor
    """A row for each item that was asked about: logits, or numbers on the scale of training."""
    embeddings: Tensor
    """A row for each node or, where the items are whole graphs, for each graph."""
    penalty: Tensor | float = 0.0
    """Added to the training loss."""


class Head(nn.Module):
    """All of a model but its encoder. Each kind of item, such as a node, a pair or a graph, has its own."""

    reads_edges = False

    def prepare(self, graph: Graph) -> Graph:
        """The graph that the encoder is to read. A head may add inputs that it learns."""
        return graph

    def read_out(self, encoder: Encoder, graph: Graph, items: Any) -> Output:
        """Runs the encoder on a prepared graph. Each head says what its `items` are."""
        raise NotImplementedError


class Model(nn.Module):
    def __init__(self, encoder: Encoder, head: Head) -> None:
        super().__init__()
        self.encoder = encoder
        self.head = head

    def forward(self, graph: Graph, items: Any = None) -> Output:
        return self.head.read_out(self.encoder, self.head.prepare(graph), items)
