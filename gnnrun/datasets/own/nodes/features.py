"""Which columns of a table of nodes are features, and the features of each type of node."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from torch import Tensor

from gnnrun.data.features.composite import IdentityFeatures, TypedFeatures, by_node_type
from gnnrun.data.features.contracts import Features
from gnnrun.data.features.states import FeatureState, IdentityState
from gnnrun.data.records import Network
from gnnrun.datasets.own.nodes.index import NodeIndex, read_node_types
from gnnrun.datasets.own.nodes.spec import NodeSpec
from gnnrun.errors import InputError, listing
from gnnrun.tables.column_kinds import LeftOut, judge_columns
from gnnrun.tables.features import TableFeatures
from gnnrun.tables.spelling import is_position
from gnnrun.tables.table import Table, fold


class NodeFeatures(NamedTuple):
    features: Features | None
    """None if nodes without types have no column to learn from."""
    notes: list[str]


@dataclass(frozen=True, eq=False)
class ColumnsOrIds(Features):
    """New nodes of one type. They are known by what that type was in training, whatever their rows happen to hold."""

    columns: TableFeatures
    ids: IdentityFeatures

    def fit(self, rows: np.ndarray) -> FeatureState:
        return self.columns.fit(rows)

    def transform(self, state: FeatureState) -> Tensor:
        return self._as_trained(state).transform(state)

    def notes(self, state: FeatureState) -> list[str]:
        return self._as_trained(state).notes(state)

    def _as_trained(self, state: FeatureState) -> Features:
        return self.ids if isinstance(state, IdentityState) else self.columns


def read_features(index: NodeIndex, spec: NodeSpec, used: list[str], labels: tuple[str, ...]) -> NodeFeatures:
    """`used` are the columns that serve as id, label or split, and `labels` are the label's among them."""
    table = index.table
    columns = _choose_columns(index, spec, used, labels)
    if not spec.predicting:
        _refuse_idle_hints(table, columns, spec)
    notes = table.unused([*used, *columns, index.type_column, *table.find_each(spec.coordinates)])
    if index.type_column is None:
        found = _features_of_all(table, columns, spec)
    else:
        found = _features_by_type(index, index.type_column, columns, spec)
    return NodeFeatures(found.features, notes + found.notes)


def tag_columns(network: Network) -> list[str]:
    """Those that were judged to be tags, among the features of the nodes and of the edges."""
    parts = [part for _, _, part in by_node_type(network.features, len(network))]
    tables = [part for part in (*parts, network.edge_features) if isinstance(part, TableFeatures)]
    return sorted({column for table in tables if table.kinds is not None for column in table.kinds.separators})


def _choose_columns(index: NodeIndex, spec: NodeSpec, used: list[str], labels: tuple[str, ...]) -> list[str]:
    table = index.table
    if spec.predicting:  # The saved state picks its own columns from these.
        left_out = used
        candidates = table.columns
    elif spec.features is None:
        left_out = [*used, *_ignored(table, spec)]
        candidates = table.columns
    else:
        left_out = _ignored(table, spec)
        candidates = [table.column(name, "dataset.features") for name in spec.features]
        _refuse_labels_as_features(candidates, labels)
    return [column for column in candidates if column not in left_out and column != index.type_column]


def _ignored(table: Table, spec: NodeSpec) -> list[str]:
    return [table.column(name, "dataset.ignore") for name in spec.ignore]


def _refuse_labels_as_features(features: list[str], labels: tuple[str, ...]) -> None:
    for label in labels:
        if label in features:
            raise InputError(
                f"dataset.features holds the label {label!r}, so the model would be told the answer. Take it out."
            )


def _refuse_idle_hints(table: Table, features: list[str], spec: NodeSpec) -> None:
    """Each column in `dataset.text` and `dataset.tags` must be a feature, and of one kind."""
    of_edges = [fold(str(name)) for name in spec.edge_features if not is_position(name)]
    option_of_column = dict.fromkeys(table.find_each(spec.categorical), "dataset.categorical")
    for option, names in (("dataset.text", spec.hints.text), ("dataset.tags", spec.hints.tags)):
        for name in names:
            column = table.find(name)
            if column not in features and fold(str(name)) not in of_edges:
                choices = listing([*features, *spec.edge_features]) or "none"
                raise InputError(
                    f"{option}={name} has no effect, since it names no feature of the nodes and none of "
                    f"dataset.edge_features. The features are: {choices}."
                )
            other = option_of_column.setdefault(fold(str(name)) if column is None else column, option)
            if other != option:
                raise InputError(f"{other} and {option} both name {str(name)!r}. Keep it in one.")


def _features_of_all(table: Table, columns: list[str], spec: NodeSpec) -> NodeFeatures:
    if not spec.predicting:
        return _judged_features(table, columns, spec)
    # A model that was trained without features has saved another value than `auto`.
    if spec.featureless != "auto":
        return NodeFeatures(None, notes=[])
    return NodeFeatures(TableFeatures(table.select(columns)), notes=[])


def _features_by_type(index: NodeIndex, type_column: str, columns: list[str], spec: NodeSpec) -> NodeFeatures:
    """A type that has no features of its own gets a learned row for each node."""
    codes, names = read_node_types(index.table, type_column)
    parts: list[Features] = []
    notes = []
    for code in range(len(names)):
        rows = np.flatnonzero(codes == code)
        table = index.table.take(rows)
        ids = IdentityFeatures(index.plain_ids.iloc[rows].to_numpy(dtype=object))
        if spec.predicting:
            parts.append(ColumnsOrIds(TableFeatures(table.select(columns)), ids))
            continue
        # A type has no values in the columns of the other types, which needs no saying.
        found = _judged_features(table, columns, spec, unsaid=(LeftOut.EMPTY,))
        parts.append(ids if found.features is None else found.features)
        notes += found.notes
    return NodeFeatures(TypedFeatures(codes, names, tuple(parts)), notes)


def _judged_features(
    table: Table, columns: list[str], spec: NodeSpec, unsaid: tuple[LeftOut, ...] = ()
) -> NodeFeatures:
    """Features say for themselves what they leave out. Where there are none, the notes say why."""
    categorical = [table.column(name, "dataset.categorical") for name in spec.categorical]
    chosen = spec.features is not None
    kinds = judge_columns(table, columns, chosen, categorical, spec.hints)
    if not kinds.used:
        return NodeFeatures(None, kinds.notes(unsaid))
    if spec.featureless != "auto":
        raise InputError(
            f"dataset.featureless has no effect, since there are features ({listing(columns, 4)}). Add "
            "dataset.features=[]."
        )
    return NodeFeatures(TableFeatures(table.select(columns), tuple(categorical), chosen, kinds), notes=[])
