"""Ways to combine the messages that reach a node."""

from dataclasses import dataclass

from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.layers.janossy import read_shuffled
from gnnrun.models.layers.propagate import propagate
from gnnrun.models.operator import propagation
from gnnrun.models.sparse import Linear, Rows, SparseMatrix, dense
from gnnrun.options import Aggregation, Normalization

NARROWEST_MLP = 32
"""An output layer can be so narrow that all its ReLUs die."""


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

    def floats_per_edge(self, width: int) -> int:
        """What aggregating messages of this width keeps, by measurement. The LSTM's kernel pads narrow rows."""
        return {"sum": 0, "set": 0, "janossy": 16 * width + 60}.get(self.reduction, 3 * width)

    def floats_per_node(self, width: int) -> int:
        return {"set": 8 * max(width, NARROWEST_MLP), "janossy": 12 * width}.get(self.reduction, 0)


def two_layers(inputs: int, hidden: int, outputs: int) -> nn.Sequential:
    return nn.Sequential(Linear(inputs, hidden), nn.ReLU(), Linear(hidden, outputs))


class Aggregate(nn.Module):
    """Messages [·, width] to one row a node. A node without neighbours gets what an empty sum gives."""

    def __init__(self, neighbourhood: Neighbourhood, width: int) -> None:
        super().__init__()
        self.neighbourhood, self.reduction = neighbourhood, neighbourhood.reduction
        self.width = width
        inner = max(width, NARROWEST_MLP)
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
        return read_shuffled(self.lstm, weighted, target, len(empty))

    def projected(self, rows: Rows, linear: Linear, graph: Graph) -> Tensor:
        """The aggregate through a map without bias: after a max or min as in GraphSAGE, before a learned one."""
        if self.reduction == "sum":
            return propagate(rows, linear, graph, self.neighbourhood.self_loops, self.neighbourhood.weights)
        return linear(self(dense(rows), graph)) if self.reduction in ("max", "min") else self(linear(rows), graph)
