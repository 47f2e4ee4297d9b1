"""Which nodes there are, in which order, and what they are known by."""

from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from gnnrun.data.records import NodeKinds
from gnnrun.datasets.own.graph_files.tool_exports import NODE_TYPES, neo4j_types, tool_column
from gnnrun.datasets.own.nodes.spec import NodeSpec
from gnnrun.errors import InputError, counted
from gnnrun.tables import cells
from gnnrun.tables.labels import USUAL_LABELS
from gnnrun.tables.splits import NO_COLUMN, find_split
from gnnrun.tables.table import Table

ROW_NUMBER = "row number"
"""As the value of `dataset.id`: the nodes have no ids, and are numbered from 1."""
USUAL_IDS = ("id", "node id", "nodeid", "node", "vertex")
JOINT = "\x1f"
"""Between a graph's id and a node's, in a key."""


class TypedIds(NamedTuple):
    """Each node's type, and its id as the file has it."""

    types: pd.Series
    ids: pd.Series

    @property
    def qualified(self) -> pd.Series:
        """Such as `user:1`."""
        return self.types + ":" + self.ids

    def take(self, rows: np.ndarray) -> "TypedIds":
        return TypedIds(self.types.iloc[rows], self.ids.iloc[rows])


@dataclass(frozen=True, eq=False, kw_only=True)
class NodeIndex:
    """Node i is row i of `table`, and of each array here."""

    table: Table
    file_rows: np.ndarray
    """Each node's place in the file."""
    ids: pd.Series
    """As results show them. They are qualified by the type if they repeat between types."""
    keys: pd.Series
    """What the ends of edges are looked up among: `ids`, joined to the graph's id if there are several graphs."""
    typed: TypedIds | None = None
    """Set if ids repeat between types."""
    kinds: NodeKinds | None = None
    """Set if the nodes were made from edges that join separate sets."""
    is_listed: bool = True
    """Whether a file lists the nodes. If not, they are those that the edges name."""
    id_column: str
    graph_column: str | None = None
    type_column: str | None = None
    notes: tuple[str, ...] = ()
    inferred_options: dict[str, object] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.ids)

    @property
    def plain_ids(self) -> pd.Series:
        """As the files have them."""
        return self.ids if self.typed is None else self.typed.ids

    def in_order(self, order: np.ndarray) -> "NodeIndex":
        return replace(
            self,
            table=self.table.take(order),
            file_rows=self.file_rows[order],
            ids=self.ids.iloc[order],
            keys=self.keys.iloc[order],
            typed=None if self.typed is None else self.typed.take(order),
            kinds=None if self.kinds is None else NodeKinds(self.kinds.codes[order], self.kinds.names),
        )


def index_nodes(table: Table, spec: NodeSpec) -> NodeIndex:
    """Nodes are sorted by id, so that their order in the file changes neither the split nor any result."""
    notes = [*table.notes, f"{table.name}: {counted(len(table), 'node')}."]
    graph_column = table.chosen(spec.graph_id, "dataset.graph_id")
    type_column = _find_type_column(table, spec)
    id_column = _declared_id_column(table, spec)
    if id_column is None:
        id_column = _guess_id_column(table, spec, graph_column)
        origin = "row numbers" if id_column == ROW_NUMBER else f"column {id_column!r}"
        notes.append(f"Ids are the {origin}. To change that, set dataset.id.")

    row_numbers = np.arange(len(table))
    if id_column == ROW_NUMBER:
        ids = pd.Series(row_numbers + 1, index=table.lines).astype("str")
    else:
        ids = cells.ids(table, id_column)
    index = NodeIndex(
        table=table,
        file_rows=row_numbers,
        ids=ids,
        keys=ids,
        id_column=id_column,
        graph_column=graph_column,
        type_column=type_column,
        notes=tuple(notes),
        inferred_options={"id": id_column, "node_type": type_column},
    )
    if id_column == ROW_NUMBER:
        return index.in_order(_order_without_ids(table, spec, graph_column))
    return sorted_by_id(_with_distinct_keys(index))


def sorted_by_id(index: NodeIndex) -> NodeIndex:
    if index.typed is not None:
        return index.in_order(natural_order([index.typed.types, index.typed.ids]))
    if index.graph_column is not None:
        return index.in_order(natural_order([index.table[index.graph_column], index.ids]))
    return index.in_order(natural_order([index.ids]))


