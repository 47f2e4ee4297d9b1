"""The shallow baseline: no features and no messages, only a row for each node."""

import torch
from torch import nn

from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.models.encoder import Encoder, Encoding


class Node2Vec(Encoder):
    transductive = (
        "model=node2vec is a table with one learned row for each node of its training graph. It reads no features and "
        "passes no messages, so it has no row for an unseen node. Train it again on the whole graph, or use "
        "task=contrast with model=gcn."
    )

    def __init__(self, *, nodes: int, out_channels: int, walks: bool = False) -> None:
        super().__init__()
        if not walks:
            raise InputError(
                "model=node2vec learns from random walks, and is scored with a linear probe. Use task=walks."
            )
        self.table = nn.Parameter(0.1 * torch.randn(nodes, out_channels))

    def forward(self, graph: Graph) -> Encoding:
        return Encoding(self.table, [self.table])
