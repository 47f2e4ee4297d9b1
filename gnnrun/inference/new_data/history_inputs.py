"""The columns that a model reads from edges with times, or from several linked tables."""

from dataclasses import replace

from gnnrun.data.features.states import (
    ArrayState,
    IdentityState,
    TableState,
    TypedState,
)
from gnnrun.datasets.own.schema.spec import EXAMPLES, ExampleSpec, Schema, TableSpec
from gnnrun.graphs.history.columns import GroupState
from gnnrun.graphs.history.sources import LABELS, PastLabels
from gnnrun.graphs.history.state import HistoryState
from gnnrun.graphs.preprocessors.kinds import PreprocessorState
from gnnrun.graphs.preprocessors.network_state import NetworkState
from gnnrun.inference.new_data.columns import (
    Column,
    Kind,
    column_for,
    feature_columns,
    label_columns,
    node_feature_columns,
)
from gnnrun.inference.new_data.reader import Reader
from gnnrun.tables.splits import NO_COLUMN


def columns_of_a_history(reader: Reader, state: HistoryState) -> dict[str, list[Column]]:
    kind: Kind = "date" if state.dated else "number"
    found = reader.trained_columns
    time = column_for(reader, "time", kind=kind)
    if "user" in found:
        return {
            "path": [
                *column_for(reader, "user"),
                *column_for(reader, "item"),
                *column_for(reader, "rating", kind="number"),
                *time,
            ]
        }
    if "head" in found:
        relation = column_for(reader, "relation", kind="category", values=state.link_types)
        return {"path": [*column_for(reader, "head"), *relation, *column_for(reader, "tail"), *time]}
    of_nodes = [column for group in state.groups.values() if group.owner == "nodes" for column in _of_group(group)]
    node_time = [replace(column, role="time") for column in column_for(reader, "node_time", kind=kind)]
    outcomes = [column for name in ("links", "outcomes of links") for column in _of_group(state.groups.get(name))]
    return {
        "nodes": [
            *column_for(reader, "id"),
            *column_for(reader, "node_type", kind="category", values=state.node_types),
            *node_time,
            *(Column(str(name), "coordinates", "number") for name in reader.options["coordinates"]),
            *of_nodes,
            *_as_read_by(state, "nodes", label_columns(reader, "label")),
        ],
        "edges": [
            *column_for(reader, "source", "source"),
            *column_for(reader, "target", "target"),
            *(Column(found[role], role, "category") for role in ("source_type", "target_type") if role in found),
            *(time if "time" in found or not node_time else []),
            *column_for(reader, "weight", kind="number"),
            *column_for(reader, "edge_type", kind="category", values=state.link_types),
            *outcomes,
            *_as_read_by(state, "links", label_columns(reader, "edge_label")),
        ],
        "node_features": node_feature_columns(reader),
    }


def _as_read_by(state: HistoryState, whose: PastLabels, labels: list[Column]) -> list[Column]:
    """Labels that later examples read are needed as any feature is."""
    if state.past_labels != whose or LABELS not in state.groups:
        return labels
    fitted = state.groups[LABELS].features
    if isinstance(fitted, IdentityState):
        return [Column(label.name, "feature", "category", values=fitted.names) for label in labels]
    return [Column(label.name, "feature", "number") for label in labels]


def _of_group(group: GroupState | None) -> list[Column]:
    if group is None or isinstance(group.features, ArrayState):  # Such numbers come from no column of features.
        return []
    dates = [
        Column(name, "feature", "number" if scale.spelling in ("plain", "serial") else "date")
        for name, scale in group.dates.items()
    ]
    return [*feature_columns(group.features), *dates]


def columns_of_linked_tables(schema: Schema, state: PreprocessorState) -> dict[str, list[Column]]:
    is_dated = not isinstance(state, HistoryState) or state.dated
    by_table = {}
    for name, spec in schema.files.items():
        links = spec.links if isinstance(spec, TableSpec) else {}
        columns = [] if spec.id is None else [Column(spec.id, "id", "text")]
        columns += [Column(column, "source", "text") for column in links]
        if spec.time not in (None, NO_COLUMN, *links) and str(spec.time).partition(".")[0] not in links.values():
            columns.append(Column(str(spec.time), "time", "date" if is_dated else "number"))
        if isinstance(state, HistoryState):
            for group in (EXAMPLES,) if name == EXAMPLES else (f"{name}: nodes", f"{name}: outcomes"):
                columns += _of_group(state.groups.get(group))
        elif isinstance(state, NetworkState) and isinstance(state.features, TypedState):
            of_table = state.features.types.get(name)
            columns += feature_columns(of_table) if isinstance(of_table, TableState) else []
        labels = spec.label if isinstance(spec, ExampleSpec) else schema.labels_in(name)
        kind: Kind = "number" if spec.label_type == "number" else "text"
        of_labels = [Column(label, "label", kind, required=False) for label in labels]
        by_table[name] = columns + (
            _as_read_by(state, "nodes", of_labels) if isinstance(state, HistoryState) else of_labels
        )
    return by_table
