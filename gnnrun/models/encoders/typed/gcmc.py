"""The encoder of GC-MC (van den Berg, Kipf and Welling 2017, "Graph Convolutional Matrix Completion")."""

import torch
from torch import nn

from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.models.encoder import Capabilities, Encoder, Encoding
from gnnrun.models.features import node_features
from gnnrun.models.layers.dropout import Dropout
from gnnrun.models.operator import propagation
from gnnrun.models.sparse import Pattern, SparseMatrix, glorot_linear
from gnnrun.models.speedups.fused_dropout import relu_and_dropout_
from gnnrun.options import Normalization, Rate, Width


class GCMC(Encoder):
    """relu(S₁ X W₁ ‖ ... ‖ S_R X W_R) W, where S_r is the part of the normalised adjacency with edges of type r.

    Each level of rating is a type, and sends `channels_per_type` numbers. `input_dropout` silences whole nodes.
    """

    def __init__(
        self,
        *,
        in_channels: int,
        out_channels: int,
        relations: int,
        channels_per_type: Width = 100,
        dropout: Rate = 0.7,
        input_dropout: Rate = 0.3,
        normalization: Normalization = "mean",
    ) -> None:
        super().__init__()
        if not relations:
            raise InputError("model=gcmc needs edges with types. For ratings, use task=completion.")
        width = relations * channels_per_type
        self.capabilities = Capabilities(needs_degrees=normalization != "none", floats_per_node=4 * width, reach=1)
        self.relations = relations
        self.normalization = normalization
        self.input_dropout = Dropout(input_dropout)
        self.dropout = Dropout(dropout)
        self.messages = nn.Parameter(nn.init.xavier_uniform_(torch.empty(in_channels, width)))
        self.output_projection = glorot_linear(width, out_channels)

    def forward(self, graph: Graph) -> Encoding:
        """[num_nodes, in_channels] -> [num_nodes, out_channels]"""
        messages = self.input_dropout(node_features(graph)) @ self.messages
        by_type = messages.view(graph.num_nodes * self.relations, -1)
        hidden = relu_and_dropout_(self.dropout, self._operator(graph) @ by_type)
        out = self.output_projection(hidden.view(graph.num_nodes, -1))
        return Encoding(out, [out])

    def conflicts(self, graph: Graph) -> list[str]:
        return (
            [] if graph.num_edges else ["model=gcmc reads nothing but the edges, and there are none. Use graph=given."]
        )

    def _operator(self, graph: Graph) -> SparseMatrix:
        """All S_r in one matrix, which has a row and a column for each node and type."""
        whole = propagation(graph, self_loops=False, normalization=self.normalization)

        def by_type() -> SparseMatrix:
            assert graph.edge_type is not None
            source, target = graph.edge_index * self.relations + graph.edge_type
            size = graph.num_nodes * self.relations
            return SparseMatrix(Pattern(target, source, (size, size)), whole.values)

        return graph.from_edges(("by type", self.normalization, self.relations), by_type)
