"""Columns of a table as features."""

import functools
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from gnnrun.data.arrays import ArrayFeatures
from gnnrun.data.features.blocks import Block, dense_side_by_side, side_by_side, stays_sparse
from gnnrun.data.features.contracts import Clock, DateSpelling, Features, Mentions, RawColumns
from gnnrun.data.features.states import FeatureState, TableState, as_form
from gnnrun.data.fingerprint import NOT_CONTENT
from gnnrun.system.memory import require_memory
from gnnrun.tables import cells
from gnnrun.tables.column_kinds import MOST_CATEGORIES, ColumnHints, ColumnKinds, LeftOut, judge_columns
from gnnrun.tables.columns.cycles import cycle_names, cycles_in, on_circles
from gnnrun.tables.columns.notes import notes_on_cells, summary
from gnnrun.tables.columns.quantiles import fit_quantiles, has_long_tail, normal_scores
from gnnrun.tables.columns.reader import ColumnReader
from gnnrun.tables.columns.terms import MOST_TERMS, commonest_terms, fit_terms, mentions_in, term_name, weighed_terms
from gnnrun.tables.date_spellings import read_dates, spelling_in
from gnnrun.tables.doubtful_blanks import refuse_doubtful_features
from gnnrun.tables.table import Table

BYTES_PER_VALUE = 12
"""A value is held as float64 and as float32 at once."""
BYTES_PER_ENTRY = 50
"""Of a sparse matrix, on its way from SciPy to torch."""


