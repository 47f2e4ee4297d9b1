"""Reading one file of edges: finding the nodes that each row joins, and then what it says about the edge."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from gnnrun.data.records import NodeKinds
from gnnrun.data.sides import sides_by_role
from gnnrun.datasets.own.edges.end_columns import find_end_columns
from gnnrun.datasets.own.edges.end_types import find_type_columns, typed_keys
from gnnrun.datasets.own.edges.ends import ROLES, Ends, names_two_sets
from gnnrun.datasets.own.edges.implied_nodes import implied_nodes
from gnnrun.datasets.own.edges.links import LinkReading, LocatedEnds, read_links
from gnnrun.datasets.own.edges.opening import open_edges, open_edges_between
from gnnrun.datasets.own.edges.spec import EdgeSpec
from gnnrun.datasets.own.edges.tidying import with_plain_ends
from gnnrun.datasets.own.graph_files.edge_file import EdgeFile
from gnnrun.datasets.own.nodes.index import NodeIndex, index_nodes, node_keys
from gnnrun.datasets.own.nodes.lookup import locate
from gnnrun.datasets.own.nodes.spec import NodeSpec
from gnnrun.errors import InputError
from gnnrun.tables.splits import NO_COLUMN, NO_SPLIT, SplitColumns, find_split
from gnnrun.tables.table import Table


@dataclass(frozen=True, eq=False, kw_only=True)
class Edges:
    nodes: NodeIndex
    """The nodes that the links' numbers refer to."""
    kinds: NodeKinds | None
    """Set if the edges run from one set of nodes to another."""
    table: Table
    """The rows that were read."""
    reading: LinkReading


def read_edges(spec: EdgeSpec, nodes: NodeIndex | None = None) -> Edges:
    """Reads a file or a DataFrame of edges between `nodes`, which `read_nodes` gives.

    Without `nodes`, they are those that the file lists, or else those that the edges name.
    """
    file = open_edges(spec) if nodes is None else open_edges_between(nodes, spec)
    if nodes is None and file.nodes is not None:
        nodes = index_nodes(file.nodes, NodeSpec(nodes=file.nodes, graph_id=spec.graph_id, has_edges=True))
    if nodes is None:
        file, nodes, ends = _locate_among_implied_nodes(file, spec)
    else:
        file, ends = _locate_among(nodes, file, spec)

    kinds = nodes.kinds
    if kinds is None and nodes.typed is None and nodes.graph_column is None:
        kinds = _find_sides(file, spec, nodes, ends)
    split = NO_SPLIT
    if nodes.graph_column is None and not spec.predicting:
        split = _find_split(file.edges, spec, ends)
    return Edges(nodes=nodes, kinds=kinds, table=file.edges, reading=read_links(file, spec, ends, split))


def _locate_among_implied_nodes(file: EdgeFile, spec: EdgeSpec) -> tuple[EdgeFile, NodeIndex, LocatedEnds]:
    ends = find_end_columns(file.edges, spec)
    file = _tidied(file, ends, spec, known_ids=None)
    nodes, end_keys = implied_nodes(file, ends, spec)
    edge_index = _edge_index(file.edges, ends, end_keys, nodes, nodes.keys)
    type_columns = find_type_columns(file.edges, ends, spec.end_types)
    return file, nodes, LocatedEnds(ends, edge_index, len(nodes), [file.direction_column, *type_columns])


def _locate_among(nodes: NodeIndex, file: EdgeFile, spec: EdgeSpec) -> tuple[EdgeFile, LocatedEnds]:
    graph_column = _find_graph_column(file.edges, nodes, spec)
    ends = find_end_columns(file.edges, spec, skipped=graph_column)
    file = _tidied(file, ends, spec, nodes.plain_ids)
    table = file.edges

    other_columns = [graph_column, file.direction_column]
    if nodes.typed is None:
        end_keys = [node_keys(table, end, graph_column) for end in ends]
    else:
        end_keys = typed_keys(table, ends, nodes.typed, spec.end_types, bool(spec.bipartite or file.bipartite))
        other_columns += find_type_columns(table, ends, spec.end_types)
    edge_index = _edge_index(table, ends, end_keys, nodes, nodes.ids if graph_column is None else nodes.keys)

    if nodes.graph_column is not None:
        graph_of_node, _ = pd.factorize(nodes.table[nodes.graph_column])
        source_graph, target_graph = graph_of_node[edge_index]
        problem = "is in another graph than the edge's other end. Delete the edge."
        table.refuse(source_graph != target_graph, ends.target, problem)
    return file, LocatedEnds(ends, edge_index, len(nodes), other_columns)


def _find_graph_column(table: Table, nodes: NodeIndex, spec: EdgeSpec) -> str | None:
    """Edges need not name their graph if the nodes' ids tell it."""
    if nodes.graph_column is None or nodes.ids.is_unique:
        return table.find(spec.graph_id)
    name = nodes.graph_column if spec.graph_id is None else spec.graph_id
    return table.column(name, "dataset.graph_id, needed since node ids repeat between graphs")


def _tidied(file: EdgeFile, ends: Ends, spec: EdgeSpec, known_ids: pd.Series | None) -> EdgeFile:
    table = file.edges.with_text(ends)
    if spec.layout == "auto":
        table = with_plain_ends(table, ends, known_ids)
    return replace(file, edges=table)


def _edge_index(table: Table, ends: Ends, end_keys: list[pd.Series], nodes: NodeIndex, known: pd.Series) -> np.ndarray:
    located = [
        locate(table, end, keys, known, nodes.table.name, nodes.table) for end, keys in zip(ends, end_keys, strict=True)
    ]
    return np.stack(located)


def _find_sides(file: EdgeFile, spec: EdgeSpec, nodes: NodeIndex, ends: LocatedEnds) -> NodeKinds | None:
    """Where no two nodes share an id: which are sources and which are targets, if hardly any is both."""
    if spec.bipartite is False or spec.layout == "plain":
        return None
    if spec.source_type is not None or spec.target_type is not None:
        raise InputError(
            "dataset.source_type and dataset.target_type have no effect, since no two nodes share an id. Leave them "
            "out."
        )
    sides = sides_by_role(ends.edge_index, len(nodes))
    if sides is not None:
        return NodeKinds(sides, (*ROLES, "without edges"))
    if spec.bipartite or file.bipartite or names_two_sets(*ends.columns):
        _refuse_nodes_on_both_sides(file.edges, nodes, ends)
    return None


def _refuse_nodes_on_both_sides(table: Table, nodes: NodeIndex, ends: LocatedEnds) -> None:
    on_both_sides = np.intersect1d(*ends.edge_index)
    if len(on_both_sides):
        source, target = ends.columns
        raise InputError(
            f"{nodes.ids.iloc[on_both_sides[0]]!r} is in both {source!r} and {target!r} of {table.name}. If those are "
            f"two nodes, give each a row in {nodes.table.name} and name their types with dataset.node_type; if one, "
            "add dataset.bipartite=false."
        )


def _find_split(table: Table, spec: EdgeSpec, ends: LocatedEnds) -> SplitColumns:
    named = spec.edge_split
    if named is None and (spec.split == NO_COLUMN or table.find(spec.split)):
        named = spec.split
    inputs_and_label = table.find_each([spec.edge_label, spec.edge_type, *spec.edge_features, *spec.outcomes])
    return find_split(table, named, [*ends.columns, *ends.other_columns, *inputs_and_label], "dataset.edge_split")
