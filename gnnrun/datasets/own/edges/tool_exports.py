"""The conventions of tables that graph tools export: Neo4j, Gephi and KONECT."""

import re
from dataclasses import replace

import pandas as pd

from gnnrun.datasets.own.edges.file import EdgeFile
from gnnrun.tables.table import Table, fold

NEO4J_COLUMN = re.compile(r"(?P<name>.*):(?P<role>ID|START_ID|END_ID|TYPE|LABEL)(?:\((?P<space>.*)\))?(?:\{.*\})?")
NEO4J_ROLES = {"ID": "id", "START_ID": "source", "END_ID": "target", "TYPE": ":TYPE", "LABEL": ":LABEL"}
APOC_ROLES = {"_id": "id", "_start": "source", "_end": "target", "_type": ":TYPE", "_labels": ":LABEL"}
TYPED_COLUMN = re.compile(r"(.+):(?:int|long|float|double|boolean|byte|short|char|string|token|date|datetime)(?:\[\])?")
GEPHI_DIRECTIONS = ("directed", "undirected", "mutual")


def with_export_names(table: Table) -> Table:
    """Lets `personId:ID` be found as `id` and as `personId`, `:START_ID` as `source`, and `age:int` as `age`."""
    aliases: dict[str, str] = {}
    for column in table.columns:
        if match := NEO4J_COLUMN.fullmatch(column):
            aliases |= {NEO4J_ROLES[match["role"]]: column, match["name"] or column: column}
        elif match := TYPED_COLUMN.fullmatch(column):
            aliases[match[1]] = column
        elif column in APOC_ROLES:
            aliases[APOC_ROLES[column]] = column
    return replace(table, aliases={fold(name): column for name, column in aliases.items()})


def tool_column(table: Table, role: str) -> str | None:
    """The column that Neo4j marks as `id`, `source` or `target`, whatever other columns are called."""
    column = table.aliases.get(role)
    return column if column in table.columns and not TYPED_COLUMN.fullmatch(str(column)) else None


def neo4j_types(table: Table, role: str) -> str | None:
    """The column `:TYPE` or `:LABEL`, if it tells any rows apart."""
    column = table.aliases.get(fold(role))
    if column is None or column not in table.columns:
        return None
    # With several labels each, as in `Person;Admin`, they are tags and not types.
    is_one_each = (table[column] != "").all() and not table[column].str.contains(r";|.:").any()
    return column if is_one_each and table[column].nunique() > 1 else None


def id_space(column: str) -> str | None:
    """`Person` for `:START_ID(Person)`."""
    match = NEO4J_COLUMN.fullmatch(column)
    return match["space"] if match else None


def holds_nodes_and_edges(table: Table) -> bool:
    return {"_id", "_start", "_end"} <= set(table.columns)


def as_the_tool_means(table: Table) -> EdgeFile:
    """`table` is a file of edges, with its export names."""
    if holds_nodes_and_edges(table):  # APOC writes the nodes' columns first, and leaves the others blank.
        is_edge = (table["_start"] != "").to_numpy()
        first_of_edges = table.columns.index("_start")
        nodes = replace(table, cells=table.cells.iloc[~is_edge, :first_of_edges])
        edges = replace(table, cells=table.cells.iloc[is_edge, first_of_edges:])
        return EdgeFile(edges, nodes if len(nodes) else None, directed=True)
    source, target = tool_column(table, "source"), tool_column(table, "target")
    if source and target:
        return EdgeFile(table, directed=True, bipartite=id_space(source) != id_space(target))
    if konect := re.match(r"% (bip|sym|asym) ", table.comments):
        return EdgeFile(table, directed=konect[1] == "asym", bipartite=konect[1] == "bip")
    return _with_gephis_directions(table)


def _with_gephis_directions(table: Table) -> EdgeFile:
    """Among directed edges, an undirected one becomes a row each way."""
    column = table.find("type")
    if column is None or not len(table):
        return EdgeFile(table)
    direction = table[column].str.lower()
    if not direction.isin(GEPHI_DIRECTIONS).all():
        return EdgeFile(table)
    one_way = direction == "directed"
    source, target = table.find("source"), table.find("target")
    if one_way.any() and not one_way.all() and source and target:
        backwards = table.cells[~one_way].rename(columns={source: target, target: source})
        table = replace(table, cells=pd.concat([table.cells, backwards]))
    return EdgeFile(table, directed=bool(one_way.any()), direction_column=column)
