"""What is to be predicted for each node or graph, and which part of the split it is in."""

from dataclasses import dataclass

from gnnrun.data.records import Parts
from gnnrun.datasets.own.nodes.spec import NodeSpec
from gnnrun.errors import InputError, counted
from gnnrun.tables.labels import LabelReading, find_label_columns, read_labels
from gnnrun.tables.splits import NO_SPLIT, SplitColumns, find_split
from gnnrun.tables.table import Table


@dataclass(frozen=True, eq=False, kw_only=True)
class Targets:
    labels: LabelReading
    splits: tuple[Parts, ...]
    columns: list[str]
    """Those of the labels and of the splits."""
    notes: tuple[str, ...]


def read_targets(table: Table, spec: NodeSpec, id_columns: list[str]) -> Targets:
    """`table` has a row for each node or for each graph. New files need neither labels nor a split."""
    label_columns = _find_label_columns(table, spec, id_columns)
    split = _find_split(table, spec, taken=[*id_columns, *label_columns])
    reading = read_labels(table, label_columns, spec.labels)

    notes = [*split.notes, *reading.notes]
    num_unlabelled = 0 if reading.labels is None else int((~reading.labels.known).sum())
    if num_unlabelled:
        notes.append(f"{counted(num_unlabelled, 'row')} with no label: in no split, but given predictions.")
    return Targets(labels=reading, splits=split.parts(), columns=[*label_columns, *split.columns], notes=tuple(notes))


def _find_label_columns(table: Table, spec: NodeSpec, id_columns: list[str]) -> list[str]:
    columns = find_label_columns(table, spec.labels, spec.usual_labels)
    clashing = [column for column in columns if column in id_columns]
    if not clashing:
        return columns
    if spec.labels.names:
        raise InputError(
            f"{clashing[0]!r} is both the label and an id. Set dataset.id or dataset.label to another column."
        )
    return []


def _find_split(table: Table, spec: NodeSpec, taken: list[str]) -> SplitColumns:
    if spec.predicting:
        return NO_SPLIT
    is_elsewhere = spec.split_may_be_elsewhere and table.find(spec.split) is None
    named = None if is_elsewhere else spec.split
    return find_split(table, named, [*taken, *table.find_each(spec.features or ())])
