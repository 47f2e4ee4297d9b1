"""Which tables a trained model takes, and which columns it reads from each."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import pandas as pd

from gnnrun.data.features.states import (
    IdentityState,
    JoinedState,
)
from gnnrun.datasets.own.smiles import Smiles
from gnnrun.datasets.own.tables import UserTables
from gnnrun.datasets.public.recordings import Refit
from gnnrun.graphs.history.state import HistoryState
from gnnrun.graphs.preprocessors.events import EventState
from gnnrun.graphs.preprocessors.network_state import NetworkState
from gnnrun.graphs.preprocessors.ratings import RatingState
from gnnrun.graphs.preprocessors.scans import ScanState
from gnnrun.graphs.preprocessors.series import SeriesState
from gnnrun.graphs.preprocessors.user_items import UserItemState
from gnnrun.inference.new_data.columns import (
    Column,
    Kind,
    column_for,
    feature_columns,
    label_columns,
    node_feature_columns,
)
from gnnrun.inference.new_data.history_inputs import columns_of_a_history, columns_of_linked_tables
from gnnrun.inference.new_data.reader import Reader, has_given_edges
from gnnrun.inference.new_data.schema_reader import SchemaReader
from gnnrun.inference.saved_model import Trained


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
        return columns_of_linked_tables(reader.schema, state)
    if isinstance(state, HistoryState):
        return columns_of_a_history(reader, state)
    if issubclass(reader.component.source, UserTables):
        assert isinstance(state, NetworkState)
        graphs = [*column_for(reader, "graph_id"), *label_columns(reader, "label")]
        return {
            "nodes": _of_nodes(reader, state),
            "edges": _of_edges(reader, state),
            "node_features": node_feature_columns(reader),
            "graphs": graphs,
        }
    match state:
        case NetworkState() if reader.component.source is Smiles:
            columns = [
                *column_for(reader, "smiles"),
                *column_for(reader, "id", required=False),
                *label_columns(reader, "label"),
            ]
        case NetworkState():
            columns = _of_triples(reader, state)
        case RatingState():
            columns = _of_ratings(reader, state.biases.items)
        case UserItemState():
            columns = _of_ratings(reader, state.items)
        case SeriesState():
            columns = _of_series(reader, state)
        case EventState():
            columns = _of_events(reader, state)
        case ScanState():
            columns = _of_scans(reader, state)
    return {"path": columns}


def _of_nodes(reader: Reader, state: NetworkState) -> list[Column]:
    coordinates = [Column(str(name), "coordinates", "number") for name in reader.options["coordinates"]]
    features = [] if state.is_structural else feature_columns(state.features)
    return [
        *column_for(reader, "graph_id"),
        *column_for(reader, "id", values=_known_ids(state)),
        *column_for(reader, "node_type", kind="category", values=state.node_types),
        *coordinates,
        *features,
        *(Column(column.name, "shared", "text") for column in state.links.shared_columns.values()),
        *(label_columns(reader, "label") if reader.options["graphs"] is None else []),
    ]


def _of_edges(reader: Reader, state: NetworkState) -> list[Column]:
    found = reader.trained_columns
    has_graph_ids = "graph_id" in found or "source" not in found  # Earlier releases did not save the columns.
    end_types = [Column(found[role], role, "category") for role in ("source_type", "target_type") if role in found]
    if state.links.features is None:
        features = [Column(str(name), "feature", "number") for name in reader.options["edge_features"]]
    else:
        features = feature_columns(state.links.features)
    return [
        *(column_for(reader, "graph_id", required=False) if has_graph_ids else []),
        *column_for(reader, "source", "source", values=_known_ids(state)),
        *column_for(reader, "target", "target", values=_known_ids(state)),
        *end_types,
        *([] if state.links.drops_weights else column_for(reader, "weight", kind="number", required=False)),
        *column_for(reader, "edge_type", kind="category", values=state.links.relations),
        *features,
        *label_columns(reader, "edge_label"),
    ]


def _of_triples(reader: Reader, state: NetworkState) -> list[Column]:
    return [
        *column_for(reader, "head", "head", values=_known_ids(state)),
        *column_for(reader, "relation", "relation", kind="category", values=state.links.relations),
        *column_for(reader, "tail", "tail", values=_known_ids(state)),
    ]


def _of_ratings(reader: Reader, items: Sequence[str]) -> list[Column]:
    return [
        *column_for(reader, "user", "user"),
        *column_for(reader, "item", "item", values=items),
        *column_for(reader, "rating", "rating", kind="number"),
    ]


def _of_series(reader: Reader, state: SeriesState) -> list[Column]:
    columns_of_sensor = reader.options.get("sensors", {})
    readings = [name for sensor in state.sensors for name in columns_of_sensor.get(sensor, [sensor])]
    timeline = [Column("Time", "time", "date")] if reader.component.source is Refit else _of_timeline(reader)
    return [*timeline, *(Column(name, "feature", "number") for name in readings), *label_columns(reader, "label")]


def _of_events(reader: Reader, state: EventState) -> list[Column]:
    has_values = "value" in reader.trained_columns or "sensor" not in reader.trained_columns
    return [
        *_of_timeline(reader),
        *column_for(reader, "sensor", "sensor", kind="category", values=state.sensors),
        *(column_for(reader, "value", "value", required=False) if has_values else []),
        *label_columns(reader, "label"),
    ]


def _of_timeline(reader: Reader) -> list[Column]:
    if "time" not in reader.options:
        return []
    found = reader.trained_columns
    subject = column_for(reader, "subject", required=False)
    if "date" in found:
        return [Column(found["date"], "date", "text"), Column(found["time"], "time", "text"), *subject]
    if not reader.inferred_options.get("_has_dates", True):
        return [*column_for(reader, "time", kind="number"), *subject]
    return [*column_for(reader, "time", "time", kind="date"), *subject]


def _of_scans(reader: Reader, state: ScanState) -> list[Column]:
    columns = column_for(reader, "id", required=False)
    columns += [Column(name, "feature", "number", required=False) for name in state.sensors]
    kinds: dict[str, Kind] = {"x": "number", "y": "number", "building": "text", "floor": "text"}
    found = reader.trained_columns
    return columns + [Column(found[key], "label", kind, required=False) for key, kind in kinds.items() if key in found]


def _known_ids(state: NetworkState) -> Sequence[str]:
    return state.features.names if isinstance(state.features, IdentityState) else ()


def _distinct(columns: Iterable[Column]) -> tuple[Column, ...]:
    """A column may serve twice, as a coordinate and a feature, or as a feature of two types of node."""
    by_name: dict[str, Column] = {}
    for column in columns:
        by_name.setdefault(column.name, column)
    return tuple(by_name.values())
