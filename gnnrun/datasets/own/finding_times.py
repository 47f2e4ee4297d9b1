"""Whether a user's files have times that nobody has named. The command line asks before it settles on a task."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.parquet as pq

from gnnrun.datasets.own.edges.ends import named_ends
from gnnrun.datasets.own.edges.opening import open_edges
from gnnrun.datasets.own.edges.spec import EdgeSpec
from gnnrun.datasets.own.nodes.opening import open_node_table
from gnnrun.datasets.own.nodes.spec import NodeSpec
from gnnrun.datasets.own.rating_columns import named_user_and_item
from gnnrun.datasets.own.triples import files_by_part
from gnnrun.tables.cells.dates import DATE
from gnnrun.tables.event_times import NAMES_OF_SERIALS, TAKEN_UNNAMED, likely_time_columns, times_in, usual_time_column
from gnnrun.tables.files import files_of, read_table
from gnnrun.tables.formats.content import PARQUET, read_start, reading
from gnnrun.tables.spelling import Spelling
from gnnrun.tables.splits import TRAIN
from gnnrun.tables.table import Table, words

SIGN_OF_TIMES = re.compile(rf"date|time|created|\b(ts|when)\b|[_ ](at|on)\b|{DATE}|\d{{8}}|\d:\d\d", re.IGNORECASE)
"""A name that times may have, a date, a Unix time or a time of day."""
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
    "split",
)
Options = Mapping[str, Any]
"""Those of the data set."""


class TimeColumns(NamedTuple):
    """The columns that may say when an edge came to be. If there are several, the user must choose."""

    names: tuple[str, ...] = ()
    describes: str | None = None
    """An end of the edges for which each of them has only one value. It may then be a fact about that end."""


def times_of_edges(options: Options, under_any_name: bool) -> TimeColumns:
    """Among the columns of `edges` or `path`. One with a usual name is taken whatever else there is."""
    source = options.get("edges") or options.get("path")
    if not isinstance(source, str):
        return TimeColumns()
    path = files_by_part(Path(source))[TRAIN] if Path(source).is_dir() else Path(source)
    if not _mentions_a_time(files_of(path)[0], options.get("encoding")):
        return TimeColumns()
    spelling = spelling_of(options)
    if "edges" in options:
        table = open_edges(EdgeSpec(edges=path, layout=options.get("layout", "auto"), spelling=spelling)).edges
    else:
        table = read_table(path, spelling, TAKEN_UNNAMED)
    taken = table.find_each(options.get(role) for role in OTHER_ROLES)
    features = table.find_each(options.get("edge_features") or ())
    column = usual_time_column(table)
    if column is not None and column not in taken:
        is_a_duration = column in features and not times_in(table, column, options.get("dates", "auto")).dated
        if not is_a_duration:
            return TimeColumns((column,))
    num_ends = 3 if "relation" in options else 2
    if not under_any_name or len(table.columns) <= num_ends:
        return TimeColumns()
    ends = _named_ends(table, options)
    likely = likely_time_columns(table, [*taken, *features, *table.find_each(options.get("outcomes") or ()), *ends])
    ends = ends or [column for column in table.columns if column not in likely][:num_ends]
    described = {column: _end_described_by(table, column, ends) for column in likely}
    of_rows = tuple(column for column in likely if described[column] is None)
    return TimeColumns(of_rows) if of_rows or not likely else TimeColumns(tuple(likely), described[likely[0]])


def _named_ends(table: Table, options: Options) -> list[str]:
    if "rating" in options:
        return named_user_and_item(table, options.get("user"), options.get("item"))
    by_option = table.find_each(options.get(role) for role in ("source", "target", "head", "tail"))
    return by_option or list(named_ends(table) or ())


def _end_described_by(table: Table, column: str, ends: list[str]) -> str | None:
    for end in ends:
        values = table[column].groupby(table[end]).nunique()
        if 2 * len(values) <= len(table) and values.max() == 1:
            return end
    return None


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
            return any(map(_may_be_a_time, pq.read_schema(path)))
    return not start or SIGN_OF_TIMES.search(start) is not None


def _may_be_a_time(field: pa.Field) -> bool:
    is_a_number = pa.types.is_integer(field.type) or pa.types.is_floating(field.type)
    return not is_a_number or not NAMES_OF_SERIALS.isdisjoint(words(field.name))


def spelling_of(options: Options) -> Spelling:
    named: dict[str, Any] = {
        name: options.get(name) for name in ("header", "encoding", "decimal", "day_first", "missing")
    }
    return Spelling(**named)
