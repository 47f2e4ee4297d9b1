"""Which tables a trained model takes, and which columns it reads from each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import pandas as pd

from gnnrun.data.feature_states import (
    ArrayState,
    CodeState,
    FeatureState,
    IdentityState,
    JoinedState,
    TableState,
    TypedState,
)
from gnnrun.data.given_features import GivenFeatures
from gnnrun.datasets.own.node_features.sources import FRAME_COLUMNS
from gnnrun.datasets.own.nodes.index import ROW_NUMBER
from gnnrun.datasets.own.schema.spec import EXAMPLES, ExampleSpec, Schema, TableSpec
from gnnrun.datasets.own.smiles import Smiles
from gnnrun.datasets.own.tables import UserTables
from gnnrun.datasets.public.recordings import Refit
from gnnrun.graphs.history.columns import GroupState
from gnnrun.graphs.history.state import HistoryState
from gnnrun.graphs.preprocessors.events import EventState
from gnnrun.graphs.preprocessors.kinds import PreprocessorState
from gnnrun.graphs.preprocessors.network_state import NetworkState
from gnnrun.graphs.preprocessors.ratings import RatingState
from gnnrun.graphs.preprocessors.scans import ScanState
from gnnrun.graphs.preprocessors.series import SeriesState
from gnnrun.inference.new_data.reader import Reader, has_given_edges
from gnnrun.inference.new_data.schema_reader import SchemaReader
from gnnrun.inference.saved_model import Trained
from gnnrun.tables.splits import NO_COLUMN

Kind = Literal["text", "number", "date", "category", "tags"]


@dataclass(frozen=True)
class Column:
    name: str
    """As in training. Where the run did not save that, it is a name that the reader knows."""
    role: str
    """`feature`, `label`, or the data set's option that would name the column, such as `id`, `source` or `time`."""
    kind: Kind
    required: bool = True
    values: Sequence[str] = ()
    """The categories, tags, words, types or ids that the model knows, if it has learned something of each."""
    example: object = None
    """A made-up cell, where cells are lists or mappings."""


@dataclass(frozen=True)
class Input:
    """One table of new data."""

    name: str
    required: bool
    columns: tuple[Column, ...]
    """Empty for a data set of the user's own, whose columns gnnrun does not know."""
    takes_frames: bool = True
    """If not, it must be a path."""


def describe_inputs(reader: Reader, trained: Trained) -> dict[str, Input]:
    columns = _columns_by_table(reader, trained) if trained.config.dataset.is_built_in else {}
    required = _required_tables(reader, trained)
    return {
        name: Input(name, name in required, _distinct(columns.get(name, [])), reader.takes(name, pd.DataFrame))
        for name in reader.files
        if _is_of_use(name, reader)
    }


def _is_of_use(name: str, reader: Reader) -> bool:
    if not issubclass(reader.component.source, UserTables):
        return True
    if name == "graphs":
        return reader.options["graph_id"] is not None
    return name != "node_features" or name in reader.files_of_training


def _required_tables(reader: Reader, trained: Trained) -> list[str]:
    if not issubclass(reader.component.source, UserTables):
        return reader.files if len(reader.files) == 1 else reader.files_of_training
    state = trained.fitted.preprocessor
    if isinstance(state, HistoryState):
        return reader.files_of_training or ["edges"]
    assert isinstance(state, NetworkState)
    required = [name for name in reader.files_of_training if name != "graphs"]  # It holds only labels and a split.
    of_the_table = state.features.own if isinstance(state.features, JoinedState) else state.features
    has_features = not state.is_structural and not isinstance(of_the_table, IdentityState | None)
    if has_features or reader.options["graph_id"] is not None:
        required.append("nodes")
    if has_given_edges(trained.config):
        required.append("edges")
    return required


def _columns_by_table(reader: Reader, trained: Trained) -> dict[str, list[Column]]:
    state = trained.fitted.preprocessor
    if isinstance(reader, SchemaReader):
        return _of_linked_tables(reader.schema, state)
    if isinstance(state, HistoryState):
        return _of_a_history(reader, state)
    if issubclass(reader.component.source, UserTables):
        assert isinstance(state, NetworkState)
        graphs = [*_column(reader, "graph_id"), *_labels(reader, "label")]
        return {
            "nodes": _of_nodes(reader, state),
            "edges": _of_edges(reader, state),
            "node_features": _of_node_features(reader),
            "graphs": graphs,
        }
    match state:
        case NetworkState() if reader.component.source is Smiles:
            columns = [*_column(reader, "smiles"), *_column(reader, "id", required=False), *_labels(reader, "label")]
        case NetworkState():
            columns = _of_triples(reader, state)
        case RatingState():
            columns = _of_ratings(reader, state)
        case SeriesState():
            columns = _of_series(reader, state)
        case EventState():
            columns = _of_events(reader, state)
        case ScanState():
            columns = _of_scans(reader, state)
    return {"path": columns}


