"""node2vec's objective: nodes that a random walk visits close together get similar rows."""

from collections.abc import Iterable
from typing import Annotated, Any

import torch
import torch.nn.functional as F
from pydantic import Field
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.graphs.transforms.structural import adjacency
from gnnrun.models.encoder import Encoder
from gnnrun.options import Count
from gnnrun.tasks.task import Inputs
from gnnrun.tasks.unlabelled.base import UnlabelledTask

Bias = Annotated[float, Field(ge=0.05, le=20)]
WALKS_A_STEP = 2048


class Walker:
    """Second-order walks on the undirected graph, for all walkers at once. A node without edges stays where it is."""

    def __init__(self, graph: Graph) -> None:
        matrix, self.nodes = adjacency(graph.edge_index.cpu().numpy(), graph.num_nodes), graph.num_nodes
        matrix.sort_indices()
        self.starts, self.neighbours = torch.from_numpy(matrix.indptr).long(), torch.from_numpy(matrix.indices).long()
        self.keys = torch.repeat_interleave(self.starts.diff()) * self.nodes + self.neighbours

    def walks(self, starts: Tensor, length: int, p: float, q: float) -> Tensor:
        """Going back has weight 1/p, staying beside the last node 1, and moving on 1/q. Drawn by rejection."""
        steps = [starts, self._step(starts)]
        while len(steps) < length:
            last, here = steps[-2:]
            new, waiting = self._step(here), torch.arange(len(here) if (p, q) != (1, 1) else 0)
            while len(waiting):
                keys = last[waiting] * self.nodes + new[waiting]
                beside = self.keys[torch.searchsorted(self.keys, keys).clamp(max=len(self.keys) - 1)] == keys
                weight = torch.where(new[waiting] == last[waiting], 1 / p, torch.where(beside, 1.0, 1 / q))
                waiting = waiting[torch.rand(len(waiting)) * max(1, 1 / p, 1 / q) > weight]
                new[waiting] = self._step(here[waiting])
            steps.append(new)
        return torch.stack(steps, 1)

    def _step(self, here: Tensor) -> Tensor:
        degree = self.starts[here + 1] - self.starts[here]
        chosen = self.starts[here] + torch.randint(2**31, here.shape) % degree.clamp(min=1)
        return torch.where(degree > 0, self.neighbours[chosen.clamp(max=len(self.neighbours) - 1)], here)


class WalkTask(UnlabelledTask):
    """An epoch is one walk from every node. Skip-gram with negative sampling, where a walk's pairs share
    `negatives`."""

    reads_edges = True
    facts = {"walks": True}  # noqa: RUF012

    def __init__(
        self,
        inputs: Inputs,
        *,
        length: Annotated[int, Field(ge=2, le=200)] = 20,
        context: Count = 10,
        p: Bias = 1.0,
        q: Bias = 1.0,
        negatives: Count = 10,
        **unlabelled: Any,
    ) -> None:
        super().__init__(inputs, **unlabelled)
        if self.samples is not None or not self.seen_graph.num_edges:
            raise InputError("Random walks need one network with edges. For whole graphs, use task=contrast.")
        self.length, self.p, self.q, self.negatives = length, p, q, negatives
        apart = (torch.arange(length)[:, None] - torch.arange(length)).abs()
        self.near = ((apart > 0) & (apart <= context)).float().to(inputs.device)
        self.walker = Walker(self.seen_graph)

    def activate(self, output: Tensor) -> Tensor:
        return output

    def batches(self) -> Iterable[Tensor]:
        return torch.randperm(self.seen_graph.num_nodes).tensor_split(-(-self.seen_graph.num_nodes // WALKS_A_STEP))

    def loss(self, encoder: Encoder, batch: Tensor) -> Tensor:
        rows = encoder(self.seen_graph).output
        walks = self.walker.walks(batch, self.length, self.p, self.q)
        nodes = torch.cat([walks, torch.randint(len(rows), (len(batch), self.negatives))], 1).to(rows.device)
        chosen = rows.index_select(0, nodes.flatten()).view(*nodes.shape, -1)
        together, apart = (chosen[:, : self.length] @ chosen.mT).split([self.length, self.negatives], 2)
        return (F.softplus(-together).mean(0) * self.near).sum() / self.near.sum() + F.softplus(apart).mean()

    def loss_on(self, encoder: Encoder, graph: Graph) -> Tensor:
        return self.loss(encoder, next(iter(self.batches())))
