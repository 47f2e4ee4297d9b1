"""The product of the operator, the features and the weights, in whichever order is cheapest."""

import torch
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.models.operator import propagation
from gnnrun.models.sparse import Linear, NodeFeatures, SparseMatrix
from gnnrun.options import Normalization

COST_OF_AN_ENTRY = 3
"""A multiply-add in a sparse product takes about as long as so many in a dense one."""


def propagate(
    x: NodeFeatures,
    linear: Linear,
    graph: Graph,
    self_loops: bool,
    normalization: Normalization,
    loop_weight: float = 1.0,
) -> Tensor:
    """S X W, for a `linear` map without bias: [num_nodes, in_channels] -> [num_targets, out_channels]."""
    operator = propagation(graph, self_loops, normalization, loop_weight=loop_weight)
    if not isinstance(x, Tensor):
        return operator @ linear(x)
    is_fixed = x is graph.x and not x.requires_grad  # Without dropout, the first S X is the same every epoch.
    if is_fixed and linear.in_features <= linear.out_features:
        return linear(operator.fixed_product(x))
    return linear(operator @ x) if sum_comes_first(x, operator, linear) else operator @ linear(x)


def sum_comes_first(x: Tensor, operator: SparseMatrix, linear: Linear) -> bool:
    """Whether (S X) W is cheaper than S (X W). The map may change the width, and the sum the number of rows."""
    num_targets, num_nodes = operator.shape
    sum_per_channel = COST_OF_AN_ENTRY * operator.num_entries
    map_per_row = linear.in_features * linear.out_features
    sum_first = sum_per_channel * linear.in_features + num_targets * map_per_row
    map_first = num_nodes * map_per_row + sum_per_channel * linear.out_features
    if sum_first == map_first:  # The backward pass then needs either no sum at all, or S X kept for it.
        return torch.is_grad_enabled() and not x.requires_grad
    return sum_first < map_first
