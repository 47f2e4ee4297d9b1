"""A rating for each pair of a user and an item."""

from typing import NamedTuple

import torch
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.models.encoder import Encoder
from gnnrun.models.model import Head, Output


class AskedRatings(NamedTuple):
    """Each tensor has an entry for each rating that is asked for."""

    node: Tensor
    """The item's node in its user's copy of the graph."""
    is_on_graph: Tensor
    from_biases: Tensor


class RatingHead(Head):
    """It has no weights. With a `deviation`, the encoder learns what the biases leave, and else the whole rating."""

    def __init__(self, deviation: float | None) -> None:
        super().__init__()
        self.deviation = deviation

    def forward(self, z: Tensor, asked: AskedRatings) -> Tensor:
        """biases + deviation · z: [users · items, 1] -> [asked]. An item off the graph gets the biases alone."""
        learned = z.squeeze(1).index_select(0, asked.node).float()
        if self.deviation is not None:
            learned = asked.from_biases + learned * self.deviation
        return torch.where(asked.is_on_graph, learned, asked.from_biases)

    def read_out(self, encoder: Encoder, graph: Graph, items: AskedRatings | None) -> Output:
        """The embeddings are of each user's items. With None for `items`, they are all that is given."""
        z, layers = encoder(graph)
        return Output(z.new_empty(0) if items is None else self(z, items), layers[-1])
