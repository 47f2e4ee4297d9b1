"""A prediction for each edge that exists."""

from typing import NamedTuple

import numpy as np
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.models.encoder import Encoder
from gnnrun.models.model import Head, Output
from gnnrun.models.readout.decoders import PairMLP
from gnnrun.models.sparse import Pattern


class Edges(NamedTuple):
    ends: Tensor
    """[2, edges]"""
    features: Tensor
    """[edges, edge_inputs]"""

    def at(self, edges: np.ndarray) -> "Edges":
        return Edges(self.ends[:, edges], self.features[edges])


class EdgeHead(Head):
    def __init__(self, width: int, num_outputs: int, edge_inputs: int, directed: bool) -> None:
        super().__init__()
        self.decoder = PairMLP(width, directed, num_outputs, edge_inputs)

    def forward(self, z: Tensor, edges: Edges) -> Tensor:
        """An MLP of both ends and the edge's own features: [nodes, width] -> [edges, num_outputs]."""
        source, target = edges.ends
        return self.decoder.outputs_among(z, Pattern(source, target, (len(z), len(z))), edges.features)

    def read_out(self, encoder: Encoder, graph: Graph, items: Edges) -> Output:
        z = encoder(graph).output
        return Output(self(z, items), z)
