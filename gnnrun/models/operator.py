"""The propagation operator S, shared by every layer whose messages are a weighted sum.

`propagation(graph, True, "symmetric") @ x` is one round of a GCN's message passing. It does the work of PyG's
`gcn_norm` and `propagate`, and also what sampling and the probes need, so a layer that uses it supports them.
"""

from functools import partial

import torch
from torch import Tensor

from gnnrun.data.gpu.indexing import counts_of
from gnnrun.data.graph import Graph
from gnnrun.models.large_operator import LargeOperator, suits_large_operator
from gnnrun.models.sparse import Pattern, Rows, SparseMatrix, first_rows
from gnnrun.options import Normalization

PATTERNS = "patterns"


def propagation(
    graph: Graph, self_loops: bool, normalization: Normalization, summed: bool = True, loop_weight: float = 1.0
) -> SparseMatrix:
    """S [num_targets, num_nodes], with S[i, j] the weight of the message from j to i. It is built once for each graph.

    It is square unless the encoder `allows_shortcuts`: see `speedups/hop_trimming.py`.

    With A the weighted adjacency and D the row sums of |A| (in-degrees), `normalization` makes S one of:

        none        A
        mean        D⁻¹ A
        symmetric   D^-½ A D^-½

    `self_loops` first gives `loop_weight` to each loop that is missing. Last, each entry is multiplied by its
    `message_scales`. The entries are the graph's edges in order, then the added loops.

    In a sampled neighbourhood, the weights of the edges that were drawn grow to stand for those that were not. That is
    right only if the messages will be `summed`, so pass False for a max or the like.
    """
    compensate = summed and graph.sampled is not None
    key = ("propagation", self_loops, normalization, compensate, graph.num_targets, loop_weight)
    build = partial(_build, graph, self_loops, normalization, compensate, loop_weight)
    if not suits_large_operator(graph):
        return graph.from_edges(key, build)

    def build_large() -> LargeOperator:
        loops = torch.zeros(graph.num_nodes).index_fill_(0, added_loops(graph), loop_weight if self_loops else 0)
        return LargeOperator(graph, loops, normalization, spell_out=build)

    operator = graph.from_edges(key, build_large)
    return operator if graph.team is None else operator.shared_by(graph.team)


def at_targets(x: Rows, graph: Graph) -> Rows:
    """The rows of `x` that the operator has rows for: [num_nodes, channels] -> [num_targets, channels]."""
    return first_rows(x, graph.num_targets)


def added_loops(graph: Graph) -> Tensor:
    """The targets that have no edge to themselves, and so get one from `self_loops`."""
    if graph.loopless:
        return torch.arange(graph.num_targets, device=graph.x.device)
    if graph.sampled is None:
        source, target = graph.edge_index
        is_loop = source == target
        # On a GPU, other edges are counted for a spare node, since leaving them out would take a wait.
        looped = source[is_loop] if source.is_cpu else source.where(is_loop, graph.num_nodes)
        lacks_loop = counts_of(looped, graph.num_nodes + 1) == 0
    else:  # A loop that was not drawn is not missing, so ask the whole graph.
        lacks_loop = graph.sampled.full_degrees[:, 3] > 0
    return lacks_loop[: graph.num_targets].nonzero().squeeze(1)


def message_scales(graph: Graph, self_loops: bool) -> Tensor | None:
    """The factor that a probe or an explanation puts on each entry of the operator, or None if there is none."""
    if graph.message_scale is None or not self_loops:
        return graph.message_scale
    loops = added_loops(graph)
    loop_scales = graph.message_scale.new_ones(len(loops)) if graph.loop_scale is None else graph.loop_scale[loops]
    return torch.cat([graph.message_scale, loop_scales])


def edge_weights(graph: Graph) -> Tensor:
    """[num_edges]: the graph's weights, or ones if it has none."""
    if graph.edge_weight is None:
        return torch.ones(graph.num_edges, device=graph.edge_index.device)
    return graph.edge_weight


def reweighted(graph: Graph, weight: Tensor) -> Graph:
    """The graph with other weights, equal for an edge and its mirror. Its operators need not sort the edges again."""
    changed = graph.with_edges(undirected=graph.undirected, edge_weight=weight)
    changed.from_edges(PATTERNS, lambda: graph.from_edges(PATTERNS, dict))
    return changed


def in_degree(pattern: Pattern, weight: Tensor) -> Tensor:
    """[num_nodes]: the sum of the absolute weights of the entries in each row, and 0 for a node that has no row."""
    return weight.new_zeros(pattern.shape[1]).index_add(0, pattern.row, weight.abs())


