"""Ways to combine the messages that reach a node."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import PackedSequence

from gnnrun.data.graph import Graph
from gnnrun.models.convolutions import propagate
from gnnrun.models.operator import propagation
from gnnrun.models.sparse import Linear, Rows, SparseMatrix, dense
from gnnrun.options import Aggregation, Normalization

EVALUATION_PERMUTATIONS = 8


@dataclass(frozen=True)
class Neighbourhood:
    """Messages are multiplied by their edge's weight, then aggregated.

    A `normalization` takes the place of the aggregation: messages are summed with the normalised weights.
    """

    aggregation: Aggregation
    self_loops: bool
    normalization: Normalization | None

    @property
    def weights(self) -> Normalization:
        return self.normalization or ("mean" if self.aggregation == "mean" else "none")

    @property
    def reduction(self) -> str:
        return "sum" if self.normalization or self.aggregation == "mean" else self.aggregation

    def operator(self, graph: Graph) -> SparseMatrix:
        return propagation(graph, self.self_loops, self.weights, summed=self.reduction in ("sum", "set"))


def two_layers(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(Linear(inputs, hidden), nn.ReLU(), Linear(hidden, outputs))


class Aggregate(nn.Module):
    """Messages [·, width] to one row a node. A node without neighbours gets what an empty sum gives."""

    def __init__(self, neighbourhood: Neighbourhood, width: int) -> None:
        super().__init__()
        self.neighbourhood, self.reduction = neighbourhood, neighbourhood.reduction
        inner = max(width, 32)  # An output layer can be so narrow that all its ReLUs die.
        self.each, self.total = (
            two_layers(width, inner, width) if self.reduction == "set" else nn.Identity() for _ in range(2)
        )
        self.lstm = nn.LSTM(width, width) if self.reduction == "janossy" else None

    def forward(self, messages: Tensor, graph: Graph) -> Tensor:
        """Each node sends the same message [N, width] along all of its edges."""
        operator = self.neighbourhood.operator(graph)
        if self.reduction in ("sum", "set"):
            return self.total(operator @ self.each(messages))
        unweighted = graph.edge_weight is None and graph.message_scale is None
        if self.reduction in ("max", "min") and unweighted:  # Needs no row for each edge.
            sign = 1 if self.reduction == "max" else -1
            return sign * operator.pattern.largest(sign * messages)
        return self.over_edges(messages.index_select(0, operator.pattern.column), operator)

    def over_edges(self, messages: Tensor, operator: SparseMatrix) -> Tensor:
        """One message for each entry of the operator."""
        target, weighted = operator.pattern.row, self.each(messages) * operator.values[:, None]
        empty = weighted.new_zeros(operator.shape[0], weighted.shape[1])
        if self.reduction in ("sum", "set"):
            return self.total(empty.index_add(0, target, weighted))
        if self.lstm is None or not len(target):
            extreme = "amin" if self.reduction == "min" else "amax"
            return empty.scatter_reduce(0, target[:, None].expand_as(weighted), weighted, extreme, include_self=False)
        if self.training:
            return self._read_shuffled(weighted, target, empty, None)
        generator = torch.Generator().manual_seed(0)
        readings = [self._read_shuffled(weighted, target, empty, generator) for _ in range(EVALUATION_PERMUTATIONS)]
        return torch.stack(readings).mean(0)

    def projected(self, rows: Rows, linear: Linear, graph: Graph) -> Tensor:
        """The aggregate through a map without bias: after a max or min as in GraphSAGE, before a learned one."""
        if self.reduction == "sum":
            return propagate(rows, linear, graph, self.neighbourhood.self_loops, self.neighbourhood.weights)
        return linear(self(dense(rows), graph)) if self.reduction in ("max", "min") else self(linear(rows), graph)

    def _read_shuffled(
        self, messages: Tensor, target: Tensor, empty: Tensor, generator: torch.Generator | None
    ) -> Tensor:
        """The LSTM's last state after each node's messages in random order. Packed, since hubs make padding huge."""
        assert self.lstm is not None
        degree = torch.bincount(target, minlength=len(empty))
        longest_first = degree.argsort(descending=True, stable=True)
        shuffled = torch.randperm(len(target), generator=generator).to(target.device)
        by_node = shuffled[longest_first.argsort()[target[shuffled]].argsort(stable=True)]
        lengths = degree[longest_first]
        starts = (lengths.cumsum(0) - lengths).repeat_interleave(lengths)
        step = torch.arange(len(target), device=target.device) - starts
        packed = PackedSequence(messages[by_node[step.argsort(stable=True)]], torch.bincount(step).cpu())
        last = self.lstm(packed)[1][0][0]
        return empty.index_copy(0, longest_first[: len(last)], last.to(empty.dtype))
