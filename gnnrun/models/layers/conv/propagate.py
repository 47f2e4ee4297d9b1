"""The product of the operator, the features and the weights, in whichever order is cheapest."""

from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.models.operator import propagation
from gnnrun.models.sparse import Linear, NodeFeatures
from gnnrun.options import Normalization


def propagate(x: NodeFeatures, linear: Linear, graph: Graph, self_loops: bool, normalization: Normalization) -> Tensor:
    """S X W, for a `linear` map without bias: [num_nodes, in_channels] -> [num_nodes, out_channels].

    S is applied on the narrower side of the map.
    """
    operator = propagation(graph, self_loops, normalization)
    if not isinstance(x, Tensor) or linear.in_features >= linear.out_features:
        return operator @ linear(x)
    if x is graph.x and not x.requires_grad:  # Without dropout, the first S X is the same every epoch.
        return linear(operator.fixed_product(x))
    return linear(operator @ x)