def degrees_for_samples(graph: Graph) -> Tensor:
    """Of a whole graph, as `SampledFrom.full_degrees` holds them."""
    source, target = graph.edge_index
    count = torch.bincount(target, minlength=graph.num_nodes).to(
        torch.float32 if graph.edge_weight is None else graph.edge_weight.dtype
    )
    weighted = count
    if graph.edge_weight is not None:
        weighted = torch.zeros_like(count).index_add(0, target, graph.edge_weight.abs())
    loops = torch.zeros_like(count).index_fill_(0, added_loops(graph), 1)
    is_loop = source == target
    of_own_loops = torch.zeros_like(count).index_add_(0, target[is_loop], edge_weights(graph.keep_edges(is_loop)))
    return torch.stack([weighted, weighted + loops, count, loops, of_own_loops], dim=1)


def edge_counts(sample: Graph) -> tuple[Tensor, Tensor]:
    """How many edges into each node of a sampled neighbourhood were drawn, and for how many they stand.

    Where none was drawn, both are 1, so that their ratio changes nothing.
    """
    assert sample.sampled is not None
    drawn = counts_of(sample.edge_index[1], sample.num_nodes)
    return drawn.clamp(min=1), torch.where(drawn > 0, sample.sampled.full_degrees[:, 2].long(), 1)


def growth_by_weight(sample: Graph, full_degree: Tensor | None = None) -> Tensor:
    """[num_nodes]: the factor that gives the drawn edges into a node its `full_degree`, by default the true one."""
    _, target = sample.edge_index
    weight = edge_weights(sample)
    drawn_degree = weight.new_zeros(sample.num_nodes).index_add(0, target, weight.abs())
    if full_degree is None:
        full_degree = _full_degree(sample, loop_weight=0)
    return torch.where(drawn_degree > 0, full_degree / drawn_degree.clamp(min=1e-30), 1)


def _build(
    graph: Graph, self_loops: bool, normalization: Normalization, compensate: bool, loop_weight: float
) -> SparseMatrix:
    pattern = _pattern(graph, self_loops)
    weight = _compensated_weights(graph) if compensate else edge_weights(graph)
    if self_loops:
        weight = torch.cat([weight, weight.new_full((len(pattern.row) - graph.num_edges,), loop_weight)])

    if normalization != "none":
        degree = _full_degree(graph, loop_weight if self_loops else 0) if compensate else in_degree(pattern, weight)
        weight = _normalize(pattern, weight, degree, normalization)

    scales = message_scales(graph, self_loops)
    if scales is not None:
        weight = weight * scales
    is_square = graph.num_targets == graph.num_nodes
    return SparseMatrix(pattern, weight, symmetric=graph.undirected and is_square and normalization != "mean")


def _pattern(graph: Graph, self_loops: bool) -> Pattern:
    """All operators on the same edges share it, whatever their weights."""
    patterns: dict[tuple[bool, int], Pattern] = graph.from_edges(PATTERNS, dict)
    key = (self_loops, graph.num_targets)
    if key not in patterns:
        source, target = graph.edge_index
        if self_loops:
            loops = added_loops(graph)
            source = torch.cat([source, loops])
            target = torch.cat([target, loops])
        patterns[key] = Pattern(target, source, (graph.num_targets, graph.num_nodes))
    return patterns[key]


def _normalize(pattern: Pattern, weight: Tensor, degree: Tensor, normalization: Normalization) -> Tensor:
    degree = degree.masked_fill(degree == 0, torch.inf)  # So that its inverse is 0.
    if normalization == "mean":
        return weight * degree.pow(-1).index_select(0, pattern.row)
    inverse_root = degree.pow(-0.5)
    return weight * inverse_root.index_select(0, pattern.row) * inverse_root.index_select(0, pattern.column)


def _compensated_weights(graph: Graph) -> Tensor:
    """A sampled neighbourhood's weights, grown until each node has the in-degree that it has in the whole graph."""
    return edge_weights(graph) * growth_by_weight(graph).index_select(0, graph.edge_index[1])


def _full_degree(graph: Graph, loop_weight: float) -> Tensor:
    """The in-degree that each node of a sampled neighbourhood has in the whole graph, with its added loop."""
    assert graph.sampled is not None
    degrees = graph.sampled.full_degrees
    return degrees[:, 0].add(degrees[:, 3], alpha=loop_weight)
