"""Which column holds the nodes' ids, and which nodes there are when only the edges say."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from gnnrun.data.sides import FEWEST_EDGES
from gnnrun.datasets.own.edges.ends import kind_of, names_two_sets
from gnnrun.datasets.own.edges.file import EdgeFile
from gnnrun.datasets.own.nodes.lookup import JOINT, ROLES, TypedIds, type_column
from gnnrun.errors import InputError
from gnnrun.tables import cells
from gnnrun.tables.table import Column, Table

ROW_NUMBER = "row number"
USUAL_IDS = ("id", "node id", "nodeid", "node", "vertex")


class EdgeNodes(NamedTuple):
    """The nodes that a table of edges names: `table` has their `id`, and `kinds` tells sets of them apart."""

    table: Table
    kinds: pd.Series | None
    keys: list[pd.Series]
    """For each end of each edge: the node's id, or `kind:id` if `qualified`."""
    qualified: bool = False
    kind_names: tuple[str, ...] = ()
    """Those of the sources come first."""


def guess_id_column(table: Table, others: set[str | None], graph_column: str | None, has_edges: bool) -> str:
    """The first column that is none of `others`. Without edges nothing refers to a node, so measurements need no id."""
    column = next((name for name in table.columns if name not in others), ROW_NUMBER)
    if has_edges or column == ROW_NUMBER:
        return column
    text = table[column]
    measured = text.str.fullmatch(r"-?\d*[.,]\d+").any()
    if measured or column != table.columns[0] or (text == "").any():
        return ROW_NUMBER
    return ROW_NUMBER if node_keys(table, column, graph_column).duplicated().any() else column


def node_keys(table: Table, column: str, graph_column: str | None) -> pd.Series:
    """Node ids may repeat between graphs."""
    ids = cells.ids(table, column)
    return ids if graph_column is None else cells.ids(table, graph_column) + JOINT + ids


def natural_order(columns: list[pd.Series]) -> np.ndarray:
    """Shorter ids first, so that numbers sort by value."""
    keys = [key.reset_index(drop=True) for column in columns for key in (column.str.len(), column)]
    return pd.DataFrame(dict(enumerate(keys))).sort_values(list(range(len(keys))), kind="stable").index.to_numpy()


def nodes_of_edges(
    file: EdgeFile, ends: tuple[str, str], bipartite: bool | None, type_names: tuple[Column | None, Column | None]
) -> EdgeNodes:
    """`bipartite` and `type_names` are the user's options."""
    table = file.edges
    if not len(table):
        raise InputError(f"{table.path.name} has no edges, so there are no nodes. Add some, or give dataset.nodes.")
    ids = [cells.ids(table, end) for end in ends]
    kinds: list[pd.Series | str] | None = None
    if bipartite is not False:
        kinds = _kinds_in_columns(table, ends, type_names)
    if kinds is None and are_two_sets(file, ends, bipartite):
        names = [kind_of(end) for end in ends]
        kinds = list(names if all(names) and names[0] != names[1] else ROLES)
    if kinds is None:
        listed = pd.concat(ids, ignore_index=True).drop_duplicates().reset_index(drop=True)
        return EdgeNodes(_id_table(table, listed), None, ids)

    both = [pd.DataFrame({"id": column, "kind": kind}) for column, kind in zip(ids, kinds, strict=True)]
    nodes = pd.concat(both).drop_duplicates(ignore_index=True)
    kind_names = tuple(dict.fromkeys(name for end in both for name in sorted(end["kind"].unique())))
    if nodes["id"].is_unique and not bipartite:
        return EdgeNodes(_id_table(table, nodes["id"]), nodes["kind"], ids, False, kind_names)
    keys = [TypedIds(end["kind"], end["id"]).qualified for end in both]
    return EdgeNodes(_id_table(table, nodes["id"]), nodes["kind"], keys, True, kind_names)


def are_two_sets(file: EdgeFile, ends: tuple[str, str], bipartite: bool | None) -> bool:
    """Whether the two columns name different nodes even where their ids are equal."""
    if bipartite is not None:
        return bipartite
    table = file.edges
    source, target = (table[end] for end in ends)
    if not any(cells.is_among(source.head(rows), target.head(rows)).any() for rows in (1000, len(table))):
        return len(table) >= FEWEST_EDGES
    if file.bipartite is not None:
        return file.bipartite
    two_sets = names_two_sets(*ends)
    if two_sets is None and all(column.head(1000).str.isdecimal().all() for column in (source, target)):
        shared = source[cells.is_among(source, target)].iloc[0]
        raise InputError(
            f"The columns {ends[0]!r} and {ends[1]!r} of {table.path.name} share ids, such as {shared}. "
            "If that is one node, add dataset.bipartite=false; if two, dataset.bipartite=true."
        )
    return bool(two_sets)


def _kinds_in_columns(
    table: Table, ends: tuple[str, str], type_names: tuple[Column | None, Column | None]
) -> list[pd.Series | str] | None:
    kinds: list[pd.Series | str] = []
    for end, role, named in zip(ends, ROLES, type_names, strict=True):
        column = type_column(table, end, role, named)
        if column is None and named is None:
            return None
        kinds.append(str(named) if column is None else cells.ids(table, column))
    return kinds


def _id_table(edges: Table, ids: pd.Series) -> Table:
    return replace(edges, cells=pd.DataFrame({"id": ids}), notes=(), aliases={}, has_header=True)
