"""`task=walks`, node2vec's objective: nodes that a random walk visits close together get similar embeddings."""

import math
from collections.abc import Iterable
from typing import Annotated

import torch
import torch.nn.functional as F
from pydantic import Field
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.data.records import Network
from gnnrun.errors import InputError
from gnnrun.graphs.batching.walker import Walker
from gnnrun.models.encoder import Encoder
from gnnrun.models.sparse import Pattern
from gnnrun.models.speedups.pair_dots import pair_dots
from gnnrun.models.speedups.row_chunks import sum_chunks
from gnnrun.options import Count
from gnnrun.tasks.advice import wrong_kind
from gnnrun.tasks.inputs import Inputs
from gnnrun.tasks.objectives.objective import Metric, PositiveClass
from gnnrun.tasks.predictors.unlabelled.predictor import WalkPredictor
from gnnrun.tasks.signs import with_random_signs
from gnnrun.tasks.unlabelled.base import UnlabelledTask
from gnnrun.tasks.unlabelled.preparation import FlatPooling, HoldOut, prepare_unlabelled

Bias = Annotated[float, Field(ge=0.05, le=20)]
WALKS_PER_STEP = 2048


class WalkTask(UnlabelledTask):
    """An epoch is one walk from every node. Skip-gram with negative sampling; a walk's pairs share `negatives`."""

    predictor_class = WalkPredictor

    def __init__(
        self,
        inputs: Inputs,
        *,
        length: Annotated[int, Field(ge=2, le=200)] = 20,
        context: Count = 10,
        p: Bias = 1.0,
        q: Bias = 1.0,
        negatives: Count = 10,
        pooling: FlatPooling | None = None,
        batch_size: Count = 128,
        hold_out: HoldOut = "none",
        positive: PositiveClass = None,
        metric: Metric = "auto",
    ) -> None:
        if not isinstance(inputs.record, Network):
            # The model may have chosen this task, so the user is told of both.
            need = "Random walks (task=walks, model=node2vec) need one network"
            raise wrong_kind(need, inputs.record, ", with a model that passes messages")
        prepared = prepare_unlabelled(inputs, batch_size, hold_out, positive, metric)
        predictor = self.predictor_class(**prepared.predictor_fields(inputs, pooling, batch_size))
        super().__init__(inputs, prepared, predictor, reads_edges=True, metric=metric)
        if not self.training_graph.num_edges:
            raise InputError("Random walks need edges, and this graph has none. Use another graph=.")
        self.length = length
        self.p = p
        self.q = q
        self.negatives = negatives
        self.walker = Walker(self.training_graph)
        self.pairs = WalkPairs(length, context, negatives, inputs.device)

    def batches(self, generator: torch.Generator) -> Iterable[Tensor]:
        """The nodes that walks start from."""
        num_nodes = self.training_graph.num_nodes
        num_steps = math.ceil(num_nodes / WALKS_PER_STEP)
        return torch.randperm(num_nodes, generator=generator).tensor_split(num_steps)

    def loss(self, encoder: Encoder, batch: Tensor) -> Tensor:
        z = encoder(with_random_signs(self.training_graph, encoder)).output
        nodes = self.draw(lambda: self._walks_and_strangers(batch))
        return sum_chunks(lambda embeddings, _: self.pairs.loss(embeddings), z, nodes) / len(batch)

    def loss_on(self, encoder: Encoder, graph: Graph) -> Tensor:
        first_batch = next(iter(self.batches(torch.default_generator)))
        return self.loss(encoder, first_batch)

    def _walks_and_strangers(self, starts: Tensor) -> Tensor:
        """[walks, length + negatives]"""
        walks = self.walker.walks(starts, self.length, self.p, self.q)
        strangers = torch.randint(self.training_graph.num_nodes, (len(starts), self.negatives))
        return torch.cat([walks, strangers], 1).to(self.inputs.device)


class WalkPairs:
    """The pairs of places that a walk's loss reads: two within `context` steps, once, or a step and a stranger."""

    def __init__(self, length: int, context: int, negatives: int, device: torch.device) -> None:
        places = torch.arange(length + negatives, device=device)
        steps_ahead = places - places[:length, None]
        is_stranger = places >= length
        self._first, self._second = (is_stranger | ((steps_ahead > 0) & (steps_ahead <= context))).nonzero().T

        is_negative = is_stranger[self._second]
        num_negative = length * negatives
        self._signs = torch.where(is_negative, 1.0, -1.0)
        self._weights = torch.where(is_negative, 1 / num_negative, 1 / (len(is_negative) - num_negative))
        self._patterns: dict[int, Pattern] = {}

    def loss(self, embeddings: Tensor) -> Tensor:
        """Summed over the walks of [walks, length + negatives, width]."""
        num_walks, num_places, _ = embeddings.shape
        if num_walks not in self._patterns:
            starts = num_places * torch.arange(num_walks, device=embeddings.device)[:, None]
            size = num_walks * num_places
            ends = (starts + self._first).flatten(), (starts + self._second).flatten()
            self._patterns[num_walks] = Pattern(*ends, (size, size))
        z = embeddings.flatten(0, 1)
        logits = pair_dots(self._patterns[num_walks], z, z).view(num_walks, -1)
        return (F.softplus(logits * self._signs) * self._weights).sum()
