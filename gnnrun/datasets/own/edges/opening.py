"""From a file of any format, or a DataFrame, to a table with a row for each edge."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from gnnrun.datasets.own.edges.ends import SOURCES, TARGETS, named_ends
from gnnrun.datasets.own.edges.spec import EdgeSpec
from gnnrun.datasets.own.edges.tidying import without_line_of_sizes
from gnnrun.datasets.own.graph_files import adjacency_lists, matrices
from gnnrun.datasets.own.graph_files.edge_file import EdgeFile, require_one_file
from gnnrun.datasets.own.graph_files.networkx_formats import find_graph_format, read_graph_file
from gnnrun.datasets.own.graph_files.tool_exports import as_the_tool_means, with_export_names
from gnnrun.datasets.own.nodes.index import NodeIndex
from gnnrun.errors import InputError, counted
from gnnrun.tables.files import files_of, read_table
from gnnrun.tables.formats.content import read_start
from gnnrun.tables.layout import RowTest, header_is_data
from gnnrun.tables.table import Table, TableSource

SHEET = "edges"
FRAME_NAME = "the DataFrame of edges"


def open_edges(spec: EdgeSpec, known_ids: pd.Series | None = None) -> EdgeFile:
    """`known_ids` are the nodes' distinct ids, if another table gives them."""
    source = spec.edges
    if isinstance(source, EdgeFile):
        return source
    if spec.layout == "plain":
        return EdgeFile(read_edge_table(source, spec, known_ids))

    if not isinstance(source, pd.DataFrame):
        path, *others = files_of(Path(source))
        file = _read_unless_a_table(path, spec)
        if file is not None:
            require_one_file(path, others)
            return file
    elif spec.layout == "adjacency_list":
        raise InputError("dataset.layout=adjacency_list is for text files, not for a DataFrame. Leave it out.")

    table = with_export_names(read_edge_table(source, spec, known_ids))
    matrix = _read_if_a_matrix(source, table, spec)
    if matrix is not None:
        return matrix
    if known_ids is None and named_ends(table) is None and header_is_data(table, table.columns[:2]):
        table = read_table(source, replace(spec.spelling, header=False), sheet=SHEET, frame_name=FRAME_NAME)
    return as_the_tool_means(without_line_of_sizes(table))


def open_edges_between(nodes: NodeIndex, spec: EdgeSpec) -> EdgeFile:
    """For nodes that have a table of their own. It replaces any list of nodes in the file of edges."""
    if isinstance(spec.edges, EdgeFile):
        return spec.edges
    file = open_edges(spec, nodes.plain_ids.drop_duplicates())
    if file.nodes is None:
        return file
    edges = file.edges
    if file.positional:
        edges = _with_ids_for_row_numbers(edges, file.nodes["id"], nodes)
    unused = file.nodes.unused(["id"], ", since the nodes have a table of their own")
    return replace(file, edges=replace(edges, notes=(*unused, *edges.notes)))


def read_edge_table(
    source: TableSource, spec: EdgeSpec, known_ids: pd.Series | None, frame_name: str = FRAME_NAME
) -> Table:
    """The table as it is written. A first row that names a known node is data, and not a header."""
    named = [spec.source, spec.target, spec.weight, spec.edge_type, spec.edge_label, spec.graph_id, spec.time]
    is_data = None if known_ids is None else _names_one_of(known_ids)
    expected = [*named, *SOURCES, *TARGETS]
    return read_table(source, spec.spelling, expected, is_data, SHEET, may_be_empty=True, frame_name=frame_name)


def _names_one_of(known_ids: pd.Series) -> RowTest:
    ids = pd.Index(known_ids)
    return lambda row: any(cell in ids for cell in row)


def _guesses_layout(spec: EdgeSpec) -> bool:
    """A user who names a column has said that the file is a table of edges."""
    named = [spec.source, spec.target, spec.weight, spec.edge_type, spec.edge_label, spec.graph_id, *spec.edge_features]
    return spec.layout == "auto" and all(name is None for name in (*named, spec.time))


def _read_unless_a_table(path: Path, spec: EdgeSpec) -> EdgeFile | None:
    start = read_start(path, spec.spelling.encoding)
    graph_format = find_graph_format(start)
    if graph_format is not None:
        return read_graph_file(path, graph_format, spec.spelling)
    if matrices.is_matrix_market(start):
        return matrices.read_matrix_market(path, spec.spelling, spec.directed)
    looks_like_lists = _guesses_layout(spec) and adjacency_lists.looks_like_adjacency_lists(start, path)
    if spec.layout == "adjacency_list" or looks_like_lists:
        return adjacency_lists.read_adjacency_lists(path, spec.spelling)
    return None


def _read_if_a_matrix(source: TableSource, table: Table, spec: EdgeSpec) -> EdgeFile | None:
    is_declared = spec.layout == "matrix"
    is_possible = _guesses_layout(spec) and matrices.could_be_a_matrix(table, header_rows=1) and not named_ends(table)
    if not is_declared and not is_possible:
        return None
    # The names in a matrix's header are nodes, so `table` may have taken it for a row of data.
    grid = read_table(source, spec.spelling, sheet=SHEET, may_be_empty=True, frame_name=FRAME_NAME)
    return matrices.read_matrix_table(grid, spec.directed, is_declared)


def _with_ids_for_row_numbers(edges: Table, row_numbers: pd.Series, nodes: NodeIndex) -> Table:
    """A matrix's rows are the nodes whose ids count from 0 or from 1, or else the rows of the table of nodes."""
    if len(row_numbers) != len(nodes):
        raise InputError(
            f"{edges.name} is a matrix of {counted(len(row_numbers), 'row')}, and {nodes.table.name} has "
            f"{counted(len(nodes), 'node')}. Give each node one row in both."
        )
    ids = nodes.plain_ids.iloc[np.argsort(nodes.file_rows)].to_numpy()
    for first in (0, 1):
        counting = np.arange(first, first + len(ids)).astype(str)
        if set(counting) == set(ids):
            ids = counting
    id_of_row = dict(zip(row_numbers, ids, strict=True))
    for end in ("source", "target"):
        edges = edges.with_column(end, edges[end].map(id_of_row).astype("str"))
    return edges
