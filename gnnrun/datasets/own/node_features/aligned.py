"""A source's values with a row for each node, in the form in which they become features."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from gnnrun.data.features.blocks import Matrix
from gnnrun.datasets.own.node_features import forms, values
from gnnrun.datasets.own.node_features.forms import Form
from gnnrun.datasets.own.node_features.sources import ById, ByRow
from gnnrun.datasets.own.node_features.sparse_features import SparseFeatures
from gnnrun.datasets.own.node_features.spec import FeatureSpec
from gnnrun.errors import InputError
from gnnrun.tables.table import Table

LARGEST = float(np.finfo(np.float32).max)


class Aligned(NamedTuple):
    form: Form
    values: SparseFeatures | np.ndarray | Table
    keys: list[str]
    """The names that are read as columns, if that is the form."""

    def example(self) -> Any:
        """A made-up entry of this form, for the example request of an exported model."""
        match self.values:
            case SparseFeatures(keys=keys):
                return keys[:2] if self.form == "ids" else dict.fromkeys(keys[:2], 1.0)
            case np.ndarray():
                return [1.0] * self.values.shape[1]
        return dict.fromkeys(self.keys)


def align(source: ById | ByRow, rows: np.ndarray, ids: list[str], spec: FeatureSpec) -> Aligned:
    """`rows` has each node's place in the source, or -1."""
    if isinstance(source, ByRow):
        is_in_order = np.array_equal(rows, np.arange(source.matrix.shape[0]))  # A mapped file then stays mapped.
        return _of_matrix(source.matrix if is_in_order else source.matrix[rows], source, ids, spec)
    # A node that the source lacks has the place -1, which picks the last entry.
    in_source = [*source.entries.values(), None]
    entries = values.Entries(source.name, ids, [in_source[row] for row in rows.tolist()])
    if not any(entries.given) and not spec.predicting:
        raise InputError(f"{source.name} gives no node any feature.")
    has_no_lists = not any(entries.given) and spec.form in ("sparse", "columns")
    if entries.are_mappings or has_no_lists:
        return _of_mappings(entries, source, spec)

    filled = [entry for entry in entries.given if entry]
    if spec.form == "ids" or (spec.form == "auto" and forms.are_ids(filled, source.name)):
        return Aligned("ids", values.of_ids(entries), keys=[])
    return _of_matrix(values.as_vectors(entries), source, ids, spec)


def _of_mappings(entries: values.Entries, source: ById, spec: FeatureSpec) -> Aligned:
    form = forms.form_of_mappings(entries.given) if spec.form == "auto" else spec.form
    if form == "columns":
        keys = list(spec.trained_keys) if spec.predicting else sorted(set().union(*entries.given))
        # In a few new entries, lists that are empty or have one length would be taken for an embedding.
        tags = spec.spelling.tags if spec.predicting else ()
        spelling = replace(spec.spelling, trained_columns={}, trained_formats={}, tags=tags)
        return Aligned(form, values.as_table(entries, keys, spelling), keys)
    if form != "sparse":
        raise _other_form(source, "mappings of names to values", spec)
    features = values.of_named_values(entries)
    _require_finite(features.values, source, entries.ids)
    return Aligned(form, features, keys=[])


def _of_matrix(matrix: Matrix, source: ById | ByRow, ids: list[str], spec: FeatureSpec) -> Aligned:
    _require_finite(matrix, source, ids)
    form = forms.form_of_matrix(matrix) if spec.form == "auto" else spec.form
    if form == "sparse":
        return Aligned(form, values.of_sparse_matrix(matrix), keys=[])
    if form != "vectors":
        raise _other_form(source, "rows of numbers" if isinstance(source, ByRow) else "lists", spec)
    return Aligned(form, values.as_dense(matrix, source.name), keys=[])


def _require_finite(matrix: Matrix, source: ById | ByRow, ids: list[str]) -> None:
    rows, _ = ((matrix > LARGEST) + (matrix < -LARGEST)).nonzero()
    if len(rows):
        raise InputError(
            f"{source.name} has an infinite or huge number for the node {ids[rows[0]]!r}. Correct it, or make it blank "
            "with NaN or null."
        )


def _other_form(source: ById | ByRow, held: str, spec: FeatureSpec) -> InputError:
    if spec.predicting:
        return InputError(
            f"{source.name} holds {held}, and the model was trained on the form {spec.form!r}. Give that."
        )
    return InputError(f"{source.name} holds {held}, which dataset.node_features_as={spec.form} does not suit.")
