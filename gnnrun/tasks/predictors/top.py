"""The best few of many candidates, without ever holding the scores of all pairs."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

USUAL_TOP = 10
"""How many are offered unless `--top` says."""
CHUNK_CELLS = 4_000_000
"""How many scores of pairs are held at a time."""
COLUMNS_IN_A_GROUP = 16

ScoreAll = Callable[[np.ndarray], Tensor]
"""From some sources to their scores with every target: [sources, targets]. One of −∞ is never offered."""


class Top(NamedTuple):
    """Each array has an entry for each target that a source is offered."""

    source: np.ndarray
    target: np.ndarray
    rank: np.ndarray
    """From 1."""

    @classmethod
    def joined(cls, parts: Iterable["Top"]) -> "Top":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


def best_for(sources: np.ndarray, score: ScoreAll, excluded: sparse.csr_array, count: int) -> Top:
    """Up to `count` targets for each of `sources`. `excluded` has a row for every source that there is."""
    num_chunks = min(len(sources), 1 + len(sources) * excluded.shape[1] // CHUNK_CELLS)
    found = []
    for chunk in np.array_split(sources, max(1, num_chunks)):
        row, target, rank = best_of(score(chunk), excluded[chunk], count)
        found.append(Top(chunk[row], target, rank))
    return Top.joined(found)


def best_of(scores: Tensor, excluded: sparse.csr_array, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The row, column and rank of each row's highest scores. It may write to `scores`."""
    scores = scores.float().cpu()
    excluded_row, excluded_column = (torch.from_numpy(index).long() for index in excluded.nonzero())
    scores[excluded_row, excluded_column] = -torch.inf
    values, columns = _highest(scores, min(count, scores.shape[1]))
    row, place = values.isfinite().numpy().nonzero()
    return row, columns.numpy()[row, place], place + 1


def _highest(scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """`topk` of each row. In a wide one it looks only at the groups of columns that have the highest maxima."""
    num_rows, num_columns = scores.shape
    num_groups = num_columns // COLUMNS_IN_A_GROUP
    if num_groups < 2 * COLUMNS_IN_A_GROUP * count:
        return scores.topk(count)
    num_grouped = num_groups * COLUMNS_IN_A_GROUP
    maxima = scores[:, :num_grouped].unflatten(1, (COLUMNS_IN_A_GROUP, num_groups)).amax(1)
    best_groups = maxima.topk(count, sorted=False).indices
    members = best_groups[:, :, None] + torch.arange(0, num_grouped, num_groups)
    left_over = torch.arange(num_grouped, num_columns).expand(num_rows, -1)
    columns = torch.cat([members.flatten(1), left_over], 1)
    values, places = scores.gather(1, columns).topk(count)
    return values, columns.gather(1, places)
