"""The features of a history's nodes, links and examples as they were fitted, looked up as of some moment."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from scipy import sparse

from gnnrun.data.features.blocks import MOST_DENSE_COLUMNS, Block, Matrix, as_matrix
from gnnrun.data.features.contracts import Clock, DateSpelling, Features
from gnnrun.data.features.states import FeatureState
from gnnrun.graphs.history.ages import DateScale
from gnnrun.graphs.history.overwriting import Overwriting
from gnnrun.graphs.history.sources import Owner, Source, without_later_ids

NOTHING = -1
"""In place of a node or a link: its features are zeros."""
NO_DATES = np.array(["0001-01-01", "1753-01-01", "1899-12-30", "1900-01-01", "1970-01-01"], "datetime64[s]").astype(
    float
)
"""What databases write for none. As dates they would have passed, and so mark the rows where nothing is to come."""
LARGEST = 10
"""Later rows may be far outside what training had, in standard deviations."""


@dataclass(frozen=True, eq=False, kw_only=True)
class GroupState:
    """What was fitted on one `Source`."""

    owner: Owner
    prefix: str
    is_outcome: bool
    features: FeatureState
    dates: dict[str, DateScale]
    overwritten: list[str]
    """Columns of dates that were left out, as each new event overwrites them."""

    @classmethod
    def fit(
        cls, source: Source, rows: np.ndarray, label_copies: Sequence[str], clock: Clock, overwriting: Overwriting
    ) -> "GroupState":
        """On these rows of the source. Columns of dates are kept apart."""
        features = without_later_ids(source.features, rows)
        copies = [name.removeprefix(source.prefix) for name in label_copies if name.startswith(source.prefix)]
        spellings = {
            column: spelling for column, spelling in features.date_columns(clock).items() if column not in copies
        }
        scales = {}
        overwritten = []
        for column, spelling in spellings.items():
            dates = _dates_in(features, column, spelling)[rows]
            if overwriting.affects(column, dates, source.owner, source.rows[rows]):
                overwritten.append(column)
            else:
                scales[column] = DateScale.of(dates, spelling, clock.last)
        return cls(
            owner=source.owner,
            prefix=source.prefix,
            is_outcome=source.is_outcome,
            features=features.without([*copies, *spellings]).fit(rows),
            dates=scales,
            overwritten=overwritten,
        )

    @property
    def lasting_names(self) -> list[str]:
        """Of the columns that are the same at any moment."""
        return [f"{self.prefix}{name}" for name in self.features.names]

    @property
    def names(self) -> list[str]:
        of_dates = [f"{self.prefix}{column} {fact}" for column in self.dates for fact in ("has passed", "as an age")]
        return self.lasting_names + of_dates


class Group:
    """A source, transformed. Its first row is zeros, for whatever has none. New data may lack a type of node."""

    def __init__(self, state: GroupState, source: Source | None, num_owners: int) -> None:
        self.state = state
        self._row_of = np.zeros(num_owners + 1, dtype=np.int64)  # The last is for `NOTHING`.
        values: Matrix = np.empty((0, len(state.features.names)), dtype=np.float32)
        self._dates = {column: np.full(1, np.nan) for column in state.dates}
        if source is not None:
            self._row_of[source.rows] = 1 + np.arange(len(source.rows))
            values = as_matrix(source.features.transform(state.features))
            # Only now do new features know how training's dates were written.
            for column, scale in state.dates.items():
                self._dates[column] = np.append(np.nan, _dates_in(source.features, column, scale.spelling))
        self._values = _under_zeros(values)

    def at(self, owners: np.ndarray, now: np.ndarray) -> Iterator[Block]:
        """Blocks with a row for each of `owners`, and together the columns of `state.names`."""
        rows = self._row_of[owners]
        if isinstance(self._values, np.ndarray):
            yield torch.from_numpy(self._values).index_select(0, torch.from_numpy(rows))
        else:
            yield self._values[rows]
        for column, scale in self.state.dates.items():
            yield torch.from_numpy(scale(self._dates[column][rows], now))

    def have_passed(self, owners: np.ndarray, now: np.ndarray) -> dict[str, np.ndarray]:
        """For each column of dates: 1 for each of `owners` whose date has."""
        rows = self._row_of[owners]
        scales = self.state.dates.items()
        return {f"{self.state.prefix}{column}": scale(self._dates[column][rows], now)[:, 0] for column, scale in scales}

    def lasting(self, owners: np.ndarray, columns: Sequence[int] | None = None) -> Matrix:
        """Some or all of the columns of `state.lasting_names`."""
        values = self._values if columns is None else self._values[:, columns]
        return values[self._row_of[owners]]


def make_groups(
    states: Mapping[str, GroupState], sources: Mapping[str, Source], sizes: Mapping[Owner, int]
) -> dict[str, Group]:
    return {name: Group(state, sources.get(name), sizes[state.owner]) for name, state in states.items()}


def _dates_in(features: Features, column: str, spelling: DateSpelling) -> np.ndarray:
    dates = features.dates(column, spelling)
    return dates if spelling == "plain" else np.where(np.isin(dates, NO_DATES), np.nan, dates)


def _under_zeros(values: Matrix) -> Matrix:
    width = values.shape[1]
    if not isinstance(values, np.ndarray) and width > MOST_DENSE_COLUMNS:
        stacked = sparse.vstack([sparse.csr_array((1, width), dtype=np.float32), values], format="csr")
        stacked.data.clip(-LARGEST, LARGEST, out=stacked.data)
        return stacked
    dense = np.zeros((1 + values.shape[0], width), dtype=np.float32)
    dense[1:] = values if isinstance(values, np.ndarray) else values.toarray()
    return dense.clip(-LARGEST, LARGEST, out=dense)
