"""Adjacency lists: a line for each node, with the node and then its neighbours."""

import re
from pathlib import Path

import pandas as pd

from gnnrun.datasets.own.edges.file import EdgeFile, text_table
from gnnrun.errors import InputError
from gnnrun.tables.cells import is_among
from gnnrun.tables.formats.content import read_text, reading
from gnnrun.tables.layout import spelling_pattern
from gnnrun.tables.table import Table, TableOptions

SUFFIXES = (".adjlist", ".adj")
BETWEEN_IDS = r"\s*(?:[,;|\t\[\]{}]|:(?=\s|$)|->)\s*"


def looks_like_lists(start: str, path: Path) -> bool:
    """From a file's first lines. Lines of one length could be a table just as well, and are then refused."""
    if set(SUFFIXES).intersection(suffix.lower() for suffix in path.suffixes):
        return True
    rows = _rows(start.rpartition("\n")[0] or start)[:300]
    nodes = {row[0] for row in rows}
    further = [cell for row in rows for cell in row[2:]]
    if len(nodes) < max(len(rows), 4) or len(further) < 3 or any(len(set(row[1:])) < len(row) - 1 for row in rows):
        return False
    known = nodes.union(row[1] for row in rows if len(row) > 1)
    lengths = {len(row) for row in rows}
    mostly_known = sum(cell in known for cell in further) >= 0.9 * len(further)
    spelled_alike = {spelling_pattern(cell) for cell in further} <= {spelling_pattern(node) for node in nodes}
    if len(lengths) > 1:
        return (mostly_known and max(lengths) > 3) or (spelled_alike and len(lengths) > 2)
    if mostly_known and min(lengths) > 3:
        raise InputError(
            f"{path.name} could list each node's neighbours, or have a row for each edge. Add "
            "dataset.layout=adjacency_list, or name the ends with dataset.source and dataset.target."
        )
    return False


def read_lists(path: Path, options: TableOptions) -> EdgeFile:
    with reading(path, "text"):
        text = read_text(path, options.encoding)[0]
    if re.search(r"^\S+ \{.*\}\s*$", text[:10_000], re.MULTILINE):
        raise InputError(f"{path.name} is a multi-line adjacency list. Save it as GraphML, or as a table of edges.")
    rows = _rows(text)
    if not rows:
        raise InputError(f"{path.name} is empty.")
    ends = {"source": [row[0] for row in rows for _ in row[1:]], "target": [cell for row in rows for cell in row[1:]]}
    nodes = list(dict.fromkeys(cell for row in rows for cell in row))
    return EdgeFile(
        edges=text_table(ends, path, options, "edge", f"Read {path.name} as a list of each node's neighbours."),
        nodes=text_table({"id": nodes}, path, options, "node"),
    )


def with_a_row_for_each_neighbour(table: Table, source: str, target: str, known: pd.Series | None) -> Table:
    """Where the cells of `target` list several ids, as in `3 7 9` or `['a', 'b']`."""
    nodes = table[source] if known is None else known
    sample = table[target].head(300)
    lists = sample[sample.str.contains(r"[\s,;|\[]")]
    if len(lists) <= 0.3 * len(sample):
        return table
    lists = lists[~is_among(lists, nodes)]  # An id may have a space in it.
    listed = lists.map(_ids).explode().dropna().astype("str")
    if len(lists) <= 0.3 * len(sample) or not len(listed) or is_among(listed, nodes).mean() < 0.5:
        return table
    cells = table.cells.assign(**{target: table[target].map(_ids)}).explode(target).dropna().astype("str")
    notes = (*table.notes, f"Read each cell of {target} as a list of neighbours.")
    return Table(cells, table.name, table.spelling, table.has_header, notes, table.unit)


def _rows(text: str) -> list[list[str]]:
    """Without comments, and without a header: a first line that is spelled unlike any id."""
    lines = [line for line in text.splitlines() if not line.lstrip().startswith(("#", "%"))]
    rows = [row for row in map(_ids, lines) if row]
    below = {cell for row in rows[1:] for cell in row}
    patterns = {spelling_pattern(cell) for cell in below}
    if len(rows) > 1 and len(rows[0]) > 1 and not patterns.intersection(map(spelling_pattern, rows[0])):
        return rows[1:]
    return rows


def _ids(line: str) -> list[str]:
    """Spaces part ids only in numbers, or where nothing else does."""
    cells = [cell.strip("'\" ") for cell in re.split(BETWEEN_IDS, line.strip())]
    cells = [cell for cell in cells if cell]
    if (len(cells) <= 2 and not re.search(r"[,;|\t]", line)) or not re.search(r"[^\W\d]", line):
        return " ".join(cells).split()
    return cells
