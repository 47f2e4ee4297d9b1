"""Merging the rows that list the same edge."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gnnrun.data.arrays import merge_links
from gnnrun.data.records import EdgeRows, Links
from gnnrun.datasets.own.edges.columns import EdgeColumns
from gnnrun.errors import counted
from gnnrun.tables import cells
from gnnrun.tables.splits import SplitColumns, earliest_parts, parts_of
from gnnrun.tables.table import Table


class Merged(NamedTuple):
    links: Links
    rows: EdgeRows | None
    features: Table
    """The columns of features, with a row for each of `rows` if those are kept, and else for each of `links`."""
    notes: list[str]


def merge_into_first_rows(
    table: Table, columns: EdgeColumns, rows: Links, split: SplitColumns, num_nodes: int
) -> Merged:
    """Each link gets the features of its first row, and its rows must agree on the label."""
    links, first_rows, link_of_row = merge_links(rows, num_nodes)
    first_of_row = first_rows[link_of_row]
    if rows.labels is not None and columns.label is not None:
        # Two blanks agree, though NaN is unequal to itself.
        labels = np.nan_to_num(rows.labels.values, nan=np.inf).ravel()
        problem = "differs from an earlier row for the same edge. Keep one, or add dataset.repeated_edges=all."
        table.refuse(labels != labels[first_of_row], columns.label, problem)
    return Merged(
        links=_with_earliest_parts(links, split.codes, link_of_row),
        rows=None,
        features=table.select(columns.features).take(first_rows),
        notes=_notes_on_repeats(rows, first_of_row),
    )


def merge_keeping_rows(
    table: Table, columns: EdgeColumns, rows: Links, split: SplitColumns, num_nodes: int, may_drop_weight: bool
) -> Merged:
    """Each row keeps its own features and label. Rows are sorted, so that their order in the file changes nothing."""
    order = _order_by_content(table, columns, rows.index, split)
    rows = rows.take(order)
    split_codes = [codes[order] for codes in split.codes]
    links, first_rows, link_of_row = merge_links(rows, num_nodes)
    kept_rows = EdgeRows(
        links=replace(rows, splits=tuple(parts_of(codes) for codes in split_codes)),
        merged=link_of_row,
        file_order=np.argsort(order),
        drops_copied_weight=may_drop_weight,
    )
    return Merged(
        links=replace(_with_earliest_parts(links, split_codes, link_of_row), labels=None),
        rows=kept_rows,
        features=table.select(columns.features).take(order),
        notes=_notes_on_repeats(
            rows,
            first_rows[link_of_row],
            averages_features=bool(columns.features),
            keeps_labels=rows.labels is not None,
        ),
    )


def _with_earliest_parts(links: Links, split_codes: list[np.ndarray], link_of_row: np.ndarray) -> Links:
    return replace(links, splits=tuple(parts_of(earliest_parts(codes, link_of_row)) for codes in split_codes))


def _order_by_content(table: Table, columns: EdgeColumns, edge_index: np.ndarray, split: SplitColumns) -> np.ndarray:
    """Sorts rows by their ends. Only those with the same ends, which are mostly few, are compared by what they hold."""
    order = _order_by_ends(edge_index)
    repeats_previous = (np.diff(edge_index[:, order]) == 0).all(axis=0)
    if not repeats_previous.any():
        return order
    is_tied = np.append(repeats_previous, False) | np.append(False, repeats_previous)

    inputs = [column for column in (*columns.features, columns.type, columns.weight) if column is not None]
    last = [column for column in (*split.columns, columns.label) if column is not None]
    tied = order[is_tied]
    tied = tied[cells.order_by_content(table.take(tied), inputs, last)]
    order[is_tied] = tied[_order_by_ends(edge_index[:, tied])]
    return order


def _order_by_ends(edge_index: np.ndarray) -> np.ndarray:
    """By source and then by target. Rows with the same ends keep their order."""
    source, target = edge_index
    return np.lexsort([target, source])


def _notes_on_repeats(
    rows: Links, first_of_row: np.ndarray, averages_features: bool = False, keeps_labels: bool = False
) -> list[str]:
    """`first_of_row` is, for each row, the first row of its link."""
    num_repeats = int(np.count_nonzero(first_of_row != np.arange(len(rows))))
    if not num_repeats:
        return []
    averaged = []
    if rows.weight is not None and (rows.weight != rows.weight[first_of_row]).any():
        averaged.append("weights")
    if averages_features:
        averaged.append("features")

    note = f"Merged {counted(num_repeats, 'repeated edge row')}"
    if averaged:
        note += f", taking the mean of their {' and '.join(averaged)}"
    note += "."
    if keeps_labels:
        note += " Each row keeps its own label."
    return [note]
