"""Combining the messages that reach a node."""

from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.layers.conv.propagate import propagate
from gnnrun.models.layers.janossy import janossy_pool
from gnnrun.models.layers.mlp import two_layers
from gnnrun.models.layers.neighbourhood import NARROWEST_SET_MLP, Neighbourhood
from gnnrun.models.sparse import Linear, NodeFeatures, SparseMatrix


class Aggregate(nn.Module):
    """Reduces the messages m_ij that reach node i, each with its weight S_ij, to one vector of the same `width`.

        sum        Σ_j S_ij m_ij, which is also the mean
        max, min   max_j S_ij m_ij, in each channel
        set        MLP(Σ_j S_ij MLP(m_ij)), after Zaheer et al. 2017, "Deep Sets"
        janossy    the last state of an LSTM that reads each S_ij m_ij, in random order

    A node without neighbours gets what an empty sum gives.
    """

    def __init__(self, neighbourhood: Neighbourhood, width: int) -> None:
        super().__init__()
        self.neighbourhood = neighbourhood
        is_set = neighbourhood.reduction == "set"
        hidden = max(width, NARROWEST_SET_MLP)
        self.before_sum = two_layers(width, hidden, width) if is_set else nn.Identity()
        self.after_sum = two_layers(width, hidden, width) if is_set else nn.Identity()
        self.lstm = nn.LSTM(width, width) if neighbourhood.reduction == "janossy" else None

    def forward(self, x: Tensor, graph: Graph) -> Tensor:
        """For m_ij = x_j, the same along all edges out of j: [num_nodes, width] -> [num_nodes, width].

        A sum, and a max or min without weights, then need no copy of the message for each edge.
        """
        operator = self.neighbourhood.operator(graph)
        if self.neighbourhood.sums:
            return self.after_sum(operator @ self.before_sum(x))
        is_unweighted = graph.edge_weight is None and graph.message_scale is None
        if is_unweighted and self.neighbourhood.reduction == "max":
            return operator.pattern.largest(x)
        if is_unweighted and self.neighbourhood.reduction == "min":
            return -operator.pattern.largest(-x)
        return self.over_edges(x.index_select(0, operator.pattern.column), operator)

    def over_edges(self, messages: Tensor, operator: SparseMatrix) -> Tensor:
        """For a message on each entry of the operator: [num_entries, width] -> [num_nodes, width]."""
        num_nodes = operator.shape[0]
        target = operator.pattern.row
        weighted = self.before_sum(messages) * operator.values[:, None]
        if self.lstm is not None and len(target):
            return janossy_pool(self.lstm, weighted, target, num_nodes)
        zeros = weighted.new_zeros(num_nodes, weighted.shape[1])
        if self.neighbourhood.takes_extreme:
            reduce = "amax" if self.neighbourhood.reduction == "max" else "amin"
            return zeros.scatter_reduce(0, target[:, None].expand_as(weighted), weighted, reduce, include_self=False)
        return self.after_sum(zeros.index_add(0, target, weighted))

    def with_linear(self, x: NodeFeatures, linear: Linear, graph: Graph) -> Tensor:
        """The aggregate and a `linear` map without bias: [num_nodes, in_channels] -> [num_nodes, out_channels].

        For a sum their order makes no difference. The map comes after a max or min, as in PyG's `SAGEConv`, and before
        a learned aggregation, which so works on narrow rows.
        """
        neighbourhood = self.neighbourhood
        if neighbourhood.reduction == "sum":
            return propagate(x, linear, graph, neighbourhood.self_loops, neighbourhood.operator_normalization)
        if neighbourhood.takes_extreme:
            return linear(self(x.to_dense(), graph))
        return self(linear(x), graph)
