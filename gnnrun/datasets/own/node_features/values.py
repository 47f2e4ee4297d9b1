"""From the nodes' entries or rows to features. Each function is given one for each node, in the nodes' order."""

import itertools
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from gnnrun.data.features.blocks import Matrix
from gnnrun.datasets.own.node_features.sparse_features import SparseFeatures
from gnnrun.errors import InputError, counted
from gnnrun.system.memory import require_memory
from gnnrun.tables import cells
from gnnrun.tables.formats.typed import read_frame
from gnnrun.tables.spelling import Spelling
from gnnrun.tables.table import Table

NUMBERS = {int, float, bool}
BYTES_PER_DENSE_VALUE = 24


class Entries:
    """Each node's entry in a mapping, or None. A single number or text stands for a list of one."""

    def __init__(self, name: str, ids: list[str], entries: list[Any]) -> None:
        self.name = name
        self.ids = ids
        self.entries: list[Any] = [
            entry if entry is None or isinstance(entry, list | dict) else [entry] for entry in entries
        ]
        self.given = [entry for entry in self.entries if entry is not None]
        self.are_mappings = any(isinstance(entry, dict) and entry for entry in self.given)
        if self.are_mappings:
            self.given = [entry for entry in self.given if entry]
            self.refuse([isinstance(entry, list) and entry for entry in self.entries], "is no mapping, unlike others.")
        else:
            self.given = [entry for entry in self.given if entry != {}]

    def refuse(self, is_bad: list[Any] | np.ndarray, problem: str) -> None:
        row = next((row for row, bad in enumerate(is_bad) if bad), None)
        if row is not None:
            raise InputError(f"{self.name}, node {self.ids[row]!r}: {str(self.entries[row])[:60]} {problem}")

    def flattened(self, types: set[type], problem: str) -> list[Any]:
        """The items of all the lists, which must have one of the `types`."""
        items = list(itertools.chain.from_iterable(self.given))
        if not set(map(type, items)) <= types:
            self.refuse([entry and not set(map(type, entry)) <= types for entry in self.entries], problem)
        return items

    @property
    def lengths(self) -> np.ndarray:
        return np.array([len(entry or ()) for entry in self.entries])


def of_ids(entries: Entries) -> SparseFeatures:
    """A column of 0 and 1 for each id. 7 and "7" are one id, and an id that a list repeats counts once."""
    ids = entries.flattened({int, str}, "is no list of feature ids, which are whole numbers or texts.")
    rows = np.arange(len(entries.ids)).repeat(entries.lengths)
    values, keys = _by_key(rows, ids, np.ones(len(ids)), len(entries.ids))
    return SparseFeatures(values=values.sign(), keys=keys, spelling="={}")


def of_named_values(entries: Entries) -> SparseFeatures:
    """A column for each name of a number, and a column of 0 and 1 for each text that a name has."""
    rows, keys, numbers = [], [], []
    for row, mapping in enumerate(entries.entries):
        for name, value in (mapping or {}).items():
            if isinstance(value, list | dict):
                entries.refuse(np.arange(row + 1) == row, f"has more than a number or a text under {name!r}.")
            if value is not None:
                rows.append(row)
                keys.append(f"{name}={value}" if isinstance(value, str) else name)
                numbers.append(1 if isinstance(value, str) else value)
    values, names = _by_key(np.array(rows, dtype=int), keys, _floats(numbers, entries.name), len(entries.ids))
    return SparseFeatures(values=values, keys=names, spelling=".{}")


def of_sparse_matrix(matrix: Matrix) -> SparseFeatures:
    """Only the columns that hold something are kept, since a hashed vocabulary may have billions."""
    entries = sparse.coo_array(matrix)
    positions, column = np.unique(entries.col, return_inverse=True)
    values = _canonical(entries.row, column, entries.data, (matrix.shape[0], len(positions)))
    keys = [str(position) for position in positions.tolist()]
    return SparseFeatures(values=values, keys=keys, width=matrix.shape[1], spelling="[{}]")


def as_vectors(entries: Entries) -> np.ndarray:
    """[nodes, length], with NaN for a blank and for a node that has no vector."""
    numbers = entries.flattened({*NUMBERS, type(None)}, "is no vector of numbers.")
    lengths = entries.lengths
    has_vector = lengths > 0
    width = int(np.bincount(lengths[has_vector], minlength=1).argmax())
    problem = f"is not {counted(width, 'number')} long, as most vectors are. Give each the same length."
    entries.refuse(has_vector & (lengths != width), problem)
    vectors = np.full((len(lengths), width), np.nan)
    vectors[has_vector] = _floats(numbers, entries.name).reshape(has_vector.sum(), width)
    return vectors


def as_dense(matrix: Matrix, name: str) -> np.ndarray:
    num_bytes = BYTES_PER_DENSE_VALUE * matrix.shape[0] * matrix.shape[1]
    require_memory(num_bytes, f"Scaling {name}", "Use fewer columns, or add dataset.node_features_as=sparse.")
    return matrix.toarray() if isinstance(matrix, sparse.csr_array) else matrix


def as_table(entries: Entries, names: list[str], spelling: Spelling) -> Table:
    """A column for each of the `names`. Messages name a row by its node."""
    mappings = [entry or {} for entry in entries.entries]
    frame = pd.DataFrame({name: pd.Series([mapping.get(name) for mapping in mappings], dtype=object) for name in names})
    table = read_frame(frame, entries.name, spelling, may_be_empty=False)
    return replace(table, cells=replace(table.cells, index=pd.Index(entries.ids)), unit="node")


def _by_key(
    rows: np.ndarray, keys: list[Any], numbers: np.ndarray, num_rows: int
) -> tuple[sparse.csr_array, list[str]]:
    """The columns are in natural order, whatever order the file has."""
    codes, distinct = pd.factorize(np.array(keys, dtype=object))
    spelled = [str(key) for key in distinct]
    names = sorted(set(spelled), key=lambda name: (cells.natural(name), name))
    column_of_code = pd.Index(names, dtype="str").get_indexer(pd.Index(spelled, dtype="str"))
    return _canonical(rows, column_of_code[codes], numbers, (num_rows, len(names))), names


def _canonical(row: np.ndarray, column: np.ndarray, numbers: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    """A blank counts as zero here, as all that is not given does."""
    matrix = sparse.csr_array((np.where(np.isnan(numbers), 0.0, numbers).astype(np.float64), (row, column)), shape)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    return matrix


def _floats(numbers: list[Any], name: str) -> np.ndarray:
    try:
        return np.array(numbers, dtype=np.float64)
    except (OverflowError, TypeError, ValueError) as error:
        raise InputError(f"{name} holds a value that is no usable number ({error}).") from error
