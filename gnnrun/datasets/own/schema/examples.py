"""The table of examples: which rows are asked about, as of when, and with what answer."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gnnrun.data.history import NodeExamples, numbered_if_repeated, spell_times
from gnnrun.data.records import PARTS, Parts
from gnnrun.datasets.own.nodes.targets import Targets, read_targets
from gnnrun.datasets.own.schema.links import rows_named
from gnnrun.datasets.own.schema.rows import Rows, node_spec_of
from gnnrun.datasets.own.schema.spec import ExampleSpec
from gnnrun.errors import InputError
from gnnrun.tables import cells
from gnnrun.tables.column_kinds import judge_columns
from gnnrun.tables.event_times import is_named, times_in, usual_time_column
from gnnrun.tables.features import TableFeatures
from gnnrun.tables.table import Table
from gnnrun.tables.times import Times


class ExampleRows(NamedTuple):
    """In the order of their times, and then of their rows."""

    table: Table
    rows: np.ndarray
    """Of the table that is asked about."""
    times: Times | None
    targets: Targets
    features: TableFeatures | None
    file_order: np.ndarray
    notes: list[str]

    def as_of_their_times(self, asked: Rows, first_node: int) -> NodeExamples:
        assert self.times is not None
        ids = asked.index.ids.to_numpy(dtype=object)[self.rows] + "@" + spell_times(self.times.time, self.times.dated)
        return NodeExamples(
            ids=numbered_if_repeated(ids, self.file_order),
            nodes=first_node + self.rows,
            time=self.times.time,
            is_own_time=False,
            labels=self.targets.labels.labels,
            splits=self.targets.splits,
            features=self.features,
            file_order=self.file_order,
        )


def read_examples(spec: ExampleSpec, table: Table, asked: Rows, predicting: bool) -> ExampleRows:
    id_column = table.column(spec.id, "dataset.id")
    rows = rows_named(table, id_column, asked)
    table.refuse(rows < 0, id_column, f"is not an id in {asked.table.name}. Add that row, or delete the example.")
    time_column = usual_time_column(table) if spec.time is None else None
    if is_named(spec.time):
        time_column = table.column(str(spec.time), "dataset.time")
    times = None if time_column is None else times_in(table, time_column, spec.dates)
    used = [id_column, *(() if times is None else times.columns)]
    if times is None:
        problem = (
            "is asked about in an earlier row too. Name the column that says as of when, with dataset.time=COLUMN."
        )
        table.refuse(table[id_column].duplicated(), id_column, problem)
        if not predicting:
            _refuse_unnamed_time(spec, table, used)

    by_content = np.argsort(cells.order_by_content(table, [], sorted(set(table.columns) - set(used))))
    order = np.lexsort([by_content, rows, np.zeros(len(table)) if times is None else times.time])
    table = table.take(order)
    node_spec = node_spec_of(spec, table, spec.label, predicting)
    targets = read_targets(table, node_spec, used)
    used += targets.columns
    columns = [table.column(name, "dataset.features") for name in spec.features or ()]
    for column in columns:
        if column in used:
            raise InputError(f"dataset.features holds {column!r}, which is the id, the time or the label. Take it out.")
    features = None
    if columns:
        categorical = [table.column(name, "dataset.categorical") for name in spec.categorical]
        kinds = None if predicting else judge_columns(table, columns, True, categorical, node_spec.hints)
        features = TableFeatures(table.select(columns), tuple(categorical), chosen=True, kinds=kinds)
    elif spec.categorical or spec.text or spec.tags:
        raise InputError("categorical, text and tags have no effect without dataset.features. List the columns there.")
    if columns and times is None:
        raise InputError(
            "dataset.features needs examples with times. Move the columns to the table that is asked about."
        )
    notes = [*table.notes, *targets.notes, *table.unused([*used, *columns], " (see `features`)")]
    times = None if times is None else times._replace(time=times.time[order])
    return ExampleRows(table, rows[order], times, targets, features, np.argsort(order), notes)


def _refuse_unnamed_time(spec: ExampleSpec, table: Table, used: list[str]) -> None:
    dates = [column for column in table.columns if column not in used and cells.looks_like_dates(table, column)]
    if spec.time is None and dates:
        raise InputError(
            f"{dates[0]!r} may say as of when each example is asked. Add dataset.time={dates[0]}, or dataset.time=none "
            "to let every example see all rows."
        )


def spread_out(targets: Targets, nodes: np.ndarray, num_nodes: int) -> Targets:
    """Targets of some nodes, as those of all. The others are blank."""
    splits = tuple(Parts(*(np.sort(nodes[parts[part]]) for part in PARTS)) for parts in targets.splits)
    labels = targets.labels.labels
    if labels is not None:
        values = np.full((num_nodes, *labels.values.shape[1:]), np.nan if labels.classes is None else -1)
        values[nodes] = labels.values
        labels = replace(labels, values=values)
    return replace(targets, labels=replace(targets.labels, labels=labels), splits=splits)
