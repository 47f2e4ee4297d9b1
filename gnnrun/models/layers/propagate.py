"""The product of the operator, the features and the weights."""

from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.models.operator import propagation
from gnnrun.models.sparse import Linear, Rows
from gnnrun.options import Normalization


def propagate(rows: Rows, linear: Linear, graph: Graph, self_loops: bool, normalization: Normalization) -> Tensor:
    """S·rows·W for a map without bias, with the sparse product on the narrower side."""
    operator = propagation(graph, self_loops, normalization)
    if isinstance(rows, Tensor) and linear.in_features < linear.out_features:
        return linear(operator.fixed_product(rows) if rows is graph.x and not rows.requires_grad else operator @ rows)
    return operator @ linear(rows)
