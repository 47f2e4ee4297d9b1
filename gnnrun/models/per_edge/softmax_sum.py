"""Attention's weighted sum, from one number for each edge and head and no vector.

Heads come first in all that is on the edges, so that each head's weights are the values of a sparse matrix.
"""

import torch
from torch import Tensor

from gnnrun.models.per_edge.sorted_edges import SortedEdges
from gnnrun.models.sparse import SparseMatrix

MODERATE_SCORE = 20
"""Up to here, even the squared sum of exponentials that the gradient divides by is far inside float32's range."""


def on_edges(of_nodes: Tensor, ends: Tensor) -> Tensor:
    """The numbers at one end of each edge: [heads, num_nodes] -> [heads, num_edges]."""
    return of_nodes.gather(1, ends.expand(len(of_nodes), -1))


def softmax_numerators(scores: Tensor, edges: SortedEdges) -> Tensor:
    """exp(score), up to a factor at each node: [heads, num_edges].

    Subtracting the largest score into the same node keeps it from overflowing. But finding those takes longer than the
    rest of the softmax, so it is done only if some score is far from 0.
    """
    if _are_moderate(scores.detach()):
        return scores.exp()
    return on_edges(-_largest(scores.detach(), edges), edges.targets).add_(scores).exp_()


def softmax_denominators(numerators: Tensor, edges: SortedEdges) -> Tensor:
    """Their sum at each node, or 1 where there is nothing to divide: [heads, num_edges] -> [heads, num_targets]."""
    totals = numerators.new_zeros(len(numerators), edges.num_targets)
    totals = totals.scatter_add(1, edges.targets.expand_as(numerators), numerators)
    return totals.masked_fill(totals == 0, 1)


def weighted_sums(weights: Tensor, values: Tensor, edges: SortedEdges) -> Tensor:
    """Σ_j w_ij v_j in each head: [heads, num_edges] and [num_nodes, heads, width] -> [num_targets, heads, width]."""
    heads = zip(weights, values.transpose(0, 1).contiguous(), strict=True)
    return torch.stack([SparseMatrix(edges.pattern, of_edges) @ of_nodes for of_edges, of_nodes in heads], dim=1)


def _are_moderate(scores: Tensor) -> bool:
    if not scores.is_cpu or not scores.numel():  # A GPU would have to stop for the answer.
        return False
    lowest, highest = scores.aminmax()
    return bool(lowest >= -MODERATE_SCORE and highest <= MODERATE_SCORE)


def _largest(scores: Tensor, edges: SortedEdges) -> Tensor:
    heads = len(scores)
    if scores.is_cpu:  # It is four times as fast there, and missing on MPS.
        return torch.segment_reduce(scores, "max", offsets=edges.starts.repeat(heads, 1), axis=1, unsafe=True)
    lowest = scores.new_full((heads, edges.num_targets), -torch.inf)
    return lowest.scatter_reduce_(1, edges.targets.expand_as(scores), scores, "amax")
