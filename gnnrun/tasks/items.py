"""Finding the item that a user names, and counting items for them."""

import contextlib

import numpy as np

from gnnrun.data.graph import Graph
from gnnrun.data.records import PARTS, Parts
from gnnrun.errors import InputError, counted, suggest

MOST_SUGGESTED_FROM = 5000


def find_item(ids: np.ndarray, item: str) -> int:
    """`item` may have the apostrophe that a CSV file puts before an id such as +1-555."""
    for spelling in (item, item.removeprefix("'")):
        found = np.flatnonzero(ids == spelling)
        if len(found):
            return int(found[0])
    raise InputError(f"There is no item {item!r}. {suggest(item, ids[:MOST_SUGGESTED_FROM].tolist())}")


def find_pair(ids: np.ndarray, item: str) -> list[int]:
    """`SOURCE,TARGET`, where ids may hold commas themselves."""
    commas = [place for place, letter in enumerate(item) if letter == ","]
    for comma in commas:
        source = item[:comma]
        target = item[comma + 1 :]
        if np.isin(ids, [source, source.removeprefix("'")]).any():
            with contextlib.suppress(InputError):
                return [find_item(ids, source), find_item(ids, target)]
    raise InputError(f"--item {item!r} must be SOURCE,TARGET: the ids of two nodes.")


def split_sizes(parts: Parts) -> str:
    return ", ".join(f"{len(parts[part]):,} {part}" for part in PARTS)


def graph_sizes(graph: Graph) -> str:
    sizes = [
        counted(graph.num_nodes, "node"),
        counted(graph.num_edges, "directed edge"),
        counted(graph.x.shape[1], "feature"),
    ]
    return ", ".join(sizes)
