"""Links that are scored by their common neighbours."""

import math
from collections.abc import Iterable

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.gpu.sending import send
from gnnrun.data.graph import Graph
from gnnrun.graphs.batching.order import shuffled_batches, spread_sample
from gnnrun.graphs.transforms.structural import adjacency
from gnnrun.models.sparse import Pattern
from gnnrun.tasks.links.pair_scorer import PairScorer
from gnnrun.tasks.links.scorer import Embed, link_loss
from gnnrun.tasks.predictors.links.key_set import KeySet
from gnnrun.tasks.predictors.links.scores import LinkScores
from gnnrun.tasks.sampling import Batch, at_batch
from gnnrun.tasks.splitting import pair_keys

FEWEST_STEPS = 4
"""In an epoch, so that a step leaves most of the graph."""
LARGEST_BATCH = 65_536
SAMPLED_LINKS = 2000


class NeighbourScorer(PairScorer):
    """A held-out link is never in the graph that scores it. So a step takes its own links out of the graph too.

    Otherwise the model would learn to find a link by the link itself.
    """

    def batches(self, generator: torch.Generator) -> Iterable[Batch]:
        count = self._train.shape[1]
        size = min(math.ceil(count / FEWEST_STEPS), LARGEST_BATCH)
        return list(shuffled_batches(np.arange(count), size, generator))

    def graph_for(self, graph: Graph, batch: Batch) -> Graph:
        source, target = graph.edge_index
        keys = torch.minimum(source, target) * graph.num_nodes + torch.maximum(source, target)
        own = KeySet(send(pair_keys(self.positive["train"][:, batch], graph.num_nodes), keys.device))
        return graph.keep_edges(~own.has(keys)).with_edges(undirected=graph.undirected)

    def loss(self, embed: Embed, batch: Batch) -> Tensor:
        positive = at_batch(self._train, batch, dim=1)
        negative = self.data.candidates.for_training(positive, self.negatives_per_link, self._train_keys)
        z, pairs = embed(torch.cat([positive, negative], 1))
        train = self.positive["train"]
        is_own = np.isin(pair_keys(train, len(z)), pair_keys(train[:, batch], len(z)))
        logits = self.head(z, pairs, adjacency(train[:, ~is_own], len(z))).float()
        return link_loss(*logits.tensor_split([positive.shape[1]]))

    def closes_triangles(self) -> bool:
        """Judged on a sample of the training links."""
        train = self.positive["train"]
        matrix = adjacency(train, len(self.data.nodes.network))
        source, target = train[:, spread_sample(np.arange(train.shape[1]), SAMPLED_LINKS)]
        return bool(matrix[source].multiply(matrix[target]).sum())

    def _logits(self, z: Tensor, links: Pattern, others: Pattern) -> list[Tensor]:
        scores = LinkScores(self.head, z, self.positive["train"])
        return [scores.logits(torch.stack([pairs.row, pairs.column])) for pairs in (links, others)]
