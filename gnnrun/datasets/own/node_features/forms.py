"""Judging what a source of features holds, where `dataset.node_features_as` does not say."""

import itertools
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse

from gnnrun.data.features.blocks import Matrix
from gnnrun.errors import InputError

Form = Literal["ids", "vectors", "sparse", "columns"]
"""Lists of feature ids; vectors of numbers; numbers that are mostly zero; or names read as the columns of a table."""

SPARSE_FROM_WIDTH = 128
SPARSE_UP_TO_DENSITY = 0.25
MOST_COLUMNS = 1000
SAMPLED_LISTS = 2000
SURPRISE = 7
"""So many repeats would be expected among numbers, and chance gives none once in a thousand files."""


def form_of_matrix(matrix: Matrix) -> Form:
    num_rows, width = matrix.shape
    values = matrix.data if sparse.issparse(matrix) else matrix
    is_mostly_zero = np.count_nonzero(values) <= SPARSE_UP_TO_DENSITY * num_rows * width
    has_blanks = not sparse.issparse(matrix) and np.isnan(values).any()
    return "sparse" if width >= SPARSE_FROM_WIDTH and is_mostly_zero and not has_blanks else "vectors"


def form_of_mappings(mappings: list[dict[str, Any]]) -> Form:
    """Names that most nodes have are columns, as are a few that hold text. Else, one that is left out is zero."""
    names = set().union(*mappings)
    is_mostly_filled = sum(map(len, mappings)) >= len(mappings) * len(names) / 2
    if is_mostly_filled and len(names) <= MOST_COLUMNS:
        return "columns"
    are_few = len(names) < SPARSE_FROM_WIDTH
    has_text = are_few and any(isinstance(value, str | list) for mapping in mappings for value in mapping.values())
    return "columns" if has_text else "sparse"


def are_ids(lists: list[list[Any]], name: str) -> bool:
    """Whether the lists name features, and are no vectors. Whole numbers in lists of one length could be either."""
    types = set(map(type, itertools.chain.from_iterable(lists)))
    if str in types:
        return True
    if types != {int}:
        return False

    lengths = pd.Series([len(items) for items in lists])
    usual_length = lengths.mode().iloc[0]
    if not usual_length or (lengths == usual_length).mean() < 0.9:
        return True
    of_usual_length = [items for items in lists if len(items) == usual_length]
    sample = np.array(of_usual_length[:: 1 + len(of_usual_length) // SAMPLED_LISTS])
    repeats_a_value = (np.diff(np.sort(sample), axis=1) == 0).any(axis=1)
    has_too_few_values = len(np.unique(sample)) <= max(2, usual_length)
    if sample.min() < 0 or has_too_few_values or repeats_a_value.mean() > 0.5:
        return False  # If a few have another length, they are faults.
    if lengths.nunique() > 1 or (not repeats_a_value.any() and _expected_repeats(sample) >= SURPRISE):
        return True
    raise InputError(
        f"The lists in {name}, such as {str(lists[0])[:40]}, could be ids of features or vectors of numbers. Add "
        "dataset.node_features_as=ids or dataset.node_features_as=vectors."
    )


def _expected_repeats(sample: np.ndarray) -> float:
    """How often two places of one list would be equal, if each place were a quantity of its own."""
    in_all_places = np.square(np.unique(sample, return_counts=True)[1]).sum()
    in_one_place = sum(np.square(np.unique(column, return_counts=True)[1]).sum() for column in sample.T)
    return (in_all_places - in_one_place) / 2 / len(sample)
