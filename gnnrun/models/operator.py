"""The propagation operator S, shared by every layer whose messages are a weighted sum."""

import torch
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.models.sparse import Pattern, SparseMatrix
from gnnrun.options import Normalization


def propagation(graph: Graph, self_loops: bool, normalization: Normalization, summed: bool = True) -> SparseMatrix:
    """S [N, N], with S[i, j] the weight of the message from j to i. Built once for each graph.

    With A the weighted adjacency and D the row sums of |A| (in-degrees), S is A, D⁻¹A or D^-½ A D^-½. `self_loops`
    first gives weight 1 to each loop that is missing. The entries are the graph's edges in order, then the added
    loops.

    In a sampled neighbourhood, weights that will be `summed` grow to stand for the edges that were not drawn.
    """
    return graph.from_edges(
        ("propagation", self_loops, normalization, summed and graph.sampled is not None),
        lambda: _build(graph, self_loops, normalization, summed),
    )


def added_loops(graph: Graph) -> Tensor:
    """The nodes that have no edge to themselves."""
    if graph.sampled is not None:  # A loop that was not drawn is not missing.
        return (graph.sampled.full_degrees[:, 1] > graph.sampled.full_degrees[:, 0]).nonzero().squeeze(1)
    source, target = graph.edge_index
    missing = torch.ones(graph.num_nodes, dtype=torch.bool, device=source.device)
    missing[source[source == target]] = False
    return missing.nonzero().squeeze(1)


def message_scales(graph: Graph, self_loops: bool) -> Tensor | None:
    """One for each entry of the operator, or None if nothing is scaled."""
    if graph.message_scale is None or not self_loops:
        return graph.message_scale
    loops = added_loops(graph)
    ones = graph.message_scale.new_ones(len(loops))
    return torch.cat([graph.message_scale, ones if graph.loop_scale is None else graph.loop_scale[loops]])


def _build(graph: Graph, self_loops: bool, normalization: Normalization, summed: bool) -> SparseMatrix:
    source, target = graph.edge_index
    weight = torch.ones(graph.num_edges, device=source.device) if graph.edge_weight is None else graph.edge_weight
    scale = message_scales(graph, self_loops)
    degree = None
    if graph.sampled is not None and summed:
        drawn = weight.new_zeros(graph.num_nodes).index_add(0, target, weight.abs())
        weight = weight * (graph.sampled.full_degrees[:, 0] / drawn.clamp(min=1e-30)).index_select(0, target)
        degree = graph.sampled.full_degrees[:, int(self_loops)]
    if self_loops:
        loops = added_loops(graph)
        source, target = torch.cat([source, loops]), torch.cat([target, loops])
        weight = torch.cat([weight, weight.new_ones(len(loops))])
    if normalization != "none":
        degree = weight.new_zeros(graph.num_nodes).index_add(0, target, weight.abs()) if degree is None else degree
        factor = degree.masked_fill(degree == 0, torch.inf).pow(-1 if normalization == "mean" else -0.5)
        weight = weight * factor.index_select(0, target)
        if normalization == "symmetric":
            weight = weight * factor.index_select(0, source)
    pattern = Pattern(target, source, (graph.num_nodes, graph.num_nodes))
    symmetric = graph.undirected and normalization != "mean"
    return SparseMatrix(pattern, weight if scale is None else weight * scale, symmetric)