def _of_a_history(reader: Reader, state: HistoryState) -> dict[str, list[Column]]:
    kind: Kind = "date" if state.dated else "number"
    found = reader.trained_columns
    time = _column(reader, "time", kind=kind)
    if "user" in found:
        return {
            "path": [
                *_column(reader, "user"),
                *_column(reader, "item"),
                *_column(reader, "rating", kind="number"),
                *time,
            ]
        }
    if "head" in found:
        relation = _column(reader, "relation", kind="category", values=state.link_types)
        return {"path": [*_column(reader, "head"), *relation, *_column(reader, "tail"), *time]}
    of_nodes = [column for group in state.groups.values() if group.owner == "nodes" for column in _of_group(group)]
    node_time = [replace(column, role="time") for column in _column(reader, "node_time", kind=kind)]
    outcomes = [column for name in ("links", "outcomes of links") for column in _of_group(state.groups.get(name))]
    return {
        "nodes": [
            *_column(reader, "id"),
            *_column(reader, "node_type", kind="category", values=state.node_types),
            *node_time,
            *(Column(str(name), "coordinates", "number") for name in reader.options["coordinates"]),
            *of_nodes,
            *_labels(reader, "label"),
        ],
        "edges": [
            *_column(reader, "source", "source"),
            *_column(reader, "target", "target"),
            *(Column(found[role], role, "category") for role in ("source_type", "target_type") if role in found),
            *(time if "time" in found or not node_time else []),
            *_column(reader, "weight", kind="number", required=False),
            *_column(reader, "edge_type", kind="category", values=state.link_types),
            *outcomes,
            *_labels(reader, "edge_label"),
        ],
        "node_features": _of_node_features(reader),
    }


def _of_group(group: GroupState | None) -> list[Column]:
    if group is None or isinstance(group.features, ArrayState):  # Such numbers come from no column of features.
        return []
    return [*_features(group.features), *(Column(name, "feature", "date") for name in group.dates)]


def _of_linked_tables(schema: Schema, state: PreprocessorState) -> dict[str, list[Column]]:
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
            columns += _features(of_table) if isinstance(of_table, TableState) else []
        labels = spec.label if isinstance(spec, ExampleSpec) else schema.labels_in(name)
        kind: Kind = "number" if spec.label_type == "number" else "text"
        by_table[name] = columns + [Column(label, "label", kind, required=False) for label in labels]
    return by_table


def _of_nodes(reader: Reader, state: NetworkState) -> list[Column]:
    coordinates = [Column(str(name), "coordinates", "number") for name in reader.options["coordinates"]]
    features = [] if state.is_structural else _features(state.features)
    return [
        *_column(reader, "graph_id"),
        *_column(reader, "id", values=_known_ids(state)),
        *_column(reader, "node_type", kind="category", values=state.node_types),
        *coordinates,
        *features,
        *(Column(column.name, "shared", "text") for column in state.links.shared_columns.values()),
        *(_labels(reader, "label") if reader.options["graphs"] is None else []),
    ]


def _of_node_features(reader: Reader) -> list[Column]:
    """As a table, a mapping has a row for each node."""
    id_column, entry_column = FRAME_COLUMNS
    example = GivenFeatures.of(reader.inferred_options).example
    return [Column(id_column, "node", "text"), Column(entry_column, "entry", "text", example=example)]


def _of_edges(reader: Reader, state: NetworkState) -> list[Column]:
    found = reader.trained_columns
    has_graph_ids = "graph_id" in found or "source" not in found  # Earlier releases did not save the columns.
    end_types = [Column(found[role], role, "category") for role in ("source_type", "target_type") if role in found]
    if state.links.features is None:
        features = [Column(str(name), "feature", "number") for name in reader.options["edge_features"]]
    else:
        features = _features(state.links.features)
    return [
        *(_column(reader, "graph_id", required=False) if has_graph_ids else []),
        *_column(reader, "source", "source", values=_known_ids(state)),
        *_column(reader, "target", "target", values=_known_ids(state)),
        *end_types,
        *([] if state.links.drops_weights else _column(reader, "weight", kind="number", required=False)),
        *_column(reader, "edge_type", kind="category", values=state.links.relations),
        *features,
        *_labels(reader, "edge_label"),
    ]


