"""Adjacency lists: a line for each node, with the node and then its neighbours."""

import itertools
import re
from pathlib import Path

from gnnrun.datasets.own.graph_files.edge_file import EdgeFile, text_table
from gnnrun.errors import InputError
from gnnrun.tables.formats.content import read_text, reading
from gnnrun.tables.layout import spelling_pattern
from gnnrun.tables.spelling import Spelling

SUFFIXES = frozenset({".adjlist", ".adj"})
BETWEEN_IDS = re.compile(r"\s*(?:[,;|\t\[\]{}]|:(?=\s|$)|->)\s*")
MULTI_LINE_ENTRY = re.compile(r"^\S+ \{.*\}\s*$", re.MULTILINE)
SAMPLED_LINES = 300


def looks_like_adjacency_lists(start: str, path: Path) -> bool:
    """Judges by the file's name and its `start`. Lines of one length could be a table as well, and are refused."""
    if SUFFIXES.intersection(suffix.lower() for suffix in path.suffixes):
        return True
    whole_lines = start.rsplit("\n", maxsplit=1)[0]  # The last line may be cut off.
    rows = _split_lines(whole_lines, most_rows=SAMPLED_LINES + 1)[:SAMPLED_LINES]  # One may be a header.
    nodes = {row[0] for row in rows}
    # A table of edges has ids in its first two cells too, so only the cells after those are evidence.
    further_cells = [cell for row in rows for cell in row[2:]]
    repeats_a_node = len(nodes) < len(rows)
    repeats_a_neighbour = any(len(set(row[1:])) < len(row) - 1 for row in rows)
    if len(nodes) < 4 or len(further_cells) < 3 or repeats_a_node or repeats_a_neighbour:
        return False

    ids = nodes.union(row[1] for row in rows if len(row) > 1)
    lengths = {len(row) for row in rows}
    are_mostly_ids = sum(cell in ids for cell in further_cells) >= 0.9 * len(further_cells)
    if are_mostly_ids and max(lengths) > 3:
        if len(lengths) == 1:
            raise InputError(
                f"{path.name} could list each node's neighbours, or have a row for each edge. Add "
                "dataset.layout=adjacency_list, or name the ends with dataset.source and dataset.target."
            )
        return True
    are_spelled_like_ids = set(map(spelling_pattern, further_cells)) <= set(map(spelling_pattern, nodes))
    return are_spelled_like_ids and len(lengths) > 2


def read_adjacency_lists(path: Path, spelling: Spelling) -> EdgeFile:
    with reading(path, "text"):
        text = read_text(path, spelling.encoding).text
    if MULTI_LINE_ENTRY.search(text[:10_000]):
        raise InputError(f"{path.name} is a multi-line adjacency list. Save it as GraphML, or as a table of edges.")
    rows = _split_lines(text)
    if not rows:
        raise InputError(f"{path.name} is empty.")

    sources, targets = [], []
    for node, *neighbours in rows:
        sources += [node] * len(neighbours)
        targets += neighbours
    edges = text_table({"source": sources, "target": targets}, path.name, spelling, unit="edge")
    ids = list(dict.fromkeys(cell for row in rows for cell in row))
    return EdgeFile(
        edges=edges.with_note(f"Read {path.name} as a list of each node's neighbours."),
        nodes=text_table({"id": ids}, path.name, spelling, unit="node"),
    )


def split_ids(line: str) -> list[str]:
    """The ids in `3 7 9`, `a: b, c` or `['a', 'b']`. Spaces part ids only among numbers, or where nothing else does."""
    stripped = (cell.strip("'\" ") for cell in BETWEEN_IDS.split(line.strip()))
    cells = [cell for cell in stripped if cell]
    has_separators = len(cells) > 2 or re.search(r"[,;|\t]", line)
    has_letters = re.search(r"[^\W\d]", line)
    if has_separators and has_letters:
        return cells
    return " ".join(cells).split()


def _split_lines(text: str, most_rows: int | None = None) -> list[list[str]]:
    """The ids of each line, without comments and without a header."""
    lines = (line for line in text.splitlines() if not line.lstrip().startswith(("#", "%")))
    filled_rows = (row for row in map(split_ids, lines) if row)
    rows = list(itertools.islice(filled_rows, most_rows))
    return rows[1:] if _starts_with_header(rows) else rows


def _starts_with_header(rows: list[list[str]]) -> bool:
    """A header is spelled unlike any id."""
    if len(rows) < 2 or len(rows[0]) < 2:
        return False
    ids = {cell for row in rows[1:] for cell in row}
    patterns = set(map(spelling_pattern, ids))
    return patterns.isdisjoint(map(spelling_pattern, rows[0]))
