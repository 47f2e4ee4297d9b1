"""MAD, the measure of over-smoothing: how far apart the nodes' embeddings point.

    MAD = the mean of ‖u_i − u_j‖ over all pairs i < j, with u_i = z_i / ‖z_i‖

It is 0 when all embeddings are parallel, and about √2 when they are unrelated.
"""

import math
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from gnnrun.tasks.objectives.metrics import Metrics
from gnnrun.tasks.task import CURVE_NODES, Validation, nodes_for_curve

EXACT_UP_TO = 10_000
"""With more nodes than this, MAD is estimated from `SAMPLED_PAIRS` pairs."""
SAMPLED_PAIRS = 200_000
PAIRS_AT_A_TIME = 1024
NODES_IN_A_TILE = 96

CURVE_PAIRS = 2048
SHORTEST_LENGTH = 1e-300
"""Only keeps 0 / 0 away. The usual epsilon is too large: a deep model's embeddings may be tiny and still distinct."""


class Estimate(NamedTuple):
    value: float
    standard_error: float = 0.0
    """It is 0 if every pair was counted."""


def mad(z: Tensor, batch: Tensor | None = None, rough: bool = False) -> Estimate:
    """The MAD of `z`, [num_nodes, channels]. It is NaN if there is no pair.

    With PyG's `batch` vector, it is the mean of the MAD within each graph that has a pair. `rough` is nearly twice as
    fast on many nodes, and may be 0.0002 off.
    """
    if batch is not None:
        return Estimate(_mean_over_graphs(z, batch))
    if len(z) < 2:
        return Estimate(math.nan)
    if len(z) > EXACT_UP_TO:
        return _from_sampled_pairs(z)
    return Estimate(_from_all_pairs(z, rough))


def normalized(z: Tensor) -> Tensor:
    """z_i / ‖z_i‖, in float64 and on the CPU. A zero embedding stays zero."""
    z = z.detach().cpu().double()
    return z / z.norm(dim=1, keepdim=True).clamp_(min=SHORTEST_LENGTH)


class MadCurve:
    """MAD after each epoch, on a small sample that is drawn once: some nodes, or some pairs within a batch's graphs.

    The sample comes from a generator of its own, so measuring does not change training.
    """

    def __init__(self) -> None:
        self._nodes: Tensor | None = None

    def __call__(self, validation: Validation) -> Metrics:
        z = validation.embeddings
        batch = validation.graph.batch
        if self._nodes is None:
            self._nodes = _sample_for_curve(len(z), batch).to(z.device)
        sampled = z.index_select(0, self._nodes)
        if batch is None:
            return {"mad": mad(sampled).value}
        if not len(sampled):
            return {"mad": math.nan}
        first, second = sampled.chunk(2)
        return {"mad": _distances(first, second).mean().item()}


def _distances(first: Tensor, second: Tensor) -> Tensor:
    """[num_pairs]: how far apart the two embeddings of each pair point."""
    return (normalized(first) - normalized(second)).norm(dim=1)


def _mean_over_graphs(z: Tensor, batch: Tensor) -> float:
    by_graph = z.cpu().split(torch.bincount(batch).tolist())
    values = [mad(of_graph).value for of_graph in by_graph if len(of_graph) > 1]
    return sum(values) / len(values) if values else math.nan


def _from_all_pairs(z: Tensor, rough: bool) -> float:
    """A few nodes are measured every epoch, so this is NumPy, whose calls cost less than torch's."""
    values = z.detach().cpu().double().numpy()
    with np.errstate(all="ignore"):
        lengths = np.sqrt(np.einsum("ij,ij->i", values, values))
        unit = values / np.maximum(lengths, SHORTEST_LENGTH)[:, None]
    num_nodes = len(unit)
    num_pairs = num_nodes * (num_nodes - 1) / 2
    if num_nodes <= CURVE_NODES:
        return float(torch.pdist(torch.from_numpy(unit)).numpy().sum()) / num_pairs
    return _sum_of_distances(unit, torch.float32 if rough else torch.float64) / num_pairs


def _sum_of_distances(points: np.ndarray, dtype: torch.dtype) -> float:
    """Σ ‖a − b‖ over all pairs, a tile of points at a time, so that the whole matrix of distances is never held.

    One matrix product gives the squares: ‖a − b‖² = [−2a, ‖a‖², 1] · [b, 1, ‖b‖²].
    """
    centred = torch.from_numpy(points - points.mean(0)).to(dtype)  # Keeps that sum accurate when points are close.
    squares = centred.square().sum(1, keepdim=True)
    ones = torch.ones_like(squares)
    left = torch.cat([-2 * centred, squares, ones], dim=1)
    right = torch.cat([centred, ones, squares], dim=1)

    total = 0.0
    for start in range(0, len(points), NODES_IN_A_TILE):
        squared = left[start : start + NODES_IN_A_TILE] @ right[start:].T
        # Only the product loses digits to cancellation. Roots are five times as fast in float32.
        distances = squared.float().clamp_(min=0).sqrt_().fill_diagonal_(0)
        within_tile = distances[:, :NODES_IN_A_TILE]  # These pairs are there in both orders.
        total += distances.sum().item() - within_tile.sum().item() / 2
    return total


def _from_sampled_pairs(z: Tensor) -> Estimate:
    generator = torch.Generator().manual_seed(0)
    num_nodes = len(z)
    first = torch.randint(num_nodes, (SAMPLED_PAIRS,), generator=generator)
    offset = torch.randint(1, num_nodes, (SAMPLED_PAIRS,), generator=generator)
    second = (first + offset) % num_nodes

    distances = torch.empty(SAMPLED_PAIRS, dtype=torch.float64)
    for start in range(0, SAMPLED_PAIRS, PAIRS_AT_A_TIME):
        pairs = slice(start, start + PAIRS_AT_A_TIME)
        distances[pairs] = _distances(z[first[pairs]], z[second[pairs]])
    return Estimate(distances.mean().item(), distances.std().item() / math.sqrt(SAMPLED_PAIRS))


def _sample_for_curve(num_nodes: int, batch: Tensor | None) -> Tensor:
    if batch is None:
        return nodes_for_curve(num_nodes)
    return _pairs_within_graphs(batch.cpu(), torch.Generator().manual_seed(0))


def _pairs_within_graphs(batch: Tensor, generator: torch.Generator) -> Tensor:
    """The first nodes and then the second nodes of about `CURVE_PAIRS` pairs, equally many from each graph."""
    sizes = torch.bincount(batch)
    starts = sizes.cumsum(0) - sizes
    has_pair = sizes > 1
    pairs_per_graph = 1 + CURVE_PAIRS // max(int(has_pair.sum()), 1)
    starts = starts[has_pair].repeat(pairs_per_graph)
    sizes = sizes[has_pair].repeat(pairs_per_graph)

    first_draw, offset_draw = torch.randint(2**31, (2, len(sizes)), generator=generator)
    first = first_draw % sizes
    offset = 1 + offset_draw % (sizes - 1)
    second = (first + offset) % sizes
    return torch.cat([starts + first, starts + second])
