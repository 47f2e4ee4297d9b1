"""The nodes that a table of edges names, for when no other table lists them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from gnnrun.data.records import NodeKinds
from gnnrun.data.sides import FEWEST_EDGES
from gnnrun.datasets.own.edges.end_types import EndTypes, find_type_columns
from gnnrun.datasets.own.edges.ends import ROLES, Ends, kind_of, names_two_sets
from gnnrun.datasets.own.edges.spec import EdgeSpec
from gnnrun.datasets.own.graph_files.edge_file import EdgeFile
from gnnrun.datasets.own.nodes.index import NodeIndex, TypedIds, sorted_by_id
from gnnrun.errors import InputError, listing
from gnnrun.tables import cells
from gnnrun.tables.storage import Cells
from gnnrun.tables.table import Table

SAMPLED_ROWS = 1000


class ImpliedNodes(NamedTuple):
    nodes: NodeIndex
    end_keys: list[pd.Series]
    """For the sources and for the targets: each row's node, as one of `nodes.keys`."""


def implied_nodes(file: EdgeFile, ends: Ends, spec: EdgeSpec) -> ImpliedNodes:
    table = file.edges
    if not len(table):
        raise InputError(f"{table.name} has no edges, so there are no nodes. Add some, or give dataset.nodes.")
    end_ids = [cells.ids(table, end) for end in ends]
    end_kinds = _find_kinds(file, ends, spec)
    if end_kinds is None:
        distinct_ids = pd.concat(end_ids, ignore_index=True).unique()
        index = _index_of(_with_further_nodes(pd.Series(distinct_ids), spec), table)
        return ImpliedNodes(sorted_by_id(replace(index, inferred_options={"bipartite": False})), end_ids)

    end_nodes = [pd.DataFrame({"id": ids, "kind": kinds}) for ids, kinds in zip(end_ids, end_kinds, strict=True)]
    nodes = pd.concat(end_nodes).drop_duplicates(ignore_index=True)
    # The kinds of the sources come first.
    names = tuple(dict.fromkeys(name for end in end_nodes for name in sorted(end["kind"].unique())))
    kinds = NodeKinds(pd.Index(names).get_indexer(nodes["kind"]), names)
    index = replace(_index_of(nodes["id"], table), kinds=kinds, notes=(_note_on_kinds(kinds),))
    if nodes["id"].is_unique and not spec.bipartite:
        return ImpliedNodes(sorted_by_id(index), end_ids)

    typed = TypedIds(nodes["kind"], nodes["id"])
    qualified = typed.qualified
    index = replace(index, ids=qualified, keys=qualified, typed=typed, inferred_options={"bipartite": True})
    return ImpliedNodes(sorted_by_id(index), [TypedIds(end["kind"], end["id"]).qualified for end in end_nodes])


def _with_further_nodes(ids: pd.Series, spec: EdgeSpec) -> pd.Series:
    further = pd.Series(spec.further_nodes, dtype="str")
    if further.empty:
        return ids
    return pd.concat([ids, further[cells.positions_of(further, ids) < 0]], ignore_index=True)


def _index_of(ids: pd.Series, edges: Table) -> NodeIndex:
    table = Table(Cells.of(pd.DataFrame({"id": ids})), edges.name, edges.spelling, unit=edges.unit)
    return NodeIndex(table=table, file_rows=np.arange(len(ids)), ids=ids, keys=ids, id_column="id", is_listed=False)


def _note_on_kinds(kinds: NodeKinds) -> str:
    sizes = [f"{size:,} of {name}" for name, size in zip(kinds.names, np.bincount(kinds.codes), strict=True)]
    return f"The edges join separate sets of nodes: {listing(sizes)}."


def _find_kinds(file: EdgeFile, ends: Ends, spec: EdgeSpec) -> list[EndTypes] | None:
    """The kinds of the sources and of the targets, or None if all nodes are one set."""
    if spec.bipartite is False or (spec.bipartite is None and spec.layout == "plain"):
        return None
    stated = _stated_kinds(file.edges, ends, spec)
    if stated is not None:
        return stated
    if not spec.bipartite and not _look_like_two_sets(file, ends):
        return None
    source_kind = kind_of(ends.source)
    target_kind = kind_of(ends.target)
    if source_kind and target_kind and source_kind != target_kind:
        return [source_kind, target_kind]
    return list(ROLES)


def _stated_kinds(table: Table, ends: Ends, spec: EdgeSpec) -> list[EndTypes] | None:
    """What options or columns of types say, if they say it for both ends."""
    options = spec.end_types
    kinds: list[EndTypes] = []
    for option, column in zip(options, find_type_columns(table, ends, options), strict=True):
        if column is not None:
            kinds.append(cells.ids(table, column))
        elif option is not None:
            kinds.append(str(option))
        else:
            return None
    return kinds


def _look_like_two_sets(file: EdgeFile, ends: Ends) -> bool:
    """Whether the two columns name different nodes even where their ids are equal."""
    table = file.edges
    sources = table[ends.source]
    targets = table[ends.target]
    if not _share_an_id(sources, targets):
        return len(table) >= FEWEST_EDGES
    if file.bipartite is not None:
        return file.bipartite
    by_name = names_two_sets(*ends)
    if by_name is not None:
        return by_name
    # Equal names are one node, but equal numbers may count two sets.
    if all(ids.head(SAMPLED_ROWS).str.isdecimal().all() for ids in (sources, targets)):
        shared = sources[cells.is_among(sources, targets)].iloc[0]
        raise InputError(
            f"The columns {ends.source!r} and {ends.target!r} of {table.name} share ids, such as {shared}. If that is "
            "one node, add dataset.bipartite=false; if two, dataset.bipartite=true."
        )
    return False


def _share_an_id(sources: pd.Series, targets: pd.Series) -> bool:
    """The first rows mostly settle it, which spares a pass over all the others."""
    if cells.is_among(sources.head(SAMPLED_ROWS), targets.head(SAMPLED_ROWS)).any():
        return True
    return bool(cells.is_among(sources, targets).any())
