"""A linear map with weights that are a part, or a product, of those that a layer holds."""

from torch import Tensor

from gnnrun.models.dense import linear
from gnnrun.models.sparse import NodeFeatures


def linear_map(x: NodeFeatures, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """X Wᵀ + b: [num_nodes, in_channels] -> [num_nodes, out_channels]."""
    if isinstance(x, Tensor):
        return linear(x, weight, bias)
    out = x @ weight.t()
    return out if bias is None else out.add_(bias)
