"""Joining the features of `dataset.node_features` to those that the nodes have from their table."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gnnrun.data.arrays import ArrayFeatures
from gnnrun.data.features.composite import IdentityFeatures, TypedFeatures, by_node_type
from gnnrun.data.features.contracts import Features
from gnnrun.data.features.given import GivenFeatures
from gnnrun.data.records import Network
from gnnrun.datasets.own.node_features.aligned import Aligned, align
from gnnrun.datasets.own.node_features.joined import JoinedFeatures
from gnnrun.datasets.own.node_features.matching import Match, match_ids, match_rows
from gnnrun.datasets.own.node_features.sources import IN_MEMORY, ById, ByRow
from gnnrun.datasets.own.node_features.sparse_features import SparseFeatures
from gnnrun.datasets.own.node_features.spec import FeatureSpec
from gnnrun.datasets.own.nodes.features import tag_columns
from gnnrun.datasets.own.nodes.index import NodeIndex
from gnnrun.errors import InputError, counted
from gnnrun.tables.column_kinds import judge_columns
from gnnrun.tables.features import TableFeatures
from gnnrun.tables.table import Table

DESCRIPTIONS = {
    "ids": "lists of feature ids",
    "vectors": "vectors of numbers",
    "sparse": "numbers that are mostly zero",
}


class WithFeatures(NamedTuple):
    network: Network
    notes: list[str]
    inferred_options: dict[str, object]


def add_features(network: Network, index: NodeIndex, source: ById | ByRow, spec: FeatureSpec) -> WithFeatures:
    """`network` has the nodes of `index`, and its edges."""
    rows, notes = _match(network, index, source, spec)
    num_further = len(index) - len(_described(network, index))
    if num_further:
        notes.append(f"{source.name} adds {counted(num_further, 'node')} without edges.")
    aligned = align(source, rows, network.ids.tolist(), spec)
    own = network.features
    features: Features | None
    if isinstance(own, TypedFeatures):
        parts = [_joined(part, aligned, nodes, source, spec) or part for _, nodes, part in own.by_type()]
        features = replace(own, parts=tuple(parts))
    else:
        features = _joined(own, aligned, slice(None), source, spec)
    if features is None:
        raise InputError(f"{source.name} holds nothing to learn from: its values are all zero, blank or names.")

    options: dict[str, object] = {"node_features_as": aligned.form, "node_features_keys": aligned.keys}
    added_tags = _tag_columns(features, len(network))
    if added_tags:
        options["tags"] = sorted({*tag_columns(network), *added_tags})
    given = GivenFeatures(
        follow_the_table=isinstance(source, ByRow) and index.is_listed and spec.rows_by != "id",
        example=aligned.example(),
    )
    return WithFeatures(replace(network, features=features), notes, options | given.saved())


def _tag_columns(features: Features, num_nodes: int) -> set[str]:
    """The names in the source whose values were judged to be tags."""
    added = [part.added for _, _, part in by_node_type(features, num_nodes) if isinstance(part, JoinedFeatures)]
    judged = [part.kinds for part in added if isinstance(part, TableFeatures) and part.kinds is not None]
    return {column for kinds in judged for column in kinds.separators}


def _match(network: Network, index: NodeIndex, source: ById | ByRow, spec: FeatureSpec) -> Match:
    if isinstance(source, ByRow):
        if spec.rows_by == "file" and not index.is_listed:
            raise InputError(
                "dataset.node_features_by=file needs a table of nodes. Give dataset.nodes, or leave it out."
            )
        return match_rows(source, index, spec.rows_by)
    if spec.rows_by != "auto" and not spec.predicting:
        raise InputError(f"dataset.node_features_by is for arrays, and {source.name} names its nodes. Leave it out.")
    return match_ids(source, index, _described(network, index))


def _described(network: Network, index: NodeIndex) -> np.ndarray:
    """The nodes that the other files name."""
    return np.arange(len(index)) if index.is_listed else np.flatnonzero(np.bincount(network.link_index.ravel()))


def _joined(
    own: Features | None, aligned: Aligned, nodes: np.ndarray | slice, source: ById | ByRow, spec: FeatureSpec
) -> JoinedFeatures | None:
    """For the nodes of one type, or for a slice of all. None if, in training, the source has nothing for them."""
    added = _features_of(aligned.values, nodes, spec)
    if added is None:
        return None
    if isinstance(own, IdentityFeatures):  # A learned row for each node is only for those that have no features.
        own = None
    stem = "features" if source.name == IN_MEMORY else Path(source.name.removesuffix(".gz")).stem
    joined = JoinedFeatures(own=own, added=added, is_of_a_type=not isinstance(nodes, slice))
    if aligned.form == "columns":
        return replace(joined, prefix=f"{stem}.")
    summary = f"Features from {source.name}: {DESCRIPTIONS[aligned.form]}"
    return replace(joined, prefix=stem, summary=summary)


def _features_of(
    values: SparseFeatures | np.ndarray | Table, nodes: np.ndarray | slice, spec: FeatureSpec
) -> Features | None:
    """None if there is nothing in them to train on. New data may well be empty."""
    if isinstance(values, SparseFeatures):
        features = values.take(nodes)
        return features if spec.predicting or features.values.nnz else None
    if isinstance(values, np.ndarray):
        vectors = values[nodes]
        if not spec.predicting and np.isnan(vectors).all():
            return None
        names = tuple(f"[{position}]" for position in range(vectors.shape[1]))
        return ArrayFeatures(vectors, names=names)
    table = values.take(nodes)
    if spec.predicting:
        return TableFeatures(table)
    kinds = judge_columns(table, table.columns, are_named=False, hints=spec.hints)
    return TableFeatures(table, kinds=kinds) if kinds.used else None