@dataclass(frozen=True, eq=False)
class TableFeatures(Features):
    """Numbers, dates, categories, tags and text. docs/features.md says what each becomes.

    `fit` saves the kind of each column, so that a new file is read in the same way whatever it happens to hold.
    """

    table: Table
    categorical: tuple[str, ...] = ()
    """Columns that are categories even if they hold numbers."""
    chosen: bool = False
    """Whether the user named the columns."""
    kinds: ColumnKinds | None = field(default=None, metadata=NOT_CONTENT)
    """None for a new file, whose columns are what the saved state says."""
    most_terms: int = field(default=MOST_TERMS, metadata=NOT_CONTENT)
    """For each column of tags or text."""
    left_out: frozenset[str] = field(default=frozenset(), metadata=NOT_CONTENT)
    """Single tags and words, by their names as features."""

    def raw(self) -> RawColumns:
        """Tags and text count as categories here, with a code for each distinct cell."""
        kinds = self._judged.used
        values = np.empty((len(self.table), len(kinds)), order="F")
        for position, (column, kind) in enumerate(kinds.items()):
            if kind == "category":
                codes = self._reader.categories(column).codes
                values[:, position] = np.where(codes < 0, np.nan, codes)
            elif kind in ("tags", "text"):
                values[:, position] = self._reader.text_codes(column)
            else:
                values[:, position] = self._reader.numbers(column, kind)
        is_numeric = np.array([kind in ("number", "date") for kind in kinds.values()], dtype=bool)
        return RawColumns(list(kinds), values, is_numeric)

    def mentions(self, phrases: list[str]) -> list[Mentions]:
        return [
            mentions_in(self._bag(name), kind, phrases, name_of=functools.partial(term_name, name, kind))
            for name, kind in self._judged.with_terms.items()
        ]

    def date_columns(self, clock: Clock) -> dict[str, DateSpelling]:
        found: dict[str, DateSpelling | None] = {}
        for column, kind in self._judged.used.items():
            if kind == "date":
                found[column] = "usual" if clock.dated else None
            else:
                found[column] = spelling_in(self.table, column, kind == "number", clock)
        return {column: spelling for column, spelling in found.items() if spelling is not None}

    def dates(self, column: str, spelling: DateSpelling) -> np.ndarray:
        if spelling == "usual":
            return self._reader.numbers(column, "date")
        return read_dates(self._reader.table, self._reader.column(column), spelling)

    def without(self, names: list[str]) -> "TableFeatures":
        columns = [name for name in names if name in self._judged.verdicts]
        kinds = self._judged.without(columns, LeftOut.LABEL_COPY)
        return replace(self, kinds=kinds, left_out=frozenset(names).difference(columns))

    def fit(self, rows: np.ndarray) -> TableState:
        state = self._fit_numbers(rows)
        state = self._with_categories(state, rows)
        state = self._with_terms(state, rows)
        if self._judged.is_plain:
            return replace(state, may_be_sparse=bool(state.terms))
        state = self._with_quantiles(state, rows)
        state = self._with_cycles(state, rows)
        state = self._with_flags(state, rows)
        return replace(state, may_be_sparse=True)

    def transform(self, state: FeatureState) -> Tensor:
        state = as_form(state, TableState)
        reader = self._reader_for(state)
        reader.read_ahead(state.numeric)
        for name, kind in state.numeric.items():
            refuse_doubtful_features(self.table, reader.column(name), reader.numbers(name, kind))

        mostly_zero = [self._one_hot(name, vocabulary) for name, vocabulary in state.vocabularies.items()]
        mostly_zero += [weighed_terms(reader.bag(name, terms.separator), terms) for name, terms in state.terms.items()]
        _require_room(len(self.table), state, mostly_zero)
        blocks: list[Block] = [ArrayFeatures(reader.matrix(state.numeric)).transform(state.scaling), *mostly_zero]
        for name, quantiles in state.quantiles.items():
            scores = normal_scores(reader.numbers(name, "number"), quantiles)
            blocks.append(torch.from_numpy(scores).float()[:, None])
        for name, cycles in state.cycles.items():
            blocks.append(torch.from_numpy(on_circles(reader.numbers(name, "date"), cycles)))
        blocks += [torch.from_numpy(reader.is_blank(name, state)).float()[:, None] for name in state.flagged]
        return side_by_side(blocks) if state.may_be_sparse else dense_side_by_side(blocks)

    def as_matrix(self, names: list[str]) -> np.ndarray:
        """[rows, names]: the numbers in these columns, with NaN for a blank."""
        return self._reader.matrix(dict.fromkeys(names, "number"))

    def notes(self, state: FeatureState) -> list[str]:
        state = as_form(state, TableState)
        notes = [f"Features from {self.table.name}: {summary(state)}."]
        if self.kinds is None:
            notes += self.table.unused(map(self._reader.column, state.columns))
        else:
            notes += self.kinds.notes()
        return notes + notes_on_cells(self._reader_for(state), state, is_new=self.kinds is None)

    def _fit_numbers(self, rows: np.ndarray) -> TableState:
        kinds = self._judged.used
        numeric: dict[str, str] = {name: kind for name, kind in kinds.items() if kind in ("number", "date")}
        values = self._reader.matrix(numeric)[rows]
        scaling = ArrayFeatures(values, "standard", tuple(numeric)).fit(np.arange(len(rows)))
        numbers = [name for name, kind in numeric.items() if kind == "number"]
        # A history leaves its dates out here, and reads them by itself.
        left_out = [name for name, verdict in self._judged.verdicts.items() if verdict is LeftOut.LABEL_COPY]
        dates = [name for name, kind in numeric.items() if kind == "date"]
        dates += [name for name in left_out if cells.looks_like_dates(self.table, name)]
        formats = cells.formats_of(self.table, numbers, dates)
        return TableState(names=list(numeric), numeric=numeric, scaling=scaling, vocabularies={}, formats=formats)

    def _with_categories(self, state: TableState, rows: np.ndarray) -> TableState:
        names = list(state.names)
        vocabularies = {}
        for column, kind in self._judged.used.items():
            if kind == "category":
                common = _commonest(self._reader.categories(column), rows)
                vocabularies[column] = [cells.category_key(category) for category in common]
                names += [f"{column}={category}" for category in common]
        return replace(state, names=names, vocabularies=vocabularies)

    def _with_terms(self, state: TableState, rows: np.ndarray) -> TableState:
        names = list(state.names)
        terms = {}
        for column, kind in self._judged.with_terms.items():
            bag = self._bag(column)
            candidates = bag.names if self.left_out else []
            copies = [code for code, term in enumerate(candidates) if term_name(column, kind, term) in self.left_out]
            codes = commonest_terms(bag, rows, self.most_terms, copies)
            terms[column] = fit_terms(bag, rows, codes, self._judged.separators.get(column))
            names += [term_name(column, kind, bag.names[code]) for code in codes]
        return replace(state, names=names, terms=terms)

    def _with_quantiles(self, state: TableState, rows: np.ndarray) -> TableState:
        quantiles = {}
        for column, kind in state.numeric.items():
            values = self._reader.numbers(column, kind)[rows]
            if kind == "number" and has_long_tail(values):
                quantiles[column] = fit_quantiles(values)
        return replace(state, names=state.names + [f"{column}: quantile" for column in quantiles], quantiles=quantiles)

    def _with_cycles(self, state: TableState, rows: np.ndarray) -> TableState:
        dates = [column for column, kind in state.numeric.items() if kind == "date"]
        found = {column: cycles_in(self._reader.numbers(column, "date")[rows]) for column in dates}
        cycles = {column: of_column for column, of_column in found.items() if of_column}
        names = [name for column, of_column in cycles.items() for name in cycle_names(column, of_column)]
        return replace(state, names=state.names + names, cycles=cycles)

    def _with_flags(self, state: TableState, rows: np.ndarray) -> TableState:
        """A flag that is the same in all training rows would keep its random weights."""
        num_blanks = {column: self._reader.is_blank(column, state)[rows].sum() for column in state.columns}
        flagged = [column for column, count in num_blanks.items() if 0 < count < len(rows)]
        return replace(state, names=state.names + [f"{column} is blank" for column in flagged], flagged=flagged)

    def _one_hot(self, name: str, vocabulary: list[str]) -> sparse.csr_array:
        codes = self._reader.codes_in(name, vocabulary)
        rows = np.flatnonzero(codes >= 0)
        entries = (np.ones(len(rows), dtype=np.float32), (rows.astype(np.int32), codes[rows].astype(np.int32)))
        return sparse.csr_array(entries, shape=(len(codes), len(vocabulary)))

    def _bag(self, column: str) -> cells.Bag:
        return self._reader.bag(column, self._judged.separators.get(column))

    def _reader_for(self, state: TableState) -> ColumnReader:
        """A table to train on shows its own formats, also if the state is that of an earlier run."""
        if self.kinds is None:
            self._reader.expect(state.formats)
        return self._reader

    @cached_property
    def _judged(self) -> ColumnKinds:
        if self.kinds is not None:
            return self.kinds
        return judge_columns(self.table, self.table.columns, self.chosen, self.categorical, ColumnHints())

    @cached_property
    def _reader(self) -> ColumnReader:
        return ColumnReader(self.table) if self.kinds is None else self.kinds.reader


def _commonest(found: cells.Categories, rows: np.ndarray) -> list[str]:
    """The categories that are commonest in these rows, in natural order."""
    codes = found.codes[rows]
    counts = np.bincount(codes[codes >= 0], minlength=len(found.names))
    num_kept = min(MOST_CATEGORIES, int(np.count_nonzero(counts)))
    kept = np.argsort(-counts, kind="stable")[:num_kept]
    return [found.names[code] for code in np.sort(kept)]


def _require_room(num_rows: int, state: TableState, mostly_zero: list[sparse.csr_array]) -> None:
    sparse_width = sum(block.shape[1] for block in mostly_zero)
    dense_width = len(state.names) - sparse_width
    if state.may_be_sparse and stays_sparse(sparse_width, dense_width):
        num_bytes = BYTES_PER_ENTRY * (num_rows * dense_width + sum(block.nnz for block in mostly_zero))
    else:
        num_bytes = BYTES_PER_VALUE * num_rows * len(state.names)
    require_memory(num_bytes, "The feature matrix", "Choose fewer with dataset.features.")
