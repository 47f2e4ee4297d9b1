"""Bringing a table of edges to one edge a row, with one plain id for each end."""

from dataclasses import replace

import pandas as pd

from gnnrun.data.sides import FEWEST_EDGES
from gnnrun.datasets.own.edges.ends import Ends
from gnnrun.datasets.own.graph_files.adjacency_lists import split_ids
from gnnrun.tables import cells
from gnnrun.tables.storage import Cells
from gnnrun.tables.table import Table


def without_line_of_sizes(table: Table) -> Table:
    """A list of edges may start with the numbers of nodes and edges, which would pass for an edge."""
    if table.has_header or len(table.columns) != 2 or len(table) < FEWEST_EDGES:
        return table
    num_nodes, num_edges = table.take(slice(1)).cells.to_frame().iloc[0]
    rest = table.take(slice(1, None))
    if num_edges != str(len(rest)) or not num_nodes.isdecimal():
        return table
    ids = pd.concat([rest[column] for column in rest.columns])
    if ids.nunique() > int(num_nodes):
        return table
    return rest.with_note(f"Skipped the line of sizes at the top of {table.name}.")


def with_plain_ends(table: Table, ends: Ends, known_ids: pd.Series | None) -> Table:
    """`known_ids` are the nodes' ids, if another table gives them."""
    if _lists_neighbours(table, ends, known_ids):
        table = _with_a_row_for_each_neighbour(table, ends.target)
    table = _with_whole_ids(table, ends.source, table[ends.target] if known_ids is None else known_ids)
    return _with_whole_ids(table, ends.target, table[ends.source] if known_ids is None else known_ids)


def _lists_neighbours(table: Table, ends: Ends, known_ids: pd.Series | None) -> bool:
    """Whether many of the targets are several ids, as in `3 7 9` or `['a', 'b']`."""
    sample = table.sample(ends.target, slice(300))
    too_few = 0.3 * len(sample)
    lists = sample[sample.str.contains(r"[\s,;|\[]")]
    if len(lists) <= too_few:
        return False
    ids = table[ends.source] if known_ids is None else known_ids
    lists = lists[~cells.is_among(lists, ids)]  # An id may have a space in it.
    listed = lists.map(split_ids).explode().dropna().astype("str")
    return len(lists) > too_few and len(listed) > 0 and cells.is_among(listed, ids).mean() >= 0.5


def _with_a_row_for_each_neighbour(table: Table, target: str) -> Table:
    with_lists = table.cells.to_frame()
    with_lists[target] = table[target].map(split_ids)
    exploded = with_lists.explode(target).dropna(subset=[target]).astype({target: "str"})
    # No tool exports such lists, so the conventions of exports do not apply.
    plain = replace(table, cells=Cells.of(exploded), aliases={}, comments="")
    return plain.with_note(f"Read each cell of {target} as a list of neighbours.")


def _with_whole_ids(table: Table, column: str, other_ids: pd.Series) -> Table:
    """pandas writes 44 as 44.0 in a column that once held a blank. That is node 44, unless other ids end so too."""
    ids = table[column]
    # The first id spares most tables a pass over all the others.
    if ids.empty or not ids.iloc[0].endswith(".0") or not ids.str.fullmatch(r"-?\d+\.0").all():
        return table
    if other_ids.head(5000).str.endswith(".0").any():
        return table
    return table.with_column(column, ids.str.removesuffix(".0"))
