"""The heads of models that were trained without labels."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.encoder import Encoder
from gnnrun.models.model import Head, Output
from gnnrun.models.readout.pooling import pool


class EmbeddingHead(Head):
    """An embedding for each node or, in a batch, for each graph. If there are labels, a linear probe reads them off."""

    probe: Tensor
    """[width + 1, num_outputs], the last row being the bias. It is fitted after training."""

    def __init__(self, activation: nn.Module, pooling: str, width: int, num_outputs: int) -> None:
        super().__init__()
        self.activation = activation
        self.pooling = pooling
        self.register_buffer("probe", torch.zeros(width + 1, num_outputs))

    def of_nodes(self, encoder: Encoder, graph: Graph) -> Tensor:
        return self.activation(encoder(graph).output)

    def forward(self, embeddings: Tensor) -> Tensor:
        """z W + b: [items, width] -> [items, num_outputs]."""
        return embeddings @ self.probe[:-1] + self.probe[-1]

    def read_out(self, encoder: Encoder, graph: Graph, items: None = None) -> Output:
        """The items are always all nodes, or all graphs."""
        z = self.of_nodes(encoder, graph)
        embeddings = z if graph.batch is None else pool(z, graph, self.pooling)
        return Output(self(embeddings), embeddings)


class ClusterHead(EmbeddingHead):
    """Scores each cluster by a learned map if it `assigns`, and else by the distance to its centre."""

    centres: Tensor
    """[num_clusters, width], from k-means after training."""

    def __init__(
        self, activation: nn.Module, pooling: str, width: int, num_outputs: int, num_clusters: int, assigns: bool
    ) -> None:
        super().__init__(activation, pooling, width, num_outputs)
        self.assign = nn.Linear(width, num_clusters) if assigns else None
        self.register_buffer("centres", torch.zeros(num_clusters, width))

    def forward(self, embeddings: Tensor) -> Tensor:
        """z W + b, or −‖z/‖z‖ − centre‖: [items, width] -> [items, num_clusters]."""
        if self.assign is not None:
            return self.assign(embeddings)
        return -torch.cdist(F.normalize(embeddings, dim=1), self.centres)
