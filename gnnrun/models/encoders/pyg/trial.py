"""Finding out how a layer behaves, by trying it on a small graph.

A layer's reach follows from its arguments in many ways, and a user's class declares nothing at all. So nothing is
looked up: each shortcut that gnnrun takes is tried, and is allowed only if the output stays the same.
"""

import copy
import warnings
from collections.abc import Callable

import torch
from torch import Tensor

from gnnrun.data.graph import Graph, SampledFrom
from gnnrun.models.encoders.pyg.arguments import Facts
from gnnrun.models.encoders.pyg.fitted import Behaviour, on_sparse_path
from gnnrun.models.encoders.pyg.layer import PyGLayer
from gnnrun.models.encoders.pyg.on_samples import (
    OnSample,
    as_drawn,
    with_full_degrees,
    with_repeated_edges,
    with_true_counts,
    with_true_weights,
)
from gnnrun.models.operator import degrees_for_samples, edge_weights

PATH_LENGTH = 36
"""A layer that reaches nearly this far is taken to have no limit."""
NO_WAY = 10 * PATH_LENGTH
"""The distance to a node that no path leads to."""
TOLERANCE = 1e-5
REORDERED_TOLERANCE = 1e-4
"""For outputs whose sums have other terms. A standard deviation magnifies their rounding."""
INITIAL = "x_0"
"""PyG's name for the input of the first layer, which some later layers read."""


def trial_graph(width: int, facts: Facts) -> Graph:
    """A path towards node 0, with side nodes that vary the degrees. It has the kinds of input that the data has."""
    generator = torch.Generator().manual_seed(0)
    path = torch.arange(PATH_LENGTH)
    side = path + PATH_LENGTH
    edges = [(path[1:], path[:-1]), (side, path), (side[1::2], path[::2]), (path[::3], side[2::3])]
    edge_index = torch.cat([torch.stack(ends) for ends in edges], 1)
    copies = 2 if facts.has_mirrored_edges else 1
    num_nodes = 2 * PATH_LENGTH + 1  # The last has no edges.

    def of_edges(*shape: int) -> Tensor:
        return torch.cat([torch.rand(edge_index.shape[1], *shape, generator=generator)] * copies)

    x = torch.randn(num_nodes, width, generator=generator)
    num_edge_features = facts.edge_channels - facts.has_edge_weights
    return Graph(
        x=x,
        edge_index=torch.cat([edge_index, edge_index.flip(0)][:copies], 1),
        edge_weight=of_edges() + 0.5 if facts.has_edge_weights else None,
        edge_attr=of_edges(num_edge_features) if num_edge_features else None,
        edge_type=(of_edges() * facts.relations).long() if facts.relations else None,
        node_type=torch.arange(num_nodes) % facts.node_types if facts.node_types else None,
        pos=torch.randn(num_nodes, facts.dimensions, generator=generator) if facts.dimensions else None,
        num_relations=facts.relations,
        num_node_types=facts.node_types,
        node_attributes={INITIAL: x},
    )


@torch.no_grad()
def behaviour_of(layer: PyGLayer, graph: Graph) -> Behaviour:
    """Works on a copy, whose weights are shaken, since zeros would hide what it does."""
    layer = copy.deepcopy(layer).eval()
    with torch.random.fork_rng(devices=[]):
        torch.default_generator.manual_seed(0)
        for weights in layer.parameters():
            weights.add_(torch.randn_like(weights) / max(4, weights.numel()) ** 0.5)
        return _try_shortcuts(layer, graph)


def _try_shortcuts(layer: PyGLayer, graph: Graph) -> Behaviour:
    x = graph.x
    is_random = not torch.equal(layer(x, graph), layer(x, graph))
    expected = _seeded(lambda: layer(x, graph))
    ones = torch.ones(graph.num_edges)
    takes_masks = _gives(expected, lambda: layer(x, graph.with_edges(message_scale=ones)))

    hops = _furthest_effect(layer, graph)
    on_sample = None if hops is None else _way_on_samples(layer, graph, hops)
    return Behaviour(
        hops=None if on_sample is None else hops,
        on_sample=on_sample or as_drawn,
        takes_masks=takes_masks,
        takes_negative_weights=_takes_negative_weights(layer, graph),
        takes_sparse=_has_same_sparse_path(layer, graph),
        takes_mixed_precision=_takes_mixed_precision(layer, graph),
        is_random=is_random,
    )


