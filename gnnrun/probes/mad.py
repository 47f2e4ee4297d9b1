"""MAD: the mean Euclidean distance over all distinct pairs of L2-normalised rows."""

import math
from typing import NamedTuple

import numpy as np
import torch
from scipy.spatial.distance import cdist
from torch import Tensor

from gnnrun.tasks.objectives.metrics import Metrics
from gnnrun.tasks.task import Validation

EXACT_UP_TO = 10_000
SAMPLED_PAIRS = 200_000
CURVE_NODES = 64
TILE = 96


class Estimate(NamedTuple):
    value: float
    standard_error: float = 0.0


def unit_rows(rows: Tensor) -> Tensor:
    """In float64, and without an epsilon: a deep model's rows may be tiny and still distinct. Zero rows stay zero."""
    rows = rows.detach().cpu().double()
    return rows / rows.norm(dim=1, keepdim=True).clamp_(min=1e-300)


def mad(rows: Tensor, batch: Tensor | None = None, rough: bool = False) -> Estimate:
    """With `batch`, the mean of the MAD within each graph that has a pair. `rough` is three times as fast on many rows,
    and may be 0.0002 off."""
    if batch is not None:
        graphs = rows.cpu().split(torch.bincount(batch).tolist())
        values = [mad(graph).value for graph in graphs if len(graph) > 1]
        return Estimate(sum(values) / len(values) if values else math.nan)
    if len(rows) < 2:
        return Estimate(math.nan)
    return Estimate(_all_pairs(rows, rough)) if len(rows) <= EXACT_UP_TO else _sampled(rows)


class MadCurve:
    """MAD each epoch, on a fixed sample of nodes, or of pairs within graphs. It has a generator of its own."""

    def __init__(self) -> None:
        self._sample: Tensor | None = None

    def __call__(self, validation: Validation) -> Metrics:
        rows, graph = validation.embeddings, validation.graph
        within = graph.batch is not None
        if self._sample is None:
            generator = torch.Generator().manual_seed(0)
            self._sample = (
                torch.randperm(len(rows), generator=generator)[:CURVE_NODES]
                if graph.batch is None
                else _pairs_within(graph.batch.cpu(), generator)
            ).to(rows.device)
        chosen = rows.index_select(0, self._sample)
        if not within:
            return {"mad": mad(chosen).value}
        first, second = unit_rows(chosen).chunk(2) if len(chosen) else (chosen, chosen)
        return {"mad": (first - second).norm(dim=1).mean().item()}


def _all_pairs(rows: Tensor, rough: bool) -> float:
    """A few rows are measured every epoch, so this is NumPy, whose calls cost less than torch's."""
    unit = rows.detach().cpu().double().numpy()
    with np.errstate(all="ignore"):
        unit = unit / np.maximum(np.sqrt(np.einsum("ij,ij->i", unit, unit)), 1e-300)[:, None]
    total = cdist(unit, unit).sum() / 2 if len(unit) <= CURVE_NODES else _sum_by_tiles(unit, rough)
    return 2 * float(total) / (len(unit) * (len(unit) - 1))


def _sum_by_tiles(unit: np.ndarray, rough: bool) -> float:
    """Centring first keeps ‖a‖² + ‖b‖² − 2a·b accurate when rows are close."""
    centred = torch.from_numpy(unit - unit.mean(0)).to(torch.float32 if rough else torch.float64)
    squares, ones = centred.square().sum(1, keepdim=True), centred.new_ones(len(unit), 1)
    left, right = torch.cat([-2 * centred, squares, ones], 1), torch.cat([centred, ones, squares], 1)
    total = 0.0
    for start in range(0, len(unit), TILE):
        distances = (left[start : start + TILE] @ right[start:].T).clamp_(min=0).sqrt_().fill_diagonal_(0)
        total += distances.sum().item() - distances[:, :TILE].sum().item() / 2
    return total


def _sampled(rows: Tensor) -> Estimate:
    generator, count = torch.Generator().manual_seed(0), len(rows)
    first = torch.randint(count, (SAMPLED_PAIRS,), generator=generator)
    second = (first + torch.randint(1, count, (SAMPLED_PAIRS,), generator=generator)) % count
    distances = torch.empty(SAMPLED_PAIRS, dtype=torch.float64)
    for ones, others, found in zip(first.split(1024), second.split(1024), distances.split(1024), strict=True):
        found.copy_((unit_rows(rows[ones]) - unit_rows(rows[others])).norm(dim=1))
    return Estimate(distances.mean().item(), distances.std().item() / math.sqrt(SAMPLED_PAIRS))


def _pairs_within(batch: Tensor, generator: torch.Generator) -> Tensor:
    """The first ends and then the second ends of pairs, equally many from each graph."""
    sizes = torch.bincount(batch)
    starts, sizes = (sizes.cumsum(0) - sizes)[sizes > 1], sizes[sizes > 1]
    repeats = 1 + 2048 // max(len(sizes), 1)
    starts, sizes = starts.repeat(repeats), sizes.repeat(repeats)
    first, step = torch.randint(2**31, (2, len(sizes)), generator=generator)
    return torch.cat([starts + first % sizes, starts + (first + 1 + step % (sizes - 1)) % sizes])
