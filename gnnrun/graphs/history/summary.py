"""Counts, ages and means of all that an owner had before some moment, in a time that does not depend on how much."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from gnnrun.data.features.blocks import Matrix
from gnnrun.graphs.batching.order import spread_sample
from gnnrun.graphs.history.ages import AgeScale, log_count
from gnnrun.graphs.history.columns import Group
from gnnrun.graphs.history.ledger import Slices
from gnnrun.graphs.history.timeline import Relation

WINDOWS = (1, 5, 20)
"""Besides all entries, the latest so many are summed up. Unlike spans of time, they suit any data."""
MOST_COLUMNS = 24
SAMPLED_ENTRIES = 5000
FIXED_POINT = 2**20
"""Running sums are whole numbers, so that no other owner's entries can change a mean by rounding."""


@dataclass(frozen=True, eq=False, kw_only=True)
class SummaryState:
    columns: dict[str, list[int]]
    """For each group, which of its lasting columns are averaged."""
    windows: list[int]

    @classmethod
    def fit(cls, relation: Relation, seen: Slices, groups: Mapping[str, Group]) -> "SummaryState":
        """`seen` is what some training examples see. Columns that vary there are taken, those of links first."""
        having = spread_sample(np.flatnonzero(seen.count), SAMPLED_ENTRIES)
        places = np.concatenate([seen.start[having], (seen.start + seen.count // 2)[having], seen.stop[having] - 1])
        ranked: list[tuple[bool, float, int, str, int]] = []
        for name, group in groups.items():
            values = _entries(relation, group, places)
            is_of_a_neighbour = group.state.owner == "nodes" and not group.state.is_outcome
            for column, variance in enumerate(_variances(values)):
                if variance > 1e-6:
                    ranked.append((is_of_a_neighbour, -min(variance, 0.25), len(ranked), name, column))
        columns: dict[str, list[int]] = {}
        for *_, name, column in sorted(ranked)[:MOST_COLUMNS]:
            columns.setdefault(name, []).append(column)
        most = int(seen.count.max(initial=0)) if relation.has_times else 0
        return cls(columns=columns, windows=[window for window in WINDOWS if window < most])

    def names(self, subject: str, names_by_group: Mapping[str, list[str]]) -> list[str]:
        averaged = [names_by_group[group][column] for group, columns in self.columns.items() for column in columns]
        names = [f"{subject}: count"]
        for span in ("all", *(f"the last {window}" for window in self.windows)):
            names.append(f"{subject}: age of {span}")
            names += [f"{subject}: mean {name} of {span}" for name in averaged]
        return names


class Summary:
    def __init__(self, relation: Relation, state: SummaryState, groups: Mapping[str, Group], ages: AgeScale) -> None:
        self._time = np.append(relation.time, np.nan)
        self._windows = state.windows
        self._ages = ages
        places = np.arange(len(relation.time))
        chosen = [(groups[name], column) for name, columns in state.columns.items() for column in columns]
        self._sums = np.zeros((1 + len(places), len(chosen)), dtype=np.int64)
        for position, (group, column) in enumerate(chosen):
            values = _entries(relation, group, places, [column])
            dense = values if isinstance(values, np.ndarray) else values.toarray()
            self._sums[1:, position] = (dense[:, 0] * FIXED_POINT).round().astype(np.int64).cumsum()

    def of(self, seen: Slices, now: np.ndarray) -> np.ndarray:
        """[owners, columns], as `SummaryState.names` lists them. The age of some entries is that of their oldest."""
        blocks = [log_count(seen.count)[:, None]]
        total = self._sums[seen.stop]
        for first in (seen.start, *(np.maximum(seen.start, seen.stop - window) for window in self._windows)):
            count = seen.stop - first
            blocks.append(self._ages(np.where(count > 0, now - self._time[first], np.inf))[:, None])
            blocks.append((total - self._sums[first]) / (FIXED_POINT * count.clip(1))[:, None])
        return np.concatenate(blocks, axis=1, dtype=np.float32)


def _entries(relation: Relation, group: Group, places: np.ndarray, columns: list[int] | None = None) -> Matrix:
    owners = relation.link if group.state.owner == "links" else relation.neighbour
    return group.lasting(owners[places], columns)


def _variances(values: Matrix) -> np.ndarray:
    squares = values.multiply(values) if isinstance(values, sparse.csr_array) else values * values
    count = max(1, values.shape[0])
    mean = values.sum(axis=0, dtype=np.float64) / count
    return squares.sum(axis=0, dtype=np.float64) / count - mean**2
