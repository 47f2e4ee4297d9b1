"""Columns of a table as features."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.arrays import ArrayFeatures
from gnnrun.data.feature_states import FeatureState, TableState, as_form
from gnnrun.data.fingerprint import NOT_CONTENT
from gnnrun.data.records import Features, RawColumns
from gnnrun.errors import InputError, counted, listing
from gnnrun.system.memory import require_memory
from gnnrun.tables import cells
from gnnrun.tables.column_kinds import ColumnKinds, LeftOut, judge_columns
from gnnrun.tables.doubtful_blanks import refuse_doubtful_features
from gnnrun.tables.table import Table

MOST_CATEGORIES = 100
BYTES_PER_VALUE = 12
"""A value is held as float64 and as float32 at once."""


@dataclass(frozen=True, eq=False)
class TableFeatures(Features):
    """Numbers and dates are scaled, and each category becomes a column of 0 and 1.

    `fit` saves the kind of each column, so that a new file is read in the same way whatever it happens to hold.
    """

    table: Table
    categorical: tuple[str, ...] = ()
    """Columns that are categories even if they hold numbers."""
    chosen: bool = False
    """Whether the user named the columns."""
    kinds: ColumnKinds | None = field(default=None, metadata=NOT_CONTENT)
    """None for a new file, whose columns are what the saved state says."""

    def raw(self) -> RawColumns:
        kinds = self._judged_kinds().used
        values = np.empty((len(self.table), len(kinds)), order="F")
        for position, (column, kind) in enumerate(kinds.items()):
            if kind == "category":
                codes = cells.categories(self.table, column).codes
                values[:, position] = np.where(codes < 0, np.nan, codes)
            else:
                values[:, position] = self._numbers(column, kind)
        is_numeric = np.array([kind != "category" for kind in kinds.values()], dtype=bool)
        return RawColumns(list(kinds), values, is_numeric)

    def without(self, names: list[str]) -> "TableFeatures":
        return replace(self, kinds=self._judged_kinds().without(names, LeftOut.LABEL_COPY))

    def fit(self, rows: np.ndarray) -> TableState:
        kinds = self._judged_kinds().used
        numeric: dict[str, str] = {column: kind for column, kind in kinds.items() if kind != "category"}
        training_numbers = ArrayFeatures(self._matrix(numeric)[rows], "standard", tuple(numeric))
        scaling = training_numbers.fit(np.arange(len(rows)))

        names = list(numeric)
        vocabularies = {}
        for column, kind in kinds.items():
            if kind == "category":
                common = _commonest(cells.categories(self.table, column), rows)
                vocabularies[column] = [cells.category_key(category) for category in common]
                names += [f"{column}={category}" for category in common]
        return TableState(names=names, numeric=numeric, scaling=scaling, vocabularies=vocabularies)

    def transform(self, state: FeatureState) -> Tensor:
        state = as_form(state, TableState)
        self._read_ahead(state.numeric)
        for name, kind in state.numeric.items():
            refuse_doubtful_features(self.table, self._column(name), self._numbers(name, kind))
        num_bytes = BYTES_PER_VALUE * len(self.table) * len(state.names)
        require_memory(num_bytes, "The feature matrix", "Choose fewer with dataset.features.")

        blocks = [ArrayFeatures(self._matrix(state.numeric)).transform(state.scaling)]
        for name, vocabulary in state.vocabularies.items():
            codes = _codes_in(vocabulary, self._categories(name))
            one_hot = torch.from_numpy(codes)[:, None] == torch.arange(len(vocabulary))
            blocks.append(one_hot.float())
        return torch.cat(blocks, dim=1) if len(blocks) > 1 else blocks[0]

    def as_matrix(self, names: list[str]) -> np.ndarray:
        """[rows, names]: the numbers in these columns, with NaN for a blank."""
        return self._matrix(dict.fromkeys(names, "number"))

    def notes(self, state: FeatureState) -> list[str]:
        state = as_form(state, TableState)
        notes = [f"Features from {self.table.name}: {_describe(state)}."]
        if self.kinds is None:
            notes += self.table.unused(self._column(name) for name in (*state.numeric, *state.vocabularies))
        else:
            notes += self.kinds.notes()
        notes += self._notes_on_blanks(state.numeric)
        for name, vocabulary in state.vocabularies.items():
            notes += self._notes_on_categories(name, vocabulary)
        return notes

    def _notes_on_blanks(self, numeric: Mapping[str, str]) -> list[str]:
        counts = {name: np.count_nonzero(np.isnan(self._numbers(name, kind))) for name, kind in numeric.items()}
        with_blanks = [name for name, count in counts.items() if count]
        if not with_blanks:
            return []
        filled = counted(int(sum(counts.values())), "blank cell")
        return [f"Filled {filled} with the training rows' mean, in: {listing(with_blanks, 8)}."]

    def _notes_on_categories(self, name: str, vocabulary: list[str]) -> list[str]:
        notes = []
        found = self._categories(name)
        num_unknown = int((_codes_in(vocabulary, found) < 0).sum())
        if num_unknown:
            notes.append(
                f"{name}: no category is set in {counted(num_unknown, 'cell')} with a value that is blank, rare, or "
                "not in the training rows."
            )
        if found.respelled:
            notes.append(f"{name}: read {listing(found.respelled, 4)}.")
        return notes

    def _judged_kinds(self) -> ColumnKinds:
        if self.kinds is not None:
            return self.kinds
        return judge_columns(self.table, self.table.columns, self.chosen, self.categorical)

    def _column(self, name: str) -> str:
        """The column of this table that was called `name` in training."""
        found = self.table.find(name)
        # A saved name such as `3` is a name, and not a position among the features.
        is_by_position = found != name and name.lstrip("-").isdigit()
        if found is None or is_by_position:
            raise InputError(f"{self.table.name} has no column {name!r}, which the model was trained on. Add it.")
        return found

    def _matrix(self, numeric: Mapping[str, str]) -> np.ndarray:
        """[rows, numeric columns]"""
        if not numeric:
            return np.empty((len(self.table), 0))
        return np.stack([self._numbers(name, kind) for name, kind in numeric.items()]).T

    def _read_ahead(self, numeric: Mapping[str, str]) -> None:
        """Reads the numbers of a new file all at once, if they are plain."""
        unread = [name for name, kind in numeric.items() if kind == "number" and name not in self._cached_numbers]
        present = [name for name in unread if name in self.table.cells.arrays]
        self._cached_numbers.update(cells.plain_numbers(self.table, present))

    def _numbers(self, name: str, kind: str) -> np.ndarray:
        if name not in self._cached_numbers:
            read = cells.seconds if kind == "date" else cells.numbers
            self._cached_numbers[name] = read(self.table, self._column(name))
        return self._cached_numbers[name]

    def _categories(self, name: str) -> cells.Categories:
        if name not in self._cached_categories:
            self._cached_categories[name] = cells.categories(self.table, self._column(name))
        return self._cached_categories[name]

    @cached_property
    def _cached_categories(self) -> dict[str, cells.Categories]:
        return {}

    @cached_property
    def _cached_numbers(self) -> dict[str, np.ndarray]:
        """Parsing is the slow part, and each column is needed several times."""
        return {} if self.kinds is None else dict(self.kinds.numbers)


def _commonest(found: cells.Categories, rows: np.ndarray) -> list[str]:
    """The categories that are commonest in these rows, in natural order."""
    codes = found.codes[rows]
    counts = np.bincount(codes[codes >= 0], minlength=len(found.names))
    num_kept = min(MOST_CATEGORIES, int(np.count_nonzero(counts)))
    kept = np.argsort(-counts, kind="stable")[:num_kept]
    return [found.names[code] for code in np.sort(kept)]


def _codes_in(vocabulary: list[str], found: cells.Categories) -> np.ndarray:
    """Each row's position in `vocabulary`, or -1."""
    position_of_key = {key: position for position, key in enumerate(vocabulary)}
    positions = [position_of_key.get(cells.category_key(name), -1) for name in found.names]
    # A blank has the code -1, which picks the last entry.
    return np.array([*positions, -1])[found.codes]


def _describe(state: TableState) -> str:
    groups = []
    if state.numeric:
        groups.append(f"{counted(len(state.numeric), 'numeric column')} ({listing(state.numeric, 8)})")
    if state.vocabularies:
        groups.append(f"{counted(len(state.vocabularies), 'categorical column')} ({listing(state.vocabularies, 8)})")
    return " and ".join(groups) if groups else "none"
