"""GraphML, GEXF, GML and Pajek, read through networkx."""

import io
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from gnnrun.datasets.own.edges.file import EdgeFile, text_table
from gnnrun.errors import InputError
from gnnrun.system.memory import require_memory
from gnnrun.tables.formats.content import read_bytes, read_text, reading
from gnnrun.tables.table import TableOptions

SIGNS = {
    "GraphML": r"<graphml[\s>]",
    "GEXF": r"<gexf[\s>]",
    "GML": r"^\s*graph\s*\[",
    "Pajek": r"^\s*\*vertices\s+\d+",
}
MEMORY_PER_BYTE = 40
PAJEK_EDGES = ("*edges", "*arcs")
DRAWING = {"Pajek": ("id", "x", "y", "shape"), "GEXF": ("viz", "spells"), "GML": ("graphics", "LabelGraphics")}
"""Attributes that say how to draw a node, and nothing about it."""


def graph_format(start: str) -> str | None:
    """The format that a file's first lines show."""
    flags = re.IGNORECASE | re.MULTILINE
    return next((name for name, sign in SIGNS.items() if re.search(sign, start, flags)), None)


def read_graph_file(path: Path, name: str, options: TableOptions) -> EdgeFile:
    with reading(path, f"valid {name}"):
        graph = _parse(path, name, options)
    if not len(graph):
        raise InputError(f"{path.name} has no nodes.")
    ids = {node: str(node) for node in graph}
    nodes = _attributes((data for _, data in graph.nodes(data=True)), len(graph), graph.graph.get("node_default", {}))
    for drawing in DRAWING.get(name, ()):
        nodes.pop(drawing, None)
    labels = [str(label) for label in nodes.get("label", [])]
    if name == "GML" and len(set(labels) - {"None"}) == len(graph):  # Its ids are only counters.
        ids = dict(zip(graph, labels, strict=True))
    if labels == list(ids.values()):
        del nodes["label"]

    listed = list(graph.edges(data=True))
    edges = _attributes((data for *_, data in listed), len(listed), graph.graph.get("edge_default", {}))
    for counter in ("id", "networkx_key"):
        edges.pop(counter, None)
    if "weight" in edges:
        edges["weight"] = [1 if weight is None else weight for weight in edges["weight"]]
    ends = {"source": [ids[edge[0]] for edge in listed], "target": [ids[edge[1]] for edge in listed]}
    return EdgeFile(
        edges=text_table(ends | _renamed(edges, ends), path, options, "edge", f"Read {path.name} as {name}."),
        nodes=text_table({"id": list(ids.values())} | _renamed(nodes, ["id"]), path, options, "node"),
        directed=graph.is_directed(),
    )


def _parse(path: Path, name: str, options: TableOptions) -> Any:
    import networkx as nx  # Slow to import, and most data needs none of it.

    if name in ("GraphML", "GEXF"):
        content = read_bytes(path)
        require_memory(MEMORY_PER_BYTE * len(content), f"Reading {path.name}", "Save it as tables of nodes and edges.")
        return (nx.read_graphml if name == "GraphML" else nx.read_gexf)(io.BytesIO(content))
    text = read_text(path, options.encoding)[0]
    require_memory(MEMORY_PER_BYTE * len(text), f"Reading {path.name}", "Save it as tables of nodes and edges.")
    if name == "GML":  # networkx refuses a repeated edge unless it is told to expect them.
        declared = re.sub(r"^\s*multigraph\s+\d\s*$", "", text, flags=re.MULTILINE)
        return nx.parse_gml(re.sub(r"\bgraph\s*\[", "graph [ multigraph 1 ", declared, count=1), label=None)
    return nx.parse_pajek(_as_networkx_reads_pajek(text, path))


def _as_networkx_reads_pajek(text: str, path: Path) -> list[str]:
    """networkx needs every vertex listed, and would take a section that it does not know for edges."""
    lines = [line.strip() for line in text.splitlines() if line.strip() and not line.lstrip().startswith("%")]
    sections = {index: line.split()[0].lower() for index, line in enumerate(lines) if line.startswith("*")}
    if [name for name in sections.values() if name != "*network"] not in (["*vertices", kind] for kind in PAJEK_EDGES):
        # Pajek itself writes the headings of both kinds of edge, and leaves one empty.
        empty = [index for index, name in sections.items() if name in PAJEK_EDGES and _is_empty(index, sections, lines)]
        if not empty:
            raise InputError(
                f"{path.name} must have *Vertices, then one section of *Edges or *Arcs. Save it as GraphML, or as a "
                "table of edges."
            )
        del lines[empty[0]]
        return _as_networkx_reads_pajek("\n".join(lines), path)
    start, end = list(sections)[-2:]
    count = int(lines[start].split()[1])
    require_memory(1000 * count, f"Reading the {count:,} vertices of {path.name}", "Check the line *Vertices.")
    listed = {line.split()[0]: line for line in lines[start + 1 : end]}
    vertices = [listed.get(str(number), str(number)) for number in range(1, count + 1)]
    named = [line if " " in line or "\t" in line else f"{line} {line}" for line in vertices]
    return [f"*vertices {count}", *named, *lines[end:]]


def _is_empty(heading: int, sections: dict[int, str], lines: list[str]) -> bool:
    return heading + 1 in sections or heading + 1 == len(lines)


def _attributes(items: Iterable[dict[str, Any]], count: int, defaults: dict[str, Any]) -> dict[str, list[Any]]:
    """A column for each attribute, None where an item lacks it."""
    columns: dict[str, list[Any]] = {name: [value] * count for name, value in defaults.items()}
    for row, data in enumerate(items):
        for name, value in data.items():
            if name not in columns:
                columns[name] = [None] * count
            columns[name][row] = value
    return columns


def _renamed(columns: dict[str, list[Any]], taken: Iterable[str]) -> dict[str, list[Any]]:
    """As text, under names other than the `taken` ones."""
    return {
        f"{name} attribute" if name in taken else str(name): [None if value is None else str(value) for value in values]
        for name, values in columns.items()
    }
