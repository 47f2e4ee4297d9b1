"""Several tables and the links between them, as boxes and arrows."""

from pathlib import Path
from typing import Any

import networkx as nx
from matplotlib.axes import Axes
from matplotlib.text import Text

from gnnrun.data.outline import LinkOutline, Outline, TableOutline
from gnnrun.reports.plots.figures import colour, figure

COLUMN_WIDTH = 3.6
ROW_HEIGHT = 1.15
"""In inches."""
LONGEST_TEXT = 28


def draw_schema(path: Path, outline: Outline) -> None:
    """Arrows run from the table that has a column to the one whose rows it names. Tables with times are tinted."""
    columns = _columns(outline)
    size = (1 + COLUMN_WIDTH * len(columns), 1.4 + ROW_HEIGHT * max(map(len, columns)))
    tables = {table.name: table for table in outline.tables}
    with figure(path, "Tables and their links", panel_size=size) as (axes,):
        axes.set(xlim=(-0.4, len(columns) - 0.6), ylim=(1, 0))
        axes.set_axis_off()
        boxes = {}
        for x, names in enumerate(columns):
            for row, name in enumerate(names):
                boxes[name] = _draw_table(axes, tables[name], x, (row + 0.5) / len(names))
        for (source, target), links in _by_tables(outline).items():
            _draw_links(axes, links, boxes[source], boxes[target])


def _draw_table(axes: Axes, table: TableOutline, x: float, y: float) -> Text:
    lines = [table.name, f"{table.num_rows:,} rows"]
    if table.time:
        lines.append(f"time: {table.time}")
    box = {"boxstyle": "round,pad=0.5", "facecolor": colour(10) if table.time else "white"}
    return axes.text(x, y, "\n".join(line[:LONGEST_TEXT] for line in lines), ha="center", va="center", bbox=box)


def _draw_links(axes: Axes, links: list[LinkOutline], source: Text, target: Text) -> None:
    shade = "firebrick" if any(link.num_lost for link in links) else "dimgrey"
    label = "\n".join(map(_label, links))
    style: dict[str, Any] = {"ha": "center", "color": shade, "fontsize": 8}
    start, end = source.get_position(), target.get_position()
    if source is target:
        axes.annotate(f"to itself: {label}", start, (0, -26), textcoords="offset points", va="top", **style)
        return
    between = {"patchA": source.get_bbox_patch(), "patchB": target.get_bbox_patch()}
    axes.annotate("", end, start, arrowprops={"arrowstyle": "->", "color": shade, **between}, zorder=4)
    along = 0.36 / max(1, abs(end[0] - start[0]))
    x, y = (first + along * (last - first) for first, last in zip(start, end, strict=True))
    axes.text(x, y, label, va="center", bbox={"facecolor": "white", "edgecolor": "none", "pad": 1}, zorder=5, **style)


def _columns(outline: Outline) -> list[list[str]]:
    """Each table stands left of those that it names, unless they name each other."""
    graph = nx.DiGraph()
    graph.add_nodes_from(table.name for table in outline.tables)
    graph.add_edges_from((link.table, link.target) for link in outline.links)
    circles = nx.condensation(graph)
    return [
        [name for circle in generation for name in sorted(circles.nodes[circle]["members"])]
        for generation in nx.topological_generations(circles)
    ]


def _by_tables(outline: Outline) -> dict[tuple[str, str], list[LinkOutline]]:
    links: dict[tuple[str, str], list[LinkOutline]] = {}
    for link in outline.links:
        links.setdefault((link.table, link.target), []).append(link)
    return links


def _label(link: LinkOutline) -> str:
    column = link.column[:LONGEST_TEXT]
    return f"{column}\n{link.num_lost:,} lead nowhere" if link.num_lost else column
