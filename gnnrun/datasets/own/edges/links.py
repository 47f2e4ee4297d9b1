"""From the rows of a table of edges to links, with their weights, types, labels and features."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gnnrun.data.features.contracts import Features
from gnnrun.data.records import EdgeRows, Links
from gnnrun.datasets.own.edges.columns import EdgeColumns, find_edge_columns
from gnnrun.datasets.own.edges.end_types import find_type_columns
from gnnrun.datasets.own.edges.ends import Ends
from gnnrun.datasets.own.edges.merging import Merged, merge_into_first_rows, merge_keeping_rows
from gnnrun.datasets.own.edges.spec import EdgeSpec
from gnnrun.datasets.own.graph_files.edge_file import EdgeFile
from gnnrun.datasets.own.histories import in_time_order, ordered_links
from gnnrun.errors import InputError, counted
from gnnrun.tables import cells
from gnnrun.tables.column_kinds import judge_columns
from gnnrun.tables.event_times import (
    note_on_times,
    note_on_unused_times,
    refuse_other_use,
    times_of_rows,
    usual_time_column,
)
from gnnrun.tables.features import TableFeatures
from gnnrun.tables.labels import read_labels
from gnnrun.tables.spelling import TrainedColumns, TrainedFormats, found_columns
from gnnrun.tables.splits import NO_SPLIT, SplitColumns
from gnnrun.tables.table import Table
from gnnrun.tables.times import Times

LINK_FLAGS = ("label", "y", "target", "link", "is link", "linked", "exists", "clicked", "click")
FLAG_VALUES = ({"0", "1"}, {"0.0", "1.0"}, {"false", "true"})
MOST_TERM_CELLS = 20_000_000
TERMS_OF_EDGES = (32, 1000)
"""Layers take the features of edges dense. So a column of tags or text keeps between so many of its commonest terms."""


class LocatedEnds(NamedTuple):
    columns: Ends
    edge_index: np.ndarray
    """[2, rows]: the node numbers of each row's ends."""
    num_nodes: int
    other_columns: Sequence[str | None] = ()
    """Those that helped to find the nodes, such as a graph's id."""


class Events(NamedTuple):
    times: Times
    outcomes: Features | None
    file_order: np.ndarray


@dataclass(frozen=True, eq=False, kw_only=True)
class LinkReading:
    links: Links
    rows: EdgeRows | None
    """The rows before those for one link were merged, if each keeps its own features and label."""
    features: Features | None
    """One for each of `rows` if those are kept, and else one for each of `links`."""
    notes: tuple[str, ...]
    inferred_options: dict[str, object]
    events: Events | None = None
    """If the links have times."""


def read_links(file: EdgeFile, spec: EdgeSpec, ends: LocatedEnds, split: SplitColumns = NO_SPLIT) -> LinkReading:
    """Rows for the same edge become one link, unless they have times."""
    table = file.edges
    columns = find_edge_columns(table, spec)
    time_column = table.find(spec.time)
    usually_directed = time_column is not None if file.directed is None else file.directed
    directed = usually_directed if spec.directed is None else spec.directed
    rows, label_notes = _read_rows(table, columns, spec, Links(ends.edge_index, directed))

    used = [*ends.columns, *ends.other_columns, columns.weight, columns.type, columns.label, *split.columns]
    events = None
    keeps_rows = spec.repeated_edges == "all" and (bool(columns.features) or spec.edge_label is not None)
    if time_column is not None:
        merged, events = _as_events(table, time_column, columns, spec, rows, split)
        refuse_other_use(table, events.times.columns, used)
        used += [*events.times.columns, *columns.outcomes]
    elif keeps_rows:
        may_drop_weight = spec.weight is None and spec.label_copies == "drop"
        merged = merge_keeping_rows(table, columns, rows, split, ends.num_nodes, may_drop_weight)
    else:
        merged = merge_into_first_rows(table, columns, rows, split, ends.num_nodes)

    about_times = _note_on_unused_times(table, used, spec)  # A column of times that is a feature gets it too.
    used += columns.features
    hint = " or dataset.weight" if columns.weight is None else ""
    notes = (
        *table.notes,
        *label_notes,
        _note_on_size(table, merged.links, ends.columns),
        *merged.notes,
        *about_times,
        *table.unused(used, f" (see dataset.edge_features{hint})"),
        *split.notes,
    )
    features = _read_features(merged.features, spec)
    return LinkReading(
        links=replace(merged.links, problem=_doubt_about_links(table, spec, used)),
        rows=merged.rows,
        features=features,
        notes=notes,
        events=events,
        inferred_options=_label_type(rows, events)
        | {
            "directed": directed,
            "edge_type": columns.type,
            "edge_label": columns.label,
            "edge_features": columns.features,
            "trained_formats": _formats(table, columns, merged.links, events),
            "trained_columns": _columns_by_option(table, spec, ends, columns),
        },
    )


