"""From a file or a DataFrame to a table of nodes."""

from pathlib import Path

import pandas as pd

from gnnrun.datasets.own.graph_files.edge_file import EdgeFile, require_one_file
from gnnrun.datasets.own.graph_files.networkx_formats import find_graph_format, read_graph_file
from gnnrun.datasets.own.graph_files.tool_exports import as_the_tool_means, holds_nodes_and_edges, with_export_names
from gnnrun.datasets.own.nodes.spec import NodeSpec
from gnnrun.errors import InputError
from gnnrun.tables.files import files_of, read_table
from gnnrun.tables.formats.content import read_start
from gnnrun.tables.labels import USUAL_LABELS
from gnnrun.tables.table import Table, TableSource


def open_nodes(spec: NodeSpec) -> Table | EdgeFile:
    """The table of nodes, or an `EdgeFile` if the file holds a whole graph."""
    if isinstance(spec.nodes, Table):
        return spec.nodes
    if spec.layout == "plain":
        return _read_table(spec.nodes, spec)

    if not isinstance(spec.nodes, pd.DataFrame):
        path, *others = files_of(Path(spec.nodes))
        graph_format = find_graph_format(read_start(path, spec.spelling.encoding))
        if graph_format is not None:
            require_one_file(path, others)
            return read_graph_file(path, graph_format, spec.spelling)
    table = with_export_names(_read_table(spec.nodes, spec))
    return as_the_tool_means(table) if holds_nodes_and_edges(table) else table


def open_node_table(spec: NodeSpec) -> Table:
    """The table of nodes, without any edges that its file may hold."""
    opened = open_nodes(spec)
    if isinstance(opened, Table):
        return opened
    if opened.nodes is None:
        raise InputError(f"{opened.edges.name} has no nodes.")
    return opened.nodes


def _read_table(source: TableSource, spec: NodeSpec) -> Table:
    labels = spec.labels.names if spec.labels.names else USUAL_LABELS
    expected = [spec.id, spec.split, spec.graph_id, spec.node_type, *labels, *(spec.features or ()), "id"]
    return read_table(source, spec.spelling, expected, sheet="nodes", frame_name="the DataFrame of nodes")
