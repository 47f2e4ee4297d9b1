"""The features of the table of nodes, followed by those of `dataset.node_features`."""

from dataclasses import dataclass, field, replace

import numpy as np
from torch import Tensor

from gnnrun.data.features.blocks import side_by_side
from gnnrun.data.features.contracts import Clock, DateSpelling, Features, Mentions, RawColumns
from gnnrun.data.features.states import FeatureState, JoinedState
from gnnrun.data.fingerprint import NOT_CONTENT
from gnnrun.data.leaks.sparse_copies import HasSparseColumns, SparseColumns
from gnnrun.errors import InputError, listing
from gnnrun.tables.columns.terms import before_the_column


@dataclass(frozen=True, eq=False, kw_only=True)
class JoinedFeatures(Features, HasSparseColumns):
    """Each of the two is fitted by itself. On new data, the saved state says which of them the model reads."""

    own: Features | None
    added: Features
    prefix: str = field(default="", metadata=NOT_CONTENT)
    """What the names of the added features start with, such as the name of their file."""
    summary: str = field(default="", metadata=NOT_CONTENT)
    """The start of a note that says what the added features are, unless they say it themselves."""
    is_of_a_type: bool = field(default=False, metadata=NOT_CONTENT)
    """Whether these are the nodes of one type, which may have had no added features in training."""

    def raw(self) -> RawColumns | None:
        added = self.added.raw()
        assert added is not None
        added = added._replace(names=self._prefixed(added.names))
        own = None if self.own is None else self.own.raw()
        if own is None:
            return added
        return RawColumns(
            [*own.names, *added.names], np.hstack([own.values, added.values]), np.append(own.numeric, added.numeric)
        )

    def mentions(self, phrases: list[str]) -> list[Mentions]:
        own = [] if self.own is None else self.own.mentions(phrases)
        return own + [found._replace(names=self._prefixed(found.names)) for found in self.added.mentions(phrases)]

    def sparse_columns(self) -> SparseColumns | None:
        found = self.added.sparse_columns() if isinstance(self.added, HasSparseColumns) else None
        return None if found is None else found._replace(names=self._prefixed(found.names))

    def date_columns(self, clock: Clock) -> dict[str, DateSpelling]:
        own = {} if self.own is None else self.own.date_columns(clock)
        return own | {f"{self.prefix}{column}": spelling for column, spelling in self.added.date_columns(clock).items()}

    def dates(self, column: str, spelling: DateSpelling) -> np.ndarray:
        if self.own is None or (self.prefix and column.startswith(self.prefix)):
            return self.added.dates(column.removeprefix(self.prefix), spelling)
        return self.own.dates(column, spelling)

    def without(self, names: list[str]) -> "JoinedFeatures":
        own = None if self.own is None else self.own.without(names)
        of_added = [
            word + column.removeprefix(self.prefix)
            for word, column in map(before_the_column, names)
            if column.startswith(self.prefix)
        ]
        return replace(self, own=own, added=self.added.without(of_added))

    def fit(self, rows: np.ndarray) -> JoinedState:
        own = None if self.own is None else self.own.fit(rows)
        added = self.added.fit(rows)
        own_names = [] if own is None else own.names
        return JoinedState(names=[*own_names, *self._prefixed(added.names)], own=own, added=added)

    def transform(self, state: FeatureState) -> Tensor:
        blocks = [features.transform(fitted) for features, fitted in self._as_trained(state)]
        return blocks[0] if len(blocks) == 1 else side_by_side(blocks)

    def notes(self, state: FeatureState) -> list[str]:
        notes = []
        for features, fitted in self._as_trained(state):
            if features is self.added and self.summary:
                notes.append(f"{self.summary}, as {listing(self._prefixed(fitted.names), 3) or 'no column'}.")
            notes += features.notes(fitted)
        return notes

    def _as_trained(self, state: FeatureState) -> list[tuple[Features, FeatureState]]:
        if not isinstance(state, JoinedState):
            if self.own is None or not self.is_of_a_type:
                raise InputError("The model was trained without dataset.node_features. Leave it out.")
            return [(self.own, state)]
        if state.own is None:
            return [(self.added, state.added)]
        if self.own is None:
            raise InputError("The model was trained on features in a table of nodes too. Give dataset.nodes=FILE.")
        return [(self.own, state.own), (self.added, state.added)]

    def _prefixed(self, names: list[str]) -> list[str]:
        return [word + self.prefix + column for word, column in map(before_the_column, names)]
