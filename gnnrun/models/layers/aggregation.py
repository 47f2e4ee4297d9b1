"""Combining the messages that reach a node."""

from collections.abc import Callable, Iterable

from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.layers.conv.propagate import propagate
from gnnrun.models.layers.janossy import janossy_pool
from gnnrun.models.layers.mlp import two_layers
from gnnrun.models.layers.neighbourhood import NARROWEST_SET_MLP, Neighbourhood
from gnnrun.models.per_edge.chunk import Chunk, weighted
from gnnrun.models.per_edge.recompute import EdgeInputs, map_edges
from gnnrun.models.per_edge.rectified import sum_of_relus
from gnnrun.models.per_edge.sorted_edges import sorted_edges
from gnnrun.models.sparse import Linear, NodeFeatures, linear_map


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
        """For m_ij = x_j, the same along all edges out of j: [num_nodes, width] -> [num_targets, width]."""
        if self.neighbourhood.sums:
            return self.after_sum(self.neighbourhood.operator(graph) @ self.before_sum(x))
        return self._over_edges(lambda z: z, EdgeInputs(x), graph)

    def of_mlp(self, inputs: EdgeInputs, linear: Linear, graph: Graph, then: Linear | None = None) -> Tensor:
        """For m_ij = linear(ReLU(z_ij)), with z from the `inputs`. `then` maps the result, and has no bias.

        The linear map of a sum is the sum of the maps. So there both maps are made one, and applied once for each node.
        """
        if self.neighbourhood.reduction != "sum":
            out = self._over_edges(lambda z: linear(z.relu()), inputs, graph, reads=linear.parameters())
            return out if then is None else then(out)
        weight = linear.weight if then is None else then.weight @ linear.weight
        bias = linear.bias if then is None else then.weight @ linear.bias
        operator = self.neighbourhood.operator(graph)
        sums = sum_of_relus(sorted_edges(graph, self.neighbourhood.self_loops), inputs, self._weights(graph))
        total_weights = operator @ sums.new_ones(operator.shape[1], 1)
        return linear_map(sums, weight).addcmul_(total_weights, bias)

    def with_linear(self, x: NodeFeatures, linear: Linear, graph: Graph) -> Tensor:
        """The aggregate and a `linear` map without bias: [num_nodes, in_channels] -> [num_targets, out_channels].

        For a sum their order makes no difference. The map comes after a max or min, as in PyG's `SAGEConv`, and before
        a learned aggregation, which so works on narrow rows.
        """
        neighbourhood = self.neighbourhood
        if neighbourhood.reduction == "sum":
            return propagate(x, linear, graph, neighbourhood.self_loops, neighbourhood.operator_normalization)
        if neighbourhood.takes_extreme:
            return linear(self(x.to_dense(), graph))
        return self(linear(x), graph)

    def _weights(self, graph: Graph) -> Tensor | None:
        """S_ij for each entry of the operator, or None if all are 1."""
        return None if self.neighbourhood.has_unit_weights(graph) else self.neighbourhood.operator(graph).values

    def _over_edges(
        self, message: Callable[[Tensor], Tensor], inputs: EdgeInputs, graph: Graph, reads: Iterable[Tensor] = ()
    ) -> Tensor:
        """For m_ij = message(z_ij), where `message` uses the parameters in `reads`."""
        neighbourhood = self.neighbourhood
        operator = neighbourhood.operator(graph)
        weights = self._weights(graph)
        if self.lstm is not None:  # Its order is random, so it cannot be computed a second time.
            messages = weighted(message(inputs.all_at_once(operator.pattern)), weights)
            if not len(messages):
                return messages.sum(0).repeat(operator.shape[0], 1)
            return janossy_pool(self.lstm, messages, operator.pattern.row, operator.shape[0])

        def reduce(z: Tensor, chunk: Chunk, weights: Tensor | None) -> Tensor:
            if neighbourhood.sums:
                return chunk.sum(self.before_sum(message(z)), weights)
            return chunk.extreme(weighted(message(z), weights), "amax" if neighbourhood.reduction == "max" else "amin")

        edges = sorted_edges(graph, neighbourhood.self_loops)
        return self.after_sum(map_edges(reduce, edges, inputs, weights, [*reads, *self.before_sum.parameters()]))
