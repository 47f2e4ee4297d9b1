"""Several tables and the links between them, as boxes and arrows."""

from pathlib import Path

import networkx as nx
from matplotlib.axes import Axes
from matplotlib.text import Text

from gnnrun.data.outline import LinkOutline, Outline, TableOutline
from gnnrun.reports.plots.figures import colour, figure

COLUMN_WIDTH = 3.6
LINE_HEIGHT = 0.16
GAP = 0.5
"""In inches."""
LONGEST_LINE = 38


def draw_schema(path: Path, outline: Outline) -> None:
    """Arrows run from the table that has a column to the one whose rows it names. Tables with times are tinted."""
    columns = _columns(outline)
    texts = {table.name: _lines(table, outline.links) for table in outline.tables}
    with_times = [table.name for table in outline.tables if table.time]
    row_height = GAP + LINE_HEIGHT * max(map(len, texts.values()))
    size = (1 + COLUMN_WIDTH * len(columns), 1 + row_height * max(map(len, columns)))
    with figure(path, "Tables and their links", panel_size=size) as (axes,):
        axes.set(xlim=(-0.4, len(columns) - 0.6), ylim=(1, 0))
        axes.set_axis_off()
        boxes = {}
        for x, names in enumerate(columns):
            for row, name in enumerate(names):
                frame = {"boxstyle": "round,pad=0.5", "facecolor": colour(10) if name in with_times else "white"}
                text = "\n".join(texts[name])
                boxes[name] = axes.text(x, (row + 0.5) / len(names), text, ha="center", va="center", bbox=frame)
        for link in outline.links:
            if link.table != link.target:
                _draw_arrow(axes, boxes[link.table], boxes[link.target], "firebrick" if link.num_lost else "dimgrey")


def _lines(table: TableOutline, links: list[LinkOutline]) -> list[str]:
    lines = [f"{table.name}: {table.num_rows:,} rows"]
    if table.time:
        lines.append(f"time: {table.time}")
    for link in links:
        if link.table == table.name:
            lines.append(f"{link.column} → {link.target}")
            if link.num_lost:
                lines.append(f"({link.num_lost:,} lead nowhere)")
    return [line if len(line) <= LONGEST_LINE else line[: LONGEST_LINE - 1] + "…" for line in lines]


def _draw_arrow(axes: Axes, source: Text, target: Text, shade: str) -> None:
    arrow = {"arrowstyle": "->", "color": shade, "patchA": source.get_bbox_patch(), "patchB": target.get_bbox_patch()}
    axes.annotate("", target.get_position(), source.get_position(), arrowprops=arrow, zorder=4)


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
