"""Tags as columns of 0 and 1, and words as TF-IDF. Both are sparse."""

import re
from collections.abc import Callable, Collection
from typing import Literal

import numpy as np
import pyarrow as pa
import torch
from scipy import sparse

from gnnrun.data.features.contracts import Mentions
from gnnrun.data.features.states import TermState
from gnnrun.tables import cells

TermKind = Literal["tags", "text"]

MOST_TERMS = 10_000
FEW_TERMS = 100
"""Of more than these, a term that only one training row has is left out, since it would serve as that row's id."""


def term_name(column: str, kind: TermKind, term: str) -> str:
    return f"{column}={term}" if kind == "tags" else f'"{term}" in {column}'


def before_the_column(name: str) -> tuple[str, str]:
    """A feature's name, cut where that of its column starts. Only a word has anything before: `"late" in review`."""
    word = re.match(r'"[^"]+" in ', name)
    start = 0 if word is None else word.end()
    return name[:start], name[start:]


def commonest_terms(bag: cells.Bag, rows: np.ndarray, most: int, is_left_out: Collection[int] = ()) -> list[int]:
    """The codes of the terms that the most of these rows have, in the order of their keys."""
    num_rows = np.bincount(bag.counts[rows].indices, minlength=len(bag.keys))
    num_rows[list(is_left_out)] = 0
    fewest_rows = 1 if np.count_nonzero(num_rows) <= FEW_TERMS else 2
    if len(num_rows) > most:  # Sorting is slow, and a text may have millions of terms.
        fewest_rows = max(fewest_rows, int(np.partition(num_rows, -most)[-most]))
    by_key = np.array(sorted(np.flatnonzero(num_rows >= fewest_rows), key=bag.keys.__getitem__), dtype=np.int64)
    commonest = np.argsort(-num_rows[by_key], kind="stable")[:most]
    return by_key[np.sort(commonest)].tolist()


def fit_terms(bag: cells.Bag, rows: np.ndarray, codes: list[int], separator: str | None) -> TermState:
    """`separator` is None for text."""
    keys = [bag.keys[code] for code in codes]
    if separator is not None:
        return TermState(kind="tags", keys=keys, separator=separator)
    if not codes:
        return TermState(kind="text", keys=keys, idf=torch.empty(0))
    # It is slow to import, and neither a table without text nor a trained model needs it.
    from sklearn.feature_extraction.text import TfidfTransformer

    idf = TfidfTransformer().fit(bag.counts[rows][:, codes]).idf_
    return TermState(kind="text", keys=keys, idf=torch.from_numpy(idf).float())


def known_terms(bag: cells.Bag, state: TermState) -> sparse.csr_array:
    """[rows, the state's terms]: how often each cell holds each."""
    position_of_key = {key: position for position, key in enumerate(state.keys)}
    positions = np.array([position_of_key.get(key, -1) for key in bag.keys], dtype=np.int32)
    codes = np.flatnonzero(positions >= 0).astype(np.int32)
    entries = (np.ones(len(codes), dtype=np.float32), (codes, positions[codes]))
    return bag.counts @ sparse.csr_array(entries, shape=(len(bag.keys), len(state.keys)))


def weighed_terms(bag: cells.Bag, state: TermState) -> sparse.csr_array:
    """A tag is 1. A word is (1 + log count) × idf, in a row of length 1, as with scikit-learn's `sublinear_tf`."""
    matrix = known_terms(bag, state)
    if state.idf is None:
        matrix.data[:] = 1
        return matrix
    matrix.data = (1 + np.log(matrix.data)) * state.idf.numpy()[matrix.indices]
    lengths = np.sqrt(matrix.power(2).sum(axis=1))
    matrix.data /= lengths.repeat(np.diff(matrix.indptr))
    return matrix


def mentions_in(bag: cells.Bag, kind: TermKind, phrases: list[str], name_of: Callable[[str], str]) -> Mentions:
    """The terms that share a word with any of the `phrases`, as the tag `topic:art` does with `art`.

    `name_of` gives a term's name as a feature.
    """
    of_phrases = cells.words_in(pa.array(phrases, pa.large_string()))
    as_vocabulary = TermState(kind="text", keys=of_phrases.keys)
    words_of_terms = known_terms(_words_of_terms(bag, kind), as_vocabulary)
    codes = np.flatnonzero(np.diff(words_of_terms.indptr))
    return Mentions(
        names=[name_of(bag.names[code]) for code in codes],
        in_rows=bag.counts[:, codes],
        in_phrases=of_phrases.counts @ words_of_terms[codes].T.tocsr(),
    )


def _words_of_terms(bag: cells.Bag, kind: TermKind) -> cells.Bag:
    if kind == "tags":
        return cells.words_in(pa.array(bag.names, pa.large_string()))
    return bag._replace(counts=sparse.eye_array(len(bag.keys), dtype=np.float32, format="csr"))
