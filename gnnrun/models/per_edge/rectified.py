"""The two commonest uses of a vector on each edge: a ReLU, and then something linear.

Their gradients need only the signs of z, so the backward pass does not compute their values again.
"""

import torch
import torch.nn.functional as F
from torch import Tensor

from gnnrun.models.per_edge.chunk import Chunk, weighted
from gnnrun.models.per_edge.recompute import EdgeInputs, map_edges
from gnnrun.models.per_edge.sorted_edges import SortedEdges


def sum_of_relus(edges: SortedEdges, inputs: EdgeInputs, weights: Tensor | None) -> Tensor:
    """Σ_j w_ij ReLU(z_ij): [num_targets, width]."""

    def step(z: Tensor, chunk: Chunk, weights: Tensor | None) -> Tensor:
        return chunk.sum(z.relu(), weights)

    def gradient(z: Tensor, chunk: Chunk, weights: Tensor | None, grad_sums: Tensor) -> Tensor:
        return weighted(z.gt_(0).mul_(chunk.on_edges(grad_sums)), weights)

    return map_edges(step, edges, inputs, weights, gradient=gradient)


def scores_of_leaky_relus(edges: SortedEdges, inputs: EdgeInputs, mixing: Tensor, slope: float) -> Tensor:
    """M LeakyReLU(z_ij), for a constant `mixing` M of [heads, width]: [heads, num_edges]."""

    def step(z: Tensor, chunk: Chunk, weights: Tensor | None) -> Tensor:
        return mixing @ F.leaky_relu(z, slope).T

    def gradient(z: Tensor, chunk: Chunk, weights: Tensor | None, grad_scores: Tensor) -> Tensor:
        slopes = z.gt_(0).clamp_(min=slope)
        return slopes.mul_(torch.mm(grad_scores.T, mixing))

    return map_edges(step, edges, inputs, dim=1, gradient=gradient)
