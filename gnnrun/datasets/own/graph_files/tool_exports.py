"""The conventions of the tables that Neo4j, its plug-in APOC, Gephi and KONECT export."""

import re
from dataclasses import replace

import pandas as pd

from gnnrun.datasets.own.graph_files.edge_file import EdgeFile
from gnnrun.tables.storage import Cells
from gnnrun.tables.table import Table, fold

NODE_TYPES = ":LABEL"
EDGE_TYPES = ":TYPE"
NEO4J_COLUMN = re.compile(r"(?P<name>.*):(?P<role>ID|START_ID|END_ID|TYPE|LABEL)(?:\((?P<space>.*)\))?(?:\{.*\})?")
NEO4J_ROLES = {"ID": "id", "START_ID": "source", "END_ID": "target", "TYPE": EDGE_TYPES, "LABEL": NODE_TYPES}
APOC_ROLES = {"_id": "id", "_start": "source", "_end": "target", "_type": EDGE_TYPES, "_labels": NODE_TYPES}
TYPED_COLUMN = re.compile(
    r"(?P<name>.+):(?:int|long|float|double|boolean|byte|short|char|string|token|date|datetime)(?:\[\])?"
)
KONECT_FORMAT = re.compile(r"% (?P<kind>bip|sym|asym) ")
GEPHI_DIRECTIONS = ("directed", "undirected", "mutual")


def with_export_names(table: Table) -> Table:
    """Lets `personId:ID` be found as `id` and as `personId`, `:START_ID` as `source`, and `age:int` as `age`."""
    aliases = {fold(alias): column for column in table.columns for alias in _aliases_of(column)}
    return replace(table, aliases=aliases)


def _aliases_of(column: str) -> list[str]:
    marked = NEO4J_COLUMN.fullmatch(column)
    if marked:
        role = NEO4J_ROLES[marked["role"]]
        return [role, marked["name"]] if marked["name"] else [role]
    typed = TYPED_COLUMN.fullmatch(column)
    if typed:
        return [typed["name"]]
    return [APOC_ROLES[column]] if column in APOC_ROLES else []


def tool_column(table: Table, role: str) -> str | None:
    """The column that Neo4j marks as `id`, `source` or `target`, whatever other columns are called."""
    column = table.aliases.get(role)
    if column is None or column not in table.columns or TYPED_COLUMN.fullmatch(column):
        return None
    return column


def neo4j_types(table: Table, role: str) -> str | None:
    """The column of `NODE_TYPES` or `EDGE_TYPES`, if it tells any rows apart."""
    column = table.aliases.get(fold(role))
    if column is None or column not in table.columns:
        return None
    types = table[column]
    # With several labels each, as in `Person;Admin`, they are tags and not types.
    is_one_each = (types != "").all() and not types.str.contains(r";|.:").any()
    return column if is_one_each and types.nunique() > 1 else None


def id_space(column: str) -> str | None:
    """`Person` for `:START_ID(Person)`."""
    match = NEO4J_COLUMN.fullmatch(column)
    return match["space"] if match else None


def konect_weights(table: Table) -> str | None:
    """The third column, if the file starts with KONECT's comment and that says there are weights."""
    first_line = table.comments.partition("\n")[0]
    says_weighted = first_line.startswith("% ") and "weighted" in first_line and "unweighted" not in table.comments
    return table.find(3) if says_weighted else None


def holds_nodes_and_edges(table: Table) -> bool:
    """Whether it is APOC's export of a whole graph."""
    return {"_id", "_start", "_end"} <= set(table.columns)


def as_the_tool_means(table: Table) -> EdgeFile:
    """What a table of edges says about direction and sets of nodes. It must have its export names."""
    if holds_nodes_and_edges(table):
        return _split_apoc_export(table)
    source = tool_column(table, "source")
    target = tool_column(table, "target")
    if source and target:
        return EdgeFile(table, directed=True, bipartite=id_space(source) != id_space(target))
    konect = KONECT_FORMAT.match(table.comments)
    if konect:
        return EdgeFile(table, directed=konect["kind"] == "asym", bipartite=konect["kind"] == "bip")
    return _with_gephis_directions(table)


def _split_apoc_export(table: Table) -> EdgeFile:
    """The nodes' columns come first, and each row leaves those of the other kind blank."""
    is_edge = (table["_start"] != "").to_numpy()
    num_node_columns = table.columns.index("_start")
    nodes = table.select(table.columns[:num_node_columns]).take(~is_edge)
    edges = table.select(table.columns[num_node_columns:]).take(is_edge)
    return EdgeFile(edges, nodes if len(nodes) else None, directed=True)


def _with_gephis_directions(table: Table) -> EdgeFile:
    """Gephi gives each edge a direction of its own. Among directed edges, an undirected one becomes a row each way."""
    column = table.find("type")
    if column is None or not len(table):
        return EdgeFile(table)
    direction = table[column].str.lower()
    if not direction.isin(GEPHI_DIRECTIONS).all():
        return EdgeFile(table)

    is_one_way = direction == "directed"
    source = table.find("source")
    target = table.find("target")
    if is_one_way.any() and not is_one_way.all() and source and target:
        forwards = table.with_text([source, target]).cells.to_frame()
        backwards = forwards[~is_one_way].rename(columns={source: target, target: source})
        table = replace(table, cells=Cells.of(pd.concat([forwards, backwards])))
    return EdgeFile(table, directed=bool(is_one_way.any()), direction_column=column)
