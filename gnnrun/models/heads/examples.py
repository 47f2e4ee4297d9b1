"""A prediction for each example of a history."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.encoder import Encoder
from gnnrun.models.layers.dropout import Dropout
from gnnrun.models.model import Head, Output


class Asked(NamedTuple):
    ends: Tensor
    """[1 or 2, examples]: the nodes that each example is about."""
    inputs: Tensor
    """[examples, num_inputs]: its own features, and the summary of its past."""


class ExampleHead(Head):
    """A sample of neighbours cannot tell exact counts and means, so the head is given those beside the embeddings."""

    reads_edges = True

    def __init__(
        self, width: int, num_outputs: int, num_inputs: int, num_ends: int, directed: bool, dropout: float
    ) -> None:
        super().__init__()
        self.directed = directed
        num_embeddings = 1 if num_ends == 1 else 2 + directed
        self.input_dropout = Dropout(dropout)
        self.mlp = nn.Sequential(
            nn.Linear(num_embeddings * width + num_inputs, 2 * width),
            nn.LayerNorm(2 * width),
            nn.ReLU(),
            Dropout(dropout),
            nn.Linear(2 * width, width),
            nn.ReLU(),
            nn.Linear(width, num_outputs),
        )

    def forward(self, z: Tensor, asked: Asked) -> Tensor:
        """MLP(z_node ‖ inputs), or MLP(z_source ‖ z_target ‖ z_source ⊙ z_target ‖ inputs) for a pair.

        Without a direction the two embeddings are added. [seeds, width] -> [examples, num_outputs]
        """
        embeddings = [z.index_select(0, nodes) for nodes in asked.ends]
        if len(embeddings) == 2:
            source, target = embeddings
            embeddings = [source, target] if self.directed else [source + target]
            embeddings.append(source * target)
        return self.mlp(torch.cat([*embeddings, self.input_dropout(asked.inputs)], dim=1))

    def read_out(self, encoder: Encoder, graph: Graph, items: Asked) -> Output:
        """The embeddings are those of each example's first node."""
        z = encoder(graph).output
        return Output(self(z, items), z.index_select(0, items.ends[0]))
