"""Grouping nodes into the graphs that `dataset.graph_id` names."""

from dataclasses import dataclass

import numpy as np

from gnnrun.datasets.own.nodes.index import NodeIndex
from gnnrun.datasets.own.nodes.spec import NodeSpec
from gnnrun.tables import cells
from gnnrun.tables.files import read_table
from gnnrun.tables.splits import NO_SPLIT, SplitColumns, find_split
from gnnrun.tables.table import Table, TableSource


@dataclass(frozen=True, eq=False, kw_only=True)
class Graphs:
    """The nodes lie one graph after another. Each array has an entry for each graph."""

    table: Table
    """A row for each graph, with its labels and its part of the split."""
    ids: np.ndarray
    sizes: np.ndarray
    file_order: np.ndarray
    notes: tuple[str, ...]


def group_into_graphs(index: NodeIndex, graph_column: str, spec: NodeSpec) -> Graphs:
    """Labels and split come from the table `spec.graphs`, or else from the nodes' rows."""
    first_nodes = np.flatnonzero(~index.table[graph_column].duplicated())
    sizes = np.diff(first_nodes, append=len(index))
    first_rows = index.table.take(first_nodes)
    if spec.graphs is None:
        _require_one_value_a_graph(index.table, np.repeat(first_nodes, sizes), spec)
        table = first_rows
        notes: tuple[str, ...] = ()
    else:
        table, notes = _read_graph_table(spec.graphs, first_rows, graph_column, spec)
    return Graphs(
        table=table,
        ids=first_rows[graph_column].to_numpy(dtype=object),
        sizes=sizes,
        file_order=np.argsort(np.minimum.reduceat(index.file_rows, first_nodes)),
        notes=notes,
    )


def _require_one_value_a_graph(nodes: Table, first_of_graph: np.ndarray, spec: NodeSpec) -> None:
    """`first_of_graph` is, for each node, the first node of its graph."""
    labels, split = _label_and_split_columns(nodes, spec)
    split_columns = split.columns if split.codes else []
    for column in (*labels, *split_columns):
        values = nodes[column].to_numpy()
        nodes.refuse(values != values[first_of_graph], column, "differs from the graph's other rows. A graph has one.")


def _read_graph_table(
    source: TableSource, first_rows: Table, graph_column: str, spec: NodeSpec
) -> tuple[Table, tuple[str, ...]]:
    """The table of graphs in the order of `first_rows`, which has a node of each graph, and notes on reading it."""
    expected = [spec.graph_id, spec.split, *spec.labels.names, "id"]
    graphs = read_table(source, spec.spelling, expected, sheet="graphs", frame_name="the DataFrame of graphs")
    id_column = graphs.find_or_first(graph_column, "id")
    ids = cells.ids(graphs, id_column)
    graphs.refuse(ids.duplicated(), id_column, "is the id of an earlier row too. Give each graph one row.")

    rows = cells.positions_of(first_rows[graph_column], ids)
    first_rows.refuse(rows < 0, graph_column, f"is not a graph in {graphs.name}. Add it there.")
    has_nodes = np.isin(np.arange(len(graphs)), rows)
    graphs.refuse(~has_nodes, id_column, f"has no nodes in {first_rows.name}. Delete the row.")

    labels, split = _label_and_split_columns(graphs, spec)
    return graphs.take(rows), (*graphs.notes, *graphs.unused([id_column, *labels, *split.columns]))


def _label_and_split_columns(table: Table, spec: NodeSpec) -> tuple[list[str], SplitColumns]:
    labels = table.find_each(spec.labels.names if spec.labels.names else spec.usual_labels)
    split = NO_SPLIT if spec.predicting else find_split(table, spec.split, labels)
    return labels, split
