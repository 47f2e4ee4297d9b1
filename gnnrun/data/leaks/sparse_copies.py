"""Finding copies of the label among the columns of a sparse matrix, which may be too many to make dense."""

from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from scipy import sparse

from gnnrun.data.features.composite import by_node_type
from gnnrun.data.features.contracts import Features, RawColumns
from gnnrun.data.leaks.label_copies import FEWEST_IN_A_CLASS, MOST_LEVELS, label_copies, thinned
from gnnrun.data.records import Labels

LEAST_FILLED = 0.5
"""A copy is not zero in most rows of some class, or in most rows whose quantity is not. Few sparse columns are."""


class SparseColumns(NamedTuple):
    names: list[str]
    values: sparse.csr_array
    """[num_rows, num_columns]"""


class HasSparseColumns(ABC):
    """Features with columns of numbers that `raw` does not list one by one. `without` takes their names too."""

    @abstractmethod
    def sparse_columns(self) -> SparseColumns | None:
        """None if these features happen to have none."""


def sparse_copies_among(
    features: Features | None, labels: Labels, rows: np.ndarray, items: int | None = None
) -> list[str]:
    """Their names, in any node type. The arguments are those of `copies_among`."""
    copies = []
    for prefix, nodes, part in by_node_type(features, len(labels.values)):
        columns = part.sparse_columns() if isinstance(part, HasSparseColumns) else None
        if columns is not None:
            of_type = labels.take(nodes)
            train = thinned(np.flatnonzero(np.isin(nodes, rows) & of_type.known), num_columns=1)
            in_training = columns._replace(values=columns.values[train])
            copies += [prefix + name for name in _copies(in_training, of_type.take(train), items)]
    return copies


def _copies(columns: SparseColumns, labels: Labels, items: int | None) -> list[str]:
    candidates = np.flatnonzero(_could_be_copies(columns.values, labels))
    if not len(candidates):
        return []
    rows = thinned(np.arange(len(labels.values)), num_columns=len(candidates))
    raw = RawColumns(
        names=[columns.names[column] for column in candidates],
        values=columns.values[rows][:, candidates].toarray(),
        numeric=np.ones(len(candidates), dtype=bool),
    )
    return label_copies(raw, labels.take(rows), np.arange(len(rows)), items, num_tried=len(columns.names))


def _could_be_copies(values: sparse.csr_array, labels: Labels) -> np.ndarray:
    """[num_columns]"""
    num_rows, num_columns = values.shape
    could_be = np.zeros(num_columns, dtype=bool)
    if not num_rows:
        return could_be
    is_filled = (values != 0).astype(np.float32)
    for label in labels.values.reshape(num_rows, -1).T:
        levels, group = np.unique(label, return_inverse=True)
        if labels.classes is None and len(levels) > MOST_LEVELS + 1:  # A blank counts as a level here.
            group = (np.nan_to_num(label) != 0).astype(np.int64)
        counts = (sparse.csr_array((np.ones(num_rows), (group, np.arange(num_rows)))) @ is_filled).tocoo()
        sizes = np.bincount(group)[counts.row]
        could_be[counts.col[(counts.data >= LEAST_FILLED * sizes) & (sizes >= FEWEST_IN_A_CLASS)]] = True
    return could_be
