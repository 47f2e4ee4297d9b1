"""Many features of which each node has a few, such as the words of a page."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import torch
from scipy import sparse
from torch import Tensor

from gnnrun.data.features.blocks import side_by_side
from gnnrun.data.features.contracts import Features, Mentions, RawColumns
from gnnrun.data.features.states import FeatureState, SparseState, as_form
from gnnrun.data.leaks.hashing import sparse_row_codes
from gnnrun.data.leaks.sparse_copies import HasSparseColumns, SparseColumns
from gnnrun.errors import InputError
from gnnrun.tables.cells import Bag
from gnnrun.tables.columns.terms import mentions_in

MOST_FEATURES = 100_000
AS_A_WHOLE = " as a whole"
"""The name of the one raw column. Like every name here, it follows that of the file."""


@dataclass(frozen=True, eq=False, kw_only=True)
class SparseFeatures(Features, HasSparseColumns):
    """The features that training rows have are kept, each divided by its largest size there. A zero stays a zero."""

    values: sparse.csr_array
    """[rows, keys], in canonical form and without stored zeros."""
    keys: list[str]
    """What the source calls each column: an id, a name, or a position."""
    width: int | None = None
    """Of the matrix, if the keys are positions in one."""
    spelling: str
    """Of a feature's name, with `{}` for its key."""
    left_out: frozenset[str] = frozenset()
    """Single features by their names, or `AS_A_WHOLE`."""

    def take(self, rows: np.ndarray | slice) -> "SparseFeatures":
        return replace(self, values=self.values[rows])

    def fingerprint_parts(self) -> Iterator[object]:
        yield self.keys, self.width
        yield self.values.indptr.astype(np.int64), self.values.indices.astype(np.int64), self.values.data

    def raw(self) -> RawColumns:
        """One category, which is the same for rows with the same features."""
        codes = sparse_row_codes(self.values)
        return RawColumns([AS_A_WHOLE], codes[:, None].astype(np.float64), numeric=np.array([False]))

    def mentions(self, phrases: list[str]) -> list[Mentions]:
        """Ids and names count as tags. A position in a matrix spells nothing."""
        if self.width is not None or AS_A_WHOLE in self.left_out:
            return []
        as_tags = Bag(abs(self.values), self.keys, self.keys)
        return [mentions_in(as_tags, "tags", phrases, name_of=self.spelling.format)]

    def sparse_columns(self) -> SparseColumns | None:
        """Those of a matrix are judged as they would be if it were dense."""
        if self.width is None or AS_A_WHOLE in self.left_out:
            return None
        return SparseColumns([self.spelling.format(key) for key in self.keys], self.values)

    def without(self, names: list[str]) -> "SparseFeatures":
        return replace(self, left_out=frozenset(names))

    def fit(self, rows: np.ndarray) -> SparseState:
        train = self.values[rows[:0] if AS_A_WHOLE in self.left_out else rows]
        counts = np.bincount(train.indices, minlength=len(self.keys))
        copies = [key for key in self.keys if self.spelling.format(key) in self.left_out] if self.left_out else []
        counts[self._is_among(copies)] = 0
        commonest = np.argsort(-counts, kind="stable")[: min(MOST_FEATURES, np.count_nonzero(counts))]
        kept = np.sort(commonest)
        largest = np.zeros(len(self.keys))
        np.maximum.at(largest, train.indices, np.abs(train.data))

        keys = [self.keys[column] for column in kept]
        names = [self.spelling.format(key) for key in keys]
        scale = torch.from_numpy(largest[kept])
        return SparseState(names=names, keys=keys, scale=scale, width=self.width, label_copies=copies)

    def transform(self, state: FeatureState) -> Tensor:
        state = as_form(state, SparseState)
        if None not in (self.width, state.width) and self.width != state.width:
            raise InputError(
                f"The model was trained on dataset.node_features with {state.width:,} columns, and these have "
                f"{self.width:,}."
            )
        entries = self.values.tocoo()
        column = self._trained_columns(state)[entries.col]
        is_known = column >= 0
        column = column[is_known]
        scaled = entries.data[is_known] / state.scale.numpy()[column]
        shape = (entries.shape[0], len(state.keys))
        return side_by_side([sparse.csr_array((scaled.astype(np.float32), (entries.row[is_known], column)), shape)])

    def notes(self, state: FeatureState) -> list[str]:
        state = as_form(state, SparseState)
        is_unknown = (self._trained_columns(state) < 0) & ~self._is_among(state.label_copies)
        num_unknown = np.count_nonzero(is_unknown[np.unique(self.values.indices)])
        if not num_unknown or not state.names:
            return []
        why = "too rare" if len(state.names) == MOST_FEATURES else "in no training row"
        return [f"Left out {num_unknown:,} of those features, as {why}."]

    def _is_among(self, keys: list[str]) -> np.ndarray:
        return pd.Index(self.keys, dtype="str").isin(keys)

    def _trained_columns(self, state: SparseState) -> np.ndarray:
        """For each key, the model's column, or -1."""
        return pd.Index(state.keys, dtype="str").get_indexer(pd.Index(self.keys, dtype="str"))