def _formats(table: Table, columns: EdgeColumns, links: Links, events: Events | None) -> TrainedFormats:
    """Of the inputs that are no features, which save their own."""
    numbers = [] if columns.weight is None else [columns.weight]
    if events is None:
        return cells.formats_of(table, numbers)
    if columns.label is not None and links.labels is not None and links.labels.classes is None:
        numbers.append(columns.label)
    return cells.formats_of(table, numbers) | events.times.formats


def _label_type(rows: Links, events: Events | None) -> dict[str, object]:
    """With times, the labels of new edges may be inputs, and so must be read as those of training were."""
    if events is None or rows.labels is None:
        return {}
    return {"label_type": "number" if rows.labels.classes is None else "class"}


def _as_events(
    table: Table, time_column: str, columns: EdgeColumns, spec: EdgeSpec, rows: Links, split: SplitColumns
) -> tuple[Merged, Events]:
    """Nothing is merged, and the rows are put in the order of their times."""
    if spec.repeated_edges != "all":
        raise InputError("dataset.repeated_edges has no effect, since each row with a time is an edge. Leave it out.")
    times = times_of_rows(table, time_column, spec.dates)
    content = np.argsort(cells.order_by_content(table, [], sorted([*columns.features, *columns.outcomes])))
    order = in_time_order(rows, times.time, content)
    notes = [note_on_times(table, times), *times.notes]
    merged = Merged(ordered_links(rows, order, split.codes), None, table.select(columns.features).take(order), notes)
    outcomes = _read_features(table.select(columns.outcomes).take(order), spec)
    return merged, Events(times._replace(time=times.time[order]), outcomes, np.argsort(order))


def _note_on_unused_times(table: Table, used: list[str | None], spec: EdgeSpec) -> list[str]:
    if spec.time is not None or spec.predicting:
        return []
    column = usual_time_column(table)
    if column is None or column in (*used, *table.find_each(spec.edge_features or ())):
        return note_on_unused_times(table, used, spec.time)
    return [
        f"This run does not follow the times in {column!r}, and sees all edges at once. task=edge and task=link do "
        "follow them, and so does task=node if the nodes have times too (dataset.node_time)."
    ]


def _columns_by_option(table: Table, spec: EdgeSpec, ends: LocatedEnds, columns: EdgeColumns) -> TrainedColumns:
    source_type, target_type = find_type_columns(table, ends.columns, spec.end_types)
    return found_columns(
        source=ends.columns.source,
        target=ends.columns.target,
        source_type=source_type if source_type in ends.other_columns else None,
        target_type=target_type if target_type in ends.other_columns else None,
        graph_id=table.find(spec.graph_id),
        weight=columns.weight,
        time=table.find(spec.time),
    )


def _read_rows(table: Table, columns: EdgeColumns, spec: EdgeSpec, rows: Links) -> tuple[Links, tuple[str, ...]]:
    """`rows` with the weights, types and labels that the table gives them, and notes on the labels."""
    if columns.weight is not None:
        weights = cells.numbers(table, columns.weight, "Every edge needs a weight.", required=True)
        rows = replace(rows, weight=weights)
        if (weights < 0).any():
            row = (weights < 0).argmax()
            rows = replace(rows, first_negative=f"{table.where(row)} has the weight {table[columns.weight].iloc[row]}")
    if columns.type is not None:
        codes, names = cells.required_categories(table, columns.type, "is blank, and every edge needs a type.")
        rows = replace(rows, type=codes, type_names=names)
    if columns.label is None:
        return rows, ()
    reading = read_labels(table, [columns.label], spec.labels)
    return replace(rows, labels=reading.labels), reading.notes


def _read_features(table: Table, spec: EdgeSpec) -> TableFeatures | None:
    if not table.columns:
        return None
    kinds = None if spec.predicting else judge_columns(table, table.columns, are_named=True, hints=spec.hints.by_name())
    most_terms = int(np.clip(MOST_TERM_CELLS // max(1, len(table)), *TERMS_OF_EDGES))
    return TableFeatures(table, chosen=True, kinds=kinds, most_terms=most_terms)


def _note_on_size(table: Table, links: Links, ends: Ends) -> str:
    size = counted(len(links), "directed edge" if links.directed else "undirected edge")
    if links.weight is not None:
        size += ", weighted"
    return f"{table.name}: {size}, between the columns {ends.source} and {ends.target}."


def _doubt_about_links(table: Table, spec: EdgeSpec, used: list[str | None]) -> str:
    """Files for link prediction often list pairs that are not linked too."""
    column = table.find(*LINK_FLAGS)
    if spec.layout == "plain" or spec.predicting or column is None or column in used:
        return ""
    if set(table[column].str.lower().unique()) not in FLAG_VALUES:
        return ""
    return (
        f"The column {column!r} of {table.name} may say which rows are links. If so, delete the other rows, or "
        f"predict it with task=edge dataset.edge_label={column}. If every row is a link, add "
        f"dataset.edge_label={column} alone."
    )