def _of_triples(reader: Reader, state: NetworkState) -> list[Column]:
    return [
        *_column(reader, "head", "head", values=_known_ids(state)),
        *_column(reader, "relation", "relation", kind="category", values=state.links.relations),
        *_column(reader, "tail", "tail", values=_known_ids(state)),
    ]


def _of_ratings(reader: Reader, state: RatingState) -> list[Column]:
    return [
        *_column(reader, "user", "user"),
        *_column(reader, "item", "item", values=state.biases.items),
        *_column(reader, "rating", "rating", kind="number"),
    ]


def _of_series(reader: Reader, state: SeriesState) -> list[Column]:
    columns_of_sensor = reader.options.get("sensors", {})
    readings = [name for sensor in state.sensors for name in columns_of_sensor.get(sensor, [sensor])]
    timeline = [Column("Time", "time", "date")] if reader.component.source is Refit else _of_timeline(reader)
    return [*timeline, *(Column(name, "feature", "number") for name in readings), *_labels(reader, "label")]


def _of_events(reader: Reader, state: EventState) -> list[Column]:
    has_values = "value" in reader.trained_columns or "sensor" not in reader.trained_columns
    return [
        *_of_timeline(reader),
        *_column(reader, "sensor", "sensor", kind="category", values=state.sensors),
        *(_column(reader, "value", "value", required=False) if has_values else []),
        *_labels(reader, "label"),
    ]


def _of_timeline(reader: Reader) -> list[Column]:
    if "time" not in reader.options:
        return []
    found = reader.trained_columns
    subject = _column(reader, "subject", required=False)
    if "date" in found:
        return [Column(found["date"], "date", "text"), Column(found["time"], "time", "text"), *subject]
    if not reader.inferred_options.get("_has_dates", True):
        return [*_column(reader, "time", kind="number"), *subject]
    return [*_column(reader, "time", "time", kind="date"), *subject]


def _of_scans(reader: Reader, state: ScanState) -> list[Column]:
    columns = _column(reader, "id", required=False)
    columns += [Column(name, "feature", "number", required=False) for name in state.sensors]
    kinds: dict[str, Kind] = {"x": "number", "y": "number", "building": "text", "floor": "text"}
    found = reader.trained_columns
    return columns + [Column(found[key], "label", kind, required=False) for key, kind in kinds.items() if key in found]


def _column(
    reader: Reader,
    option: str,
    usual: str | None = None,
    *,
    kind: Kind = "text",
    required: bool = True,
    values: Sequence[str] = (),
) -> list[Column]:
    """The one that training found or was told, or else the `usual` one. Without that, the list is empty."""
    name = reader.trained_columns.get(option, reader.options.get(option))
    if name is None:
        name = usual
    if name in (None, NO_COLUMN, ROW_NUMBER):
        return []
    return [Column(str(name), option, kind, required, values)]


def _labels(reader: Reader, option: str) -> list[Column]:
    names = reader.options.get(option)
    if names is None:
        return []
    names = names if isinstance(names, list) else [names]
    are_numbers = reader.options["label_type"] == "number" or len(names) > 1
    return [Column(str(name), "label", "number" if are_numbers else "text", required=False) for name in names]


def _features(state: FeatureState) -> list[Column]:
    match state:
        case TableState():
            numeric = [
                Column(name, "feature", "date" if kind == "date" else "number") for name, kind in state.numeric.items()
            ]
            categories = [
                Column(name, "feature", "category", values=known) for name, known in state.vocabularies.items()
            ]
            terms = [Column(name, "feature", known.kind, values=known.keys) for name, known in state.terms.items()]
            return numeric + categories + terms
        case ArrayState():
            return [Column(str(name), "feature", "number") for name in state.names]
        case CodeState():
            return [Column(name, "feature", "number") for name in state.codes]
        case JoinedState() if state.own is not None:
            return _features(state.own)
        case TypedState():
            return [column for of_type in state.types.values() for column in _features(of_type)]
    return []


def _known_ids(state: NetworkState) -> Sequence[str]:
    return state.features.names if isinstance(state.features, IdentityState) else ()


def _distinct(columns: Iterable[Column]) -> tuple[Column, ...]:
    """A column may serve twice, as a coordinate and a feature, or as a feature of two types of node."""
    by_name: dict[str, Column] = {}
    for column in columns:
        by_name.setdefault(column.name, column)
    return tuple(by_name.values())
