"""Whether a user's files have times that nobody has named. The command line asks before it settles on a task."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import pyarrow.parquet as pq

from gnnrun.datasets.own.edges.opening import open_edges
from gnnrun.datasets.own.edges.spec import EdgeSpec
from gnnrun.datasets.own.nodes.opening import open_node_table
from gnnrun.datasets.own.nodes.spec import NodeSpec
from gnnrun.datasets.own.triples import files_by_part
from gnnrun.tables.event_times import TAKEN_UNNAMED, times_in, usual_time_column
from gnnrun.tables.files import files_of, read_table
from gnnrun.tables.formats.content import PARQUET, read_start, reading
from gnnrun.tables.spelling import Spelling
from gnnrun.tables.splits import TRAIN
from gnnrun.tables.table import Table

USUAL_NAME = re.compile(rf"\b({'|'.join(TAKEN_UNNAMED)})\b", re.IGNORECASE)
OTHER_ROLES = (
    "source",
    "target",
    "weight",
    "edge_type",
    "edge_label",
    "head",
    "relation",
    "tail",
    "user",
    "item",
    "rating",
)
Options = Mapping[str, Any]
"""Those of the data set."""


def time_of_edges(options: Options) -> str | None:
    """The column with a usual name in `edges` or `path`, unless the options give it another role."""
    source = options.get("edges") or options.get("path")
    if not isinstance(source, str):
        return None
    path = files_by_part(Path(source))[TRAIN] if Path(source).is_dir() else Path(source)
    if not _mentions_a_time(files_of(path)[0], options.get("encoding")):
        return None
    spelling = spelling_of(options)
    if "edges" in options:
        table = open_edges(EdgeSpec(edges=path, layout=options.get("layout", "auto"), spelling=spelling)).edges
    else:
        table = read_table(path, spelling, TAKEN_UNNAMED)
    column = usual_time_column(table)
    if column is None or column in table.find_each(options.get(role) for role in OTHER_ROLES):
        return None
    is_a_feature = column in table.find_each(options.get("edge_features") or ())
    if is_a_feature and not times_in(table, column, options.get("dates", "auto")).dated:  # Such as a travel time.
        return None
    return column


def time_of_nodes(options: Options) -> str | None:
    """The column of `nodes` that is called as the edges' time is, or has a usual name."""
    if not isinstance(options.get("nodes"), str):
        return None
    table: Table = open_node_table(
        NodeSpec(nodes=options["nodes"], id=options.get("id"), spelling=spelling_of(options))
    )
    named = str(options["time"])
    return (None if named.lstrip("-").isdecimal() else table.find(named)) or usual_time_column(table)


def _mentions_a_time(path: Path, encoding: str | None) -> bool:
    """Most files do not, and are spared a second reading. Only a workbook cannot be told by its start."""
    start = read_start(path, encoding)
    with reading(path, "a table or a graph"), path.open("rb") as file:
        if file.read(len(PARQUET)) == PARQUET:
            start = " ".join(pq.read_schema(path).names)
    return not start or USUAL_NAME.search(start) is not None


def spelling_of(options: Options) -> Spelling:
    named: dict[str, Any] = {
        name: options.get(name) for name in ("header", "encoding", "decimal", "day_first", "missing")
    }
    return Spelling(**named)
