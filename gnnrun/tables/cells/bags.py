"""Cells that hold several terms each, such as words or tags, as a sparse matrix of counts."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from gnnrun.tables.cells.numeric import blank
from gnnrun.tables.storage import ArrowColumn
from gnnrun.tables.table import Table

ROWS_AT_ONCE = 50_000
"""The pieces of a cell take more memory than the cell, so they are made for so many rows at a time."""
SAMPLED_ROWS = 10_000


class Bag(NamedTuple):
    counts: sparse.csr_array
    """[rows, terms]: how often each cell holds each term."""
    keys: list[str]
    """Each term in the form by which it is recognised."""
    names: list[str]
    """Each term as it was first met."""

    def share_that_recurs(self) -> float:
        """How much of what the cells hold is in another cell too. A model can learn only from that."""
        num_cells = np.bincount(self.counts.indices, minlength=len(self.keys))
        return float(num_cells[num_cells > 1].sum() / max(1, num_cells.sum()))


def bag_of(
    text: ArrowColumn,
    split: Callable[[pa.Array], pa.Array],
    terms_in: Callable[[str], Iterable[str]],
    key_of: Callable[[str], str] | None = None,
) -> Bag:
    """`split` cuts cells into pieces with Arrow, so that Python's `terms_in` meets only the distinct pieces.

    Spellings with the same `key_of` are one term.
    """
    vocabulary = _Vocabulary(key_of)
    blocks = []
    for start in range(0, max(1, len(text)), ROWS_AT_ONCE):
        pieces = split(_in_one_piece(text[start : start + ROWS_AT_ONCE]))
        encoded = pc.list_flatten(pieces).dictionary_encode()
        distinct = encoded.dictionary.to_pylist()
        pieces_in_rows = _matrix(encoded.indices.to_numpy(), pieces.offsets.to_numpy(), len(distinct))
        blocks.append(pieces_in_rows @ vocabulary.count(map(terms_in, distinct)))
    for block in blocks:
        block.resize(block.shape[0], len(vocabulary.names))
    keys = vocabulary.names if key_of is None else list(vocabulary.code_of_key)
    return Bag(sparse.vstack(blocks, format="csr"), keys, vocabulary.names)


def filled_text(table: Table, column: str) -> ArrowColumn:
    """With "" for whatever stands for a blank."""
    text = table.text(column)
    is_blank = blank(table, column)
    return pc.if_else(is_blank, "", text) if is_blank.any() else text


def distinct_sample(table: Table, column: str) -> pa.Array:
    """The distinct texts of evenly spaced cells that are not blank, by which to judge a column."""
    rows = np.flatnonzero(~blank(table, column))
    step = 1 + len(rows) // SAMPLED_ROWS
    return pc.unique(table.text(column).take(rows[::step]))


class _Vocabulary(dict[str, int]):
    """The code of each spelling. Terms are numbered as they are met, and only a new one costs a call in Python."""

    def __init__(self, key_of: Callable[[str], str] | None) -> None:
        self.key_of = key_of
        self.code_of_key: dict[str, int] = {}
        self.names: list[str] = []

    def __missing__(self, spelling: str) -> int:
        code = len(self.names)
        if self.key_of is not None:
            code = self.code_of_key.setdefault(self.key_of(spelling), code)
        if code == len(self.names):
            self.names.append(spelling)
        self[spelling] = code
        return code

    def count(self, terms_of_pieces: Iterable[Iterable[str]]) -> sparse.csr_array:
        """[pieces, all terms so far]"""
        codes: list[int] = []
        row_starts = [0]
        for terms in terms_of_pieces:
            codes += map(self.__getitem__, terms)
            row_starts.append(len(codes))
        return _matrix(np.array(codes, dtype=np.int32), np.array(row_starts), len(self.names))


def _matrix(columns: np.ndarray, row_starts: np.ndarray, width: int) -> sparse.csr_array:
    ones = np.ones(len(columns), dtype=np.float32)
    return sparse.csr_array((ones, columns, row_starts.astype(np.int32)), shape=(len(row_starts) - 1, width))


def _in_one_piece(text: ArrowColumn) -> pa.Array:
    return text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text
