"""Choosing the best-scored nodes of each graph, in a way that does not depend on how they are numbered."""

from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.models.numbering import graph_sizes, membership

TIE_TOLERANCE = 1e-5
"""Scores this close, relative to their size, are equal but for the order in which their sums were rounded."""


def top_nodes(score: Tensor, graph: Graph, ratio: float) -> Tensor:
    """The indices, in ascending order, of the `ratio` of each graph's nodes with the highest `score` [num_nodes].

    Nodes that tie with the last one are kept too. PyG's `topk` breaks ties by number, and symmetric nodes always tie,
    so its result depends on how the nodes were numbered.
    """
    score = score.detach()
    batch = membership(graph)
    by_score = score.argsort(descending=True)
    by_graph_then_score = by_score[batch[by_score].argsort(stable=True)]

    sizes = graph_sizes(graph)
    starts = sizes.cumsum(0) - sizes
    num_kept = (sizes * ratio).ceil().long()
    last_kept = by_graph_then_score[starts + num_kept - 1]

    threshold = score[last_kept][batch]
    return (score >= threshold - TIE_TOLERANCE * threshold.abs()).nonzero().squeeze(1)
