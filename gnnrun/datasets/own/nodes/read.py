"""Reading one table of nodes: their ids, features, labels and split."""

from dataclasses import dataclass, replace

import numpy as np

from gnnrun.data.features.composite import TypedFeatures
from gnnrun.data.features.contracts import Features
from gnnrun.data.records import Network
from gnnrun.datasets.own.graph_files.tool_exports import NODE_TYPES
from gnnrun.datasets.own.nodes.features import read_features
from gnnrun.datasets.own.nodes.graphs import Graphs, group_into_graphs
from gnnrun.datasets.own.nodes.groups import GroupedTable
from gnnrun.datasets.own.nodes.index import NodeIndex, index_nodes
from gnnrun.datasets.own.nodes.opening import open_node_table
from gnnrun.datasets.own.nodes.spec import NodeSpec
from gnnrun.datasets.own.nodes.targets import Targets, read_targets
from gnnrun.tables import cells
from gnnrun.tables.event_times import note_on_times, refuse_other_use, times_in
from gnnrun.tables.table import Table
from gnnrun.tables.times import Times


@dataclass(frozen=True, eq=False, kw_only=True)
class Nodes:
    index: NodeIndex
    """What `read_edges` needs to find these nodes."""
    network: Network
    """The nodes with their features, positions and types. It has no edges, labels or splits yet."""
    graphs: Graphs | None
    """Set if the nodes belong to several graphs."""
    targets: Targets
    """Those of the `graphs`, if there are any, and else those of the nodes."""
    notes: tuple[str, ...]
    inferred_options: dict[str, object]
    times: Times | None = None


def read_nodes(spec: NodeSpec) -> Nodes:
    """Reads a file or a DataFrame with a row for each node."""
    return describe_nodes(index_nodes(open_node_table(spec), spec), spec)


def describe_nodes(index: NodeIndex, spec: NodeSpec) -> Nodes:
    """Reads all that the table of `index` says about its nodes."""
    notes = list(index.notes)
    id_columns = _id_columns(index, spec)
    graphs = None
    if index.graph_column is not None:
        graphs = group_into_graphs(index, index.graph_column, spec)
        notes += graphs.notes
    targets = read_targets(index.table if graphs is None else graphs.table, spec, id_columns)

    labels = targets.labels.labels
    label_columns = () if labels is None else labels.names
    used = [*id_columns, *targets.columns]
    time_column = index.table.find(spec.time)
    times = None if time_column is None else times_in(index.table, time_column, spec.dates)
    if times is not None:
        refuse_other_use(index.table, times.columns, used)
        notes += [note_on_times(index.table, times), *times.notes]
        used += times.columns
    found = read_features(index, spec, used, label_columns)
    inferred_options = index.inferred_options | targets.labels.inferred_options
    if spec.coordinates:
        inferred_options["coordinates"] = index.table.find_each(spec.coordinates)
    numbers = index.table.find_each(spec.coordinates)
    if graphs is None and labels is not None and labels.classes is None:
        numbers += labels.names
    inferred_options["trained_formats"] = cells.formats_of(index.table, numbers) | (
        {} if times is None else times.formats
    )
    network = _network(index, found.features, _read_coordinates(index.table, spec))
    return Nodes(
        index=index,
        network=replace(network, table=_grouped(index, targets, label_columns, spec)),
        graphs=graphs,
        targets=targets,
        times=times,
        notes=(*notes, *targets.notes, *found.notes),
        inferred_options=inferred_options,
    )


def _id_columns(index: NodeIndex, spec: NodeSpec) -> list[str]:
    """The columns that only say which node a row is."""
    columns = [index.id_column]
    if index.graph_column is not None:
        columns.append(index.graph_column)
    # Neo4j names the type of each node even if they all have the same.
    marked = None if spec.layout == "plain" else index.table.find(NODE_TYPES)
    if marked is not None and index.table[marked].nunique() == 1:
        columns.append(marked)
    return columns


def _read_coordinates(table: Table, spec: NodeSpec) -> np.ndarray | None:
    if not spec.coordinates:
        return None
    columns = [table.column(name, "dataset.coordinates") for name in spec.coordinates]
    return np.stack([cells.numbers(table, column, required=True) for column in columns], axis=1)


def _grouped(index: NodeIndex, targets: Targets, labels: tuple[str, ...], spec: NodeSpec) -> GroupedTable | None:
    if not index.is_listed:
        return None
    return GroupedTable(
        table=index.table,
        labels=list(labels),
        splits=[column for column in targets.columns if column not in labels],
        tags=index.table.find_each(spec.hints.tags),
        categorical=index.table.find_each(spec.categorical),
        refuses_label_copies=spec.label_copies == "drop",
    )


def _network(index: NodeIndex, features: Features | None, pos: np.ndarray | None) -> Network:
    typed_features = features if isinstance(features, TypedFeatures) else None
    return Network(
        ids=index.ids.to_numpy(dtype=object),
        features=features,
        pos=pos,
        node_type=None if typed_features is None else typed_features.node_type,
        node_type_names=() if typed_features is None else typed_features.type_names,
        kinds=index.kinds,
        typed_ids=None if index.typed is None else index.typed.ids.to_numpy(dtype=object),
        file_order=np.argsort(index.file_rows),
    )
