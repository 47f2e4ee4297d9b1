"""A graph's edges by their target, on the CPU. Sampling and the evaluation of a large graph share this one copy."""

from typing import NamedTuple

import numpy as np
import torch

from gnnrun.data.arrays import ranges
from gnnrun.data.graph import Graph
from gnnrun.data.large import stretches


class Incoming(NamedTuple):
    """The edges into a node lie together, in the graph's order, from its entry in `starts` to the next node's."""

    starts: np.ndarray
    """[num_nodes + 1]"""
    sources: np.ndarray
    """[num_edges], in 32 bits."""
    edges: np.ndarray | None
    """[num_edges]: each one's column in `edge_index`. A large graph whose edges carry nothing does without."""


def incoming(graph: Graph) -> Incoming:
    return graph.from_edges("incoming", lambda: _sorted_by_target(graph))


def _sorted_by_target(graph: Graph) -> Incoming:
    """A stretch of edges at a time, since sorting all at once takes six times the memory of the result."""
    source, target = graph.edge_index.cpu()
    starts = np.append(0, torch.bincount(target, minlength=graph.num_nodes).cumsum(0).numpy())
    sources = np.empty(graph.num_edges, dtype=np.int32)
    edges = None if graph.is_large and not graph.has_edge_fields else np.empty_like(sources)
    next_place = starts[:-1].copy()
    for stretch in stretches(graph.num_edges):
        order = target[stretch].int().argsort(stable=True)
        counts = torch.bincount(target[stretch], minlength=graph.num_nodes).numpy()
        places = ranges(next_place, counts)
        next_place += counts
        sources[places] = source[stretch].int().index_select(0, order).numpy()
        if edges is not None:
            edges[places] = order.numpy() + stretch.start
    return Incoming(starts, sources, edges)
