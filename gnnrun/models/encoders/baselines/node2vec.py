"""node2vec (Grover and Leskovec 2016, "node2vec: Scalable Feature Learning for Networks")."""

import torch
from torch import nn

from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.models.encoder import Capabilities, Encoder, Encoding


class Node2Vec(Encoder):
    """The shallow baseline: a table with a learned embedding for each node. The walks and the loss are `task=walks`."""

    capabilities = Capabilities(
        transductive=(
            "model=node2vec is a table with one learned row for each node of its training graph. It reads no features "
            "and passes no messages, so it has no row for an unseen node. Train it again on the whole graph, or use "
            "task=contrast with model=gcn."
        )
    )

    def __init__(self, *, out_channels: int, nodes: int, walks: bool = False) -> None:
        super().__init__()
        if not walks:
            raise InputError(
                "model=node2vec learns from random walks, and is scored with a linear probe. Use task=walks."
            )
        self.table = nn.Parameter(0.1 * torch.randn(nodes, out_channels))

    def forward(self, graph: Graph) -> Encoding:
        """The table itself: [nodes, out_channels]."""
        return Encoding(self.table, [self.table])