def _way_on_samples(layer: PyGLayer, graph: Graph, hops: int) -> OnSample | None:
    """The cheapest way that gives the output of the whole graph from two kinds of sample, or None if none does.

    One is the neighbourhood of node 0 alone. The other has one of each pair of edges in a graph that has all twice.
    """
    x = graph.x
    in_reach = _distances(graph.edge_index.flip(0), start=0)[graph.edge_index[1]] < hops
    neighbourhood = _as_sample_of(graph, graph.keep_edges(in_reach))
    doubled = graph.keep_edges(torch.arange(graph.num_edges).repeat(2))
    half = _as_sample_of(doubled, graph)

    def is_right(way: OnSample) -> bool:
        if not agree(lambda: layer(x, graph)[0], lambda: way(layer, x, neighbourhood)[0]):
            return False
        return agree(lambda: layer(x, doubled), lambda: way(layer, x, half), REORDERED_TOLERANCE)

    heavier = graph.with_edges(edge_weight=2 * edge_weights(graph))
    reads_weights = "edge_weight" in layer.inputs
    is_proportional = reads_weights and agree(lambda: layer(x, doubled), lambda: layer(x, heavier))
    ways: list[OnSample] = [as_drawn, with_true_weights if is_proportional else with_true_counts]
    if reads_weights:
        # After many hops the degrees at the rim hardly show, so they are restored wherever that does no harm.
        ways.insert(0 if hops > 1 else len(ways), with_full_degrees)
    return next(filter(is_right, [*ways, with_repeated_edges]), None)


def _as_sample_of(whole: Graph, part: Graph) -> Graph:
    return part.with_edges(sampled=SampledFrom(degrees_for_samples(whole)))


def _furthest_effect(layer: PyGLayer, graph: Graph) -> int | None:
    """How many hops a change in one node's features travels. A NaN gets through however small the weights are."""
    start = PATH_LENGTH - 2
    try:
        before = _seeded(lambda: layer(graph.x, graph))
        changed = [graph.x.index_fill(0, torch.tensor(start), value) for value in (torch.nan, 10.0)]
        after = torch.stack([_seeded(lambda x=x: layer(x, graph)) for x in changed])  # type: ignore[misc]
    except Exception:  # A layer may refuse a NaN in any way.
        return None
    is_affected = ~torch.isclose(after, before, atol=1e-5).all(2).all(0)
    furthest = int((_distances(graph.edge_index, start) * is_affected).max())
    return None if furthest >= start else max(1, furthest)


def _distances(edge_index: Tensor, start: int) -> Tensor:
    """[num_nodes]: how many edges lead from `start` to each node."""
    source, target = edge_index
    distances = torch.full((2 * PATH_LENGTH + 1,), NO_WAY)
    distances[start] = 0
    for _ in range(PATH_LENGTH):
        distances = distances.scatter_reduce(0, target, distances[source] + 1, "amin")
    return distances


def _takes_negative_weights(layer: PyGLayer, graph: Graph) -> bool:
    """The root of a negative degree is NaN, which does not even agree with itself."""
    if graph.edge_weight is None:
        return True
    negative = graph.with_edges(edge_weight=-graph.edge_weight)
    return agree(lambda: layer(graph.x, negative), lambda: layer(graph.x, negative))


def _takes_mixed_precision(layer: PyGLayer, graph: Graph) -> bool:
    """A first layer gets its input in full precision, and a later one in half."""

    @torch.autocast("cpu", torch.bfloat16)
    def convolve() -> Tensor:
        return layer(graph.x, graph) + layer(graph.x.bfloat16(), graph)

    return agree(convolve, convolve)


def _has_same_sparse_path(layer: PyGLayer, graph: Graph) -> bool:
    """Edge features and types have no place in a matrix. Only a `fuse`d layer is quicker with one."""
    reads_only_weights = layer.arguments(graph).keys() <= {"edge_index", "edge_weight", INITIAL}
    if not reads_only_weights or not getattr(layer.conv, "fuse", False):
        return False

    @torch.enable_grad()
    def with_gradients(convolve: Callable[[Tensor], Tensor]) -> Tensor:
        x = graph.x.clone().requires_grad_()
        out = convolve(x)
        weights = [one for one in layer.parameters() if one.requires_grad]
        gradients = torch.autograd.grad(out, [x, *weights], torch.randn_like(out), materialize_grads=True)
        return torch.cat([values.flatten() for values in (out.detach(), *gradients)])

    return agree(
        lambda: with_gradients(lambda x: layer(x, graph)),
        lambda: with_gradients(lambda x: on_sparse_path(layer, x, graph)),
    )


def _gives(expected: Tensor, compute: Callable[[], Tensor]) -> bool:
    return agree(lambda: expected, compute)


def agree(first: Callable[[], Tensor], second: Callable[[], Tensor], tolerance: float = TOLERANCE) -> bool:
    """Whether both work and give the same, from the same random numbers."""
    try:
        expected, found = _seeded(first), _seeded(second)
        return bool((found - expected).norm() <= tolerance * expected.norm())
    except Exception:  # A layer may fail in any way at what it was not written for.
        return False


def _seeded(compute: Callable[[], Tensor]) -> Tensor:
    with torch.random.fork_rng(devices=[]), warnings.catch_warnings(action="ignore"):
        torch.default_generator.manual_seed(0)
        return compute()
