"""Chemprop's D-MPNN (Yang et al. 2019, "Analyzing Learned Molecular Representations for Property Prediction")."""

from typing import NamedTuple

import torch
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.models.encoder import Capabilities, Encoder, Encoding
from gnnrun.models.encoders.named.layer import notes_on_types
from gnnrun.models.encoders.pyg.room import require_room
from gnnrun.models.features import node_features
from gnnrun.models.layers.drop_edge import DropEdge
from gnnrun.models.layers.dropout import Dropout
from gnnrun.models.layers.edge_features import edge_features
from gnnrun.models.operator import edge_counts
from gnnrun.models.readout.pooling import pool
from gnnrun.models.sparse import Linear, Pattern, SparseMatrix
from gnnrun.models.stack import ACTIVATIONS, Activation
from gnnrun.options import Depth, Rate, Width

ROWS_PER_EDGE = 5
"""How many states' worth of numbers one round holds for each edge at its peak."""


class Flow(NamedTuple):
    """How the states of edges move. A pair is an ordered pair of nodes, so parallel edges share one."""

    into_node: SparseMatrix
    """[num_nodes, num_edges]: sums the edges that end at each node."""
    into_pair: SparseMatrix
    """[num_pairs, num_edges]: sums the edges of each pair."""
    opposite_pair: Tensor
    """[num_edges]: the pair that runs the other way. If the graph has no such edge, its sum is zero."""

    @classmethod
    def of(cls, graph: Graph) -> "Flow":
        source, target = graph.edge_index
        both_ways = torch.stack([source * graph.num_nodes + target, target * graph.num_nodes + source])
        pairs, (own_pair, opposite_pair) = both_ways.unique(return_inverse=True)
        edges = torch.arange(graph.num_edges, device=source.device)
        ones = torch.ones(graph.num_edges, device=source.device)
        return cls(
            into_node=SparseMatrix(Pattern(target, edges, (graph.num_nodes, graph.num_edges)), ones),
            into_pair=SparseMatrix(Pattern(own_pair, edges, (len(pairs), graph.num_edges)), ones),
            opposite_pair=opposite_pair,
        )


class DMPNN(Encoder):
    """Keeps a state h_ji for each directed edge j → i, so that no message returns along the edge that it came by.

        start   s_ji = W_s x_j + W_e e_ji,  h_ji = σ(s_ji)
        round   h_ji = σ(s_ji + W_h Σ_{k ≠ i} h_kj)                  `layers` − 1 times
        end     z_i = σ(W_x x_i + W_m Σ_j h_ji + b)

    The states and z are `hidden` wide, e is from `edge_features`, and the output is a linear map of z. A node's
    embedding after each round but the last is Σ_j h_ji, and after the last it is z.
    """

    def __init__(
        self,
        *,
        in_channels: int,
        out_channels: int,
        edge_channels: int = 0,
        layers: Depth = 3,
        hidden: Width = 64,
        dropout: Rate = 0.0,
        drop_edge: Rate = 0.0,
        activation: Activation = "relu",
    ) -> None:
        super().__init__()
        self.capabilities = Capabilities(reach=layers, floats_per_edge=ROWS_PER_EDGE * hidden, maps_each_edge=True)
        self.num_rounds = layers - 1
        self.drop_edge = DropEdge(drop_edge)
        self.dropout = Dropout(dropout)
        self.activation = ACTIVATIONS[activation]
        self.source = Linear(in_channels, hidden, bias=False)
        self.edge = Linear(edge_channels, hidden, bias=False) if edge_channels else None
        self.message = Linear(hidden, hidden, bias=False) if self.num_rounds else None
        self.own = Linear(in_channels, hidden)
        self.received = Linear(hidden, hidden, bias=False)
        self.output_projection = Linear(hidden, out_channels)

    def forward(self, graph: Graph) -> Encoding:
        """[num_nodes, in_channels] -> [num_nodes, out_channels]"""
        embeddings = self._embeddings(graph)
        return Encoding(self.output_projection(embeddings[-1]), embeddings)

    def mean_output(self, graph: Graph) -> Tensor:
        """Takes the mean before the output projection. That is linear, so the result is the same, from fewer rows."""
        return self.output_projection(pool(self._embeddings(graph)[-1], graph, "mean"))

    def conflicts(self, graph: Graph) -> list[str]:
        """A stack evaluates a large graph in chunks. Here all states are held at once, even with `trainer=sampled`."""
        num_floats = graph.num_edges * self.capabilities.floats_per_edge
        require_room(num_floats, graph, "model=dmpnn, with a state for each edge,", "Lower hidden, or use model=gine.")
        return []

    def notes(self, graph: Graph) -> list[str]:
        return notes_on_types("D-MPNN", graph)

    def _embeddings(self, graph: Graph) -> list[Tensor]:
        graph = self.drop_edge(graph)
        x = node_features(graph)
        flow = graph.from_edges("flow of edge states", lambda: Flow.of(graph))
        source = graph.edge_index[0]

        start = self.source(x).index_select(0, source)
        if self.edge is not None:
            start.add_(self.edge(edge_features(graph, self_loops=False)))
        states = _scaled(self.activation(start), graph)

        embeddings = []
        for _ in range(self.num_rounds):
            assert self.message is not None
            at_nodes = flow.into_node @ states
            embeddings.append(at_nodes)
            returning = (flow.into_pair @ states).index_select(0, flow.opposite_pair)
            messages = at_nodes.index_select(0, source).sub_(returning)
            states = _scaled(self.dropout(self.activation(self.message(messages).add_(start))), graph)

        z = self.activation(self.own(x) + self.received(flow.into_node @ states))
        return [*embeddings, self.dropout(z)]


def _scaled(states: Tensor, graph: Graph) -> Tensor:
    """An edge's state is its message, which probes and explanations scale. In a sample it stands for undrawn ones."""
    if graph.sampled is not None:
        drawn, full = edge_counts(graph)
        states = states * (full / drawn).index_select(0, graph.edge_index[1])[:, None]
    if graph.message_scale is None:
        return states
    return states * graph.message_scale[:, None]
