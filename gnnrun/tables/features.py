"""Columns of a table as features."""

import re
from dataclasses import dataclass, field, replace

import numpy as np
import torch
from torch import Tensor

from gnnrun.data.arrays import ArrayFeatures
from gnnrun.data.feature_states import FeatureState, TableState, as_form
from gnnrun.data.records import Features, RawColumns
from gnnrun.errors import InputError, counted, listing
from gnnrun.system.memory import require_memory
from gnnrun.tables import cells
from gnnrun.tables.doubtful_blanks import refuse_doubtful_features
from gnnrun.tables.table import Table, fold

MOST_CATEGORIES = 100
ID_NAME = re.compile(r"(^|[ .-])(id|idx|index|key|uid|uuid|guid)$|^column \d+$|^unnamed: \d+$")


@dataclass(frozen=True, eq=False)
class TableFeatures(Features):
    """Numbers and dates are scaled, and categories become one column each. The kind of each column is settled in
    `fit` and saved, so that a new file is read in the same way whatever it happens to hold."""

    table: Table
    categorical: tuple[str, ...] = ()
    chosen: bool = False
    _numbers: dict[str, np.ndarray] = field(default_factory=dict, metadata={"content": False})
    _kinds: dict[str, str] = field(default_factory=dict, metadata={"content": False})

    def kinds(self) -> dict[str, str]:
        """`number`, `date` or `category` for each column, or else why it is left out."""
        if not self._kinds:
            self._kinds.update({column: self._kind(column) for column in self.table.columns})
        return self._kinds

    @property
    def usable(self) -> bool:
        return any(kind in ("number", "date", "category") for kind in self.kinds().values())

    def raw(self) -> RawColumns:
        kinds = self._used_kinds()
        values = np.empty((len(self.table), len(kinds)), order="F")
        for index, (column, kind) in enumerate(kinds.items()):
            if kind == "category":
                codes = cells.categories(self.table, column)[0]
                values[:, index] = np.where(codes < 0, np.nan, codes)
            else:
                values[:, index] = self._read(column, kind)
        return RawColumns(list(kinds), values, np.array([kind != "category" for kind in kinds.values()], dtype=bool))

    def without(self, names: list[str]) -> "TableFeatures":
        return replace(self, _kinds=self.kinds() | dict.fromkeys(names, "a copy of the label"))

    def _used_kinds(self) -> dict[str, str]:
        """By name, so that the order of the columns in the file changes nothing."""
        kinds = sorted(self.kinds().items(), key=lambda item: cells.natural(item[0]))
        return {column: kind for column, kind in kinds if kind in ("number", "date", "category")}

    def fit(self, rows: np.ndarray) -> TableState:
        kinds = self._used_kinds()
        numeric = {column: kind for column, kind in kinds.items() if kind in ("number", "date")}
        scaling = ArrayFeatures(self._matrix(numeric)[rows], "standard", tuple(numeric)).fit(np.arange(len(rows)))
        vocabularies, names = {}, list(numeric)
        for column in (column for column, kind in kinds.items() if kind == "category"):
            codes, values, _ = cells.categories(self.table, column)
            counts = np.bincount(codes[rows] + 1, minlength=len(values) + 1)[1:]
            common = np.sort(np.argsort(-counts, kind="stable")[: min(MOST_CATEGORIES, np.count_nonzero(counts))])
            vocabularies[column] = [cells.category_key(values[code]) for code in common]
            names += [f"{column}={values[code]}" for code in common]
        return TableState(names=names, numeric=numeric, scaling=scaling, vocabularies=vocabularies)

    def transform(self, state: FeatureState) -> Tensor:
        state = as_form(state, TableState)
        for name, kind in state.numeric.items():
            refuse_doubtful_features(self.table, self._column(name), self._read(name, kind))
        require_memory(
            12 * len(self.table) * len(state.names), "The feature matrix", "Choose fewer with dataset.features."
        )
        blocks = [ArrayFeatures(self._matrix(state.numeric)).transform(state.scaling)]
        for column, vocabulary in state.vocabularies.items():
            codes = torch.from_numpy(self._codes(column, vocabulary))
            blocks.append((codes[:, None] == torch.arange(len(vocabulary))).float())
        return torch.cat(blocks, 1) if len(blocks) > 1 else blocks[0]

    def notes(self, state: FeatureState) -> list[str]:
        state = as_form(state, TableState)
        name, used = self.table.path.name, []
        if state.numeric:
            used.append(f"{counted(len(state.numeric), 'numeric column')} ({listing(state.numeric, 8)})")
        if state.vocabularies:
            used.append(f"{counted(len(state.vocabularies), 'categorical column')} ({listing(state.vocabularies, 8)})")
        notes = [f"Features from {name}: {' and '.join(used) or 'none'}.", *self.left_out()]
        if not self._kinds:  # A new file, whose columns were not judged.
            read = map(self._column, [*state.numeric, *state.vocabularies])
            notes += self.table.unused(read)
        blanks = {column: int(np.isnan(self._read(column, kind)).sum()) for column, kind in state.numeric.items()}
        if blanks := {column: count for column, count in blanks.items() if count}:
            notes.append(
                f"Filled {counted(sum(blanks.values()), 'blank cell')} with the training rows' mean, in: "
                f"{listing(blanks, 8)}."
            )
        for column, vocabulary in state.vocabularies.items():
            if unknown := int((self._codes(column, vocabulary) < 0).sum()):
                notes.append(
                    f"{column}: no category is set in {counted(unknown, 'cell')} with a value that is blank, rare, or "
                    "not in the training rows."
                )
            if respelled := cells.categories(self.table, self._column(column))[2]:
                notes.append(f"{column}: read {listing(respelled, 4)}.")
        return notes

    def left_out(self) -> list[str]:
        reasons: dict[str, list[str]] = {}
        for column, kind in self._kinds.items():
            if kind not in ("number", "date", "category"):
                reasons.setdefault(kind, []).append(column)
        return [f"Left out {listing(columns, 8)}: {reason}." for reason, columns in reasons.items()]

    def _kind(self, column: str) -> str:
        table = self.table
        filled = int((~cells.blank(table, column)).sum())
        if not filled:
            return "no values"
        if column in self.categorical:
            return "category"
        values, bad = cells.try_numbers(table, column)
        known = values[~np.isnan(values)]
        if len(known) > filled / 2 or not bad.any():
            as_codes = f", or add dataset.categorical={column}" if hasattr(table.options, "categorical") else ""
            table.refuse(bad, column, f"is not a finite number, unlike the rest. Correct it{as_codes}.")
            if not self.chosen and _is_second_id(column, known):
                return "a second id (name it in dataset.features to use it)"
            self._numbers[column] = values
            return "number" if len(known) else "no values"
        if cells.looks_like_dates(table, column):
            return "date"
        distinct = table[column].nunique()
        if distinct > max(filled / 2, 10) or (distinct == filled >= 4 and not self.chosen):
            if self.chosen:
                raise InputError(
                    f"{table.path.name}: {column!r} is a name or an id, with {distinct:,} different texts. Take it "
                    "out of dataset.features."
                )
            return "a name or an id, with a different text in most rows"
        return "category"

    def _column(self, name: str) -> str:
        found = self.table.find(name) if not name.lstrip("-").isdigit() or name in self.table.cells.columns else None
        if found is None:
            raise InputError(f"{self.table.path.name} has no column {name!r}, which the model was trained on. Add it.")
        return found

    def _read(self, name: str, kind: str) -> np.ndarray:
        if name not in self._numbers:
            column = self._column(name)
            self._numbers[name] = (
                cells.seconds(self.table, column) if kind == "date" else cells.numbers(self.table, column)
            )
        return self._numbers[name]

    def _matrix(self, numeric: dict[str, str]) -> np.ndarray:
        columns = [self._read(name, kind) for name, kind in numeric.items()]
        return np.stack(columns).T if columns else np.empty((len(self.table), 0))

    def _codes(self, name: str, vocabulary: list[str]) -> np.ndarray:
        codes, values, _ = cells.categories(self.table, self._column(name))
        position = {key: index for index, key in enumerate(vocabulary)}
        return np.array([*(position.get(cells.category_key(value), -1) for value in values), -1])[codes]


def features_from(table: Table, columns: list[str], categorical: list[str], chosen: bool) -> TableFeatures:
    return TableFeatures(replace(table, cells=table.cells[columns]), tuple(categorical), chosen)


def _is_second_id(column: str, values: np.ndarray) -> bool:
    """Whole numbers that hardly repeat, and are named like an id or count the rows."""
    if len(values) < 3 or (values[:100] % 1).any() or values.max() - values.min() < 0.9 * len(values) - 1:
        return False
    distinct = len(np.unique(values))
    counts_rows = distinct == len(values) >= 20 and values.max() - values.min() == len(values) - 1
    named = ID_NAME.search(fold(re.sub(r"(?<=[a-z])(Id|ID)$", " id", column)))
    return counts_rows or (bool(named) and distinct > 0.9 * len(values))
