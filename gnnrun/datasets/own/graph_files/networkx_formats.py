"""GraphML, GEXF, GML and Pajek, read through networkx."""

import io
import re
from collections.abc import Collection
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gnnrun.datasets.own.graph_files.edge_file import EdgeFile, text_table
from gnnrun.errors import InputError
from gnnrun.system.memory import require_memory
from gnnrun.tables.formats.content import read_bytes, read_text, reading
from gnnrun.tables.spelling import Spelling

if TYPE_CHECKING:
    import networkx as nx

Columns = dict[str, list[Any]]

SIGNS = {
    "GraphML": r"<graphml[\s>]",
    "GEXF": r"<gexf[\s>]",
    "GML": r"^\s*graph\s*\[",
    "Pajek": r"^\s*\*vertices\s+\d+",
}
DRAWING_ATTRIBUTES = {
    "GraphML": (),
    "GEXF": ("viz", "spells"),
    "GML": ("graphics", "LabelGraphics"),
    "Pajek": ("id", "x", "y", "shape"),
}
"""Attributes that say how to draw a node, and nothing about it."""
EDGE_COUNTERS = ("id", "networkx_key")
PAJEK_EDGE_SECTIONS = ("*edges", "*arcs")
MEMORY_PER_BYTE = 40
MEMORY_PER_VERTEX = 1000


def find_graph_format(start: str) -> str | None:
    """The format that a file's first lines show."""
    for graph_format, sign in SIGNS.items():
        if re.search(sign, start, re.IGNORECASE | re.MULTILINE):
            return graph_format
    return None


def read_graph_file(path: Path, graph_format: str, spelling: Spelling) -> EdgeFile:
    with reading(path, f"valid {graph_format}"):
        graph = _parse(path, graph_format, spelling.encoding)
    if not len(graph):
        raise InputError(f"{path.name} has no nodes.")
    nodes = _node_columns(graph, graph_format)
    edges = _edge_columns(graph, ids=dict(zip(graph, nodes["id"], strict=True)))
    return EdgeFile(
        edges=text_table(edges, path.name, spelling, unit="edge").with_note(f"Read {path.name} as {graph_format}."),
        nodes=text_table(nodes, path.name, spelling, unit="node"),
        directed=graph.is_directed(),
    )


def _node_columns(graph: "nx.Graph", graph_format: str) -> Columns:
    attributes = _attribute_columns([data for _, data in graph.nodes(data=True)], graph.graph.get("node_default", {}))
    for name in DRAWING_ATTRIBUTES[graph_format]:
        attributes.pop(name, None)

    ids = [str(node) for node in graph]
    labels = [str(label) for label in attributes.get("label", [])]
    has_distinct_labels = len(set(labels) - {"None"}) == len(graph)
    if graph_format == "GML" and has_distinct_labels:  # Its ids are only counters.
        ids = labels
    if labels == ids:
        del attributes["label"]
    return {"id": ids} | _as_text(attributes, taken=["id"])


def _edge_columns(graph: "nx.Graph", ids: dict[object, str]) -> Columns:
    edges = list(graph.edges(data=True))
    attributes = _attribute_columns([data for _, _, data in edges], graph.graph.get("edge_default", {}))
    for name in EDGE_COUNTERS:
        attributes.pop(name, None)
    if "weight" in attributes:
        attributes["weight"] = [1 if weight is None else weight for weight in attributes["weight"]]
    ends = {
        "source": [ids[source] for source, _, _ in edges],
        "target": [ids[target] for _, target, _ in edges],
    }
    return ends | _as_text(attributes, taken=ends)


def _attribute_columns(items: list[dict[str, Any]], defaults: dict[str, Any]) -> Columns:
    """A column for each attribute. Where an item lacks one, it has the default, or else None."""
    columns = {name: [value] * len(items) for name, value in defaults.items()}
    for row, attributes in enumerate(items):
        for name, value in attributes.items():
            if name not in columns:
                columns[name] = [None] * len(items)
            columns[name][row] = value
    return columns


def _as_text(attributes: Columns, taken: Collection[str]) -> Columns:
    """The attributes as text, under names other than the `taken` ones."""
    columns = {}
    for name, values in attributes.items():
        column = f"{name} attribute" if name in taken else str(name)
        columns[column] = [None if value is None else str(value) for value in values]
    return columns


def _parse(path: Path, graph_format: str, encoding: str | None) -> "nx.Graph":
    import networkx as nx  # Slow to import, and most data needs none of it.

    if graph_format in ("GraphML", "GEXF"):
        content = read_bytes(path)  # XML names its own encoding.
        _require_memory(path, len(content))
        read = nx.read_graphml if graph_format == "GraphML" else nx.read_gexf
        return read(io.BytesIO(content))
    text = read_text(path, encoding).text
    _require_memory(path, len(text))
    if graph_format == "GML":
        return nx.parse_gml(_as_multigraph(text), label=None)
    return nx.parse_pajek(_complete_pajek(text, path.name))


def _require_memory(path: Path, num_bytes: int) -> None:
    require_memory(MEMORY_PER_BYTE * num_bytes, f"Reading {path.name}", "Save it as tables of nodes and edges.")


def _as_multigraph(gml: str) -> str:
    """networkx refuses a repeated edge unless the file says to expect them."""
    undeclared = re.sub(r"^\s*multigraph\s+\d\s*$", "", gml, flags=re.MULTILINE)
    return re.sub(r"\bgraph\s*\[", "graph [ multigraph 1 ", undeclared, count=1)


def _complete_pajek(text: str, name: str) -> list[str]:
    """The lines that networkx needs: every vertex with a name, and then one section of edges."""
    vertex_section, edge_section = _pajek_sections(text, name)
    heading, *vertex_lines = vertex_section
    num_vertices = int(heading.split()[1])
    require_memory(
        MEMORY_PER_VERTEX * num_vertices,
        f"Reading the {num_vertices:,} vertices of {name}",
        "Check the line *Vertices.",
    )
    named = {line.split()[0]: line for line in vertex_lines if len(line.split()) > 1}
    vertices = [named.get(str(number), f"{number} {number}") for number in range(1, num_vertices + 1)]
    return [f"*vertices {num_vertices}", *vertices, *edge_section]


def _pajek_sections(text: str, name: str) -> tuple[list[str], list[str]]:
    """The lines of the vertices and of the edges, each with its heading. networkx takes any other section for edges."""
    sections: list[list[str]] = []
    for line in map(str.strip, text.splitlines()):
        if line.startswith("*"):
            sections.append([line])
        elif sections and line and not line.startswith("%"):
            sections[-1].append(line)
    sections = [section for section in sections if _kind_of(section) != "*network"]

    # Pajek itself writes the headings of both kinds of edge, and leaves one empty.
    for section in list(sections):
        is_empty = _kind_of(section) in PAJEK_EDGE_SECTIONS and len(section) == 1
        if is_empty and len(sections) > 2:
            sections.remove(section)

    kinds = [_kind_of(section) for section in sections]
    if len(kinds) != 2 or kinds[0] != "*vertices" or kinds[1] not in PAJEK_EDGE_SECTIONS:
        raise InputError(
            f"{name} must have *Vertices, then one section of *Edges or *Arcs. Save it as GraphML, or as a table of "
            "edges."
        )
    return sections[0], sections[1]


def _kind_of(section: list[str]) -> str:
    return section[0].split()[0].lower()