def natural_order(columns: list[pd.Series]) -> np.ndarray:
    """Sorts by each column in turn, with shorter ids first, so that numbers sort by value."""
    keys = []
    for column in columns:
        text = column.reset_index(drop=True)
        keys += [text.str.len(), text]
    frame = pd.DataFrame(dict(enumerate(keys)))
    return frame.sort_values(list(frame.columns), kind="stable").index.to_numpy()


def node_keys(table: Table, column: str, graph_column: str | None) -> pd.Series:
    """The ids in `column`, joined to the graph's id, since they may repeat between graphs."""
    ids = cells.ids(table, column)
    if graph_column is None:
        return ids
    return cells.ids(table, graph_column) + JOINT + ids


def read_node_types(table: Table, column: str) -> tuple[np.ndarray, tuple[str, ...]]:
    """Codes and names."""
    return cells.required_categories(table, column, "is blank, and every node needs a type.")


def _find_type_column(table: Table, spec: NodeSpec) -> str | None:
    labels = table.find_each(spec.labels.names)
    if spec.node_type == NO_COLUMN:
        return None
    if spec.node_type is None:
        marked = None if spec.predicting else neo4j_types(table, NODE_TYPES)
        return None if marked in labels else marked
    column = table.column(spec.node_type, "dataset.node_type")
    if column in labels:
        raise InputError(f"The label {column!r} is also the node type, so the model would be told the answer.")
    return column


def _declared_id_column(table: Table, spec: NodeSpec) -> str | None:
    """The column that the user names, that Neo4j marks, or that is called `id`."""
    if spec.id == ROW_NUMBER:
        return ROW_NUMBER
    if spec.id is not None:
        return table.column(spec.id, "dataset.id")
    return table.find(tool_column(table, "id"), "id")


def _guess_id_column(table: Table, spec: NodeSpec, graph_column: str | None) -> str:
    """A column with a usual name, or else the first that serves nothing else."""
    named = [*spec.labels.names, *(spec.features or ()), *spec.coordinates, spec.split, spec.node_type, spec.time]
    taken = {graph_column, *table.find_each(named)}
    usual = None if spec.layout == "plain" else table.find(*USUAL_IDS)
    ids_may_repeat = graph_column is not None or spec.node_type is not None
    if usual is not None and usual not in taken and (ids_may_repeat or table[usual].is_unique):
        return usual

    first_free = next((column for column in table.columns if column not in taken), None)
    if first_free is None:
        return ROW_NUMBER
    # Without edges nothing refers to a node, so a table of measurements needs no ids.
    if spec.has_edges or _looks_like_ids(table, first_free, graph_column):
        return first_free
    return ROW_NUMBER


def _looks_like_ids(table: Table, column: str, graph_column: str | None) -> bool:
    text = table[column]
    has_fractions = text.str.fullmatch(r"-?\d*[.,]\d+").any()
    if column != table.columns[0] or has_fractions or (text == "").any():
        return False
    return node_keys(table, column, graph_column).is_unique


def _with_distinct_keys(index: NodeIndex) -> NodeIndex:
    """Ids that repeat are told apart by their graph, or else by their type."""
    table = index.table
    problem = "is the id of an earlier row too. Give each node one row, or name the ids with dataset.id."
    if index.graph_column is not None:
        index = replace(index, keys=node_keys(table, index.id_column, index.graph_column))
    elif index.type_column is None:
        problem += " If ids repeat between types of node, name those with dataset.node_type."
    elif not index.ids.is_unique:
        codes, names = read_node_types(table, index.type_column)
        typed = TypedIds(pd.Series(np.array(names)[codes], index=index.ids.index, dtype="str"), index.ids)
        qualified = typed.qualified
        index = replace(index, ids=qualified, keys=qualified, typed=typed)
    table.refuse(index.keys.duplicated(), index.id_column, problem)
    return index


def _order_without_ids(table: Table, spec: NodeSpec, graph_column: str | None) -> np.ndarray:
    order = np.arange(len(table))
    if spec.row_order == "content" and not spec.has_edges:
        labels = table.find_each(spec.labels.names if spec.labels.names else USUAL_LABELS)
        named_split = spec.split if table.find(spec.split) else None
        splits = find_split(table, named_split, labels).columns
        others = [column for column in table.columns if column not in (*labels, *splits)]
        last = [*splits, *labels]
        if spec.further_content is not None and len(spec.further_content) == len(table):
            table = table.with_column(JOINT, pd.Series(spec.further_content))
            last.insert(0, JOINT)
        order = cells.order_by_content(table, others, last)
    if graph_column is None:
        return order
    graph_ids = cells.ids(table, graph_column).iloc[order]
    return order[natural_order([graph_ids])]
