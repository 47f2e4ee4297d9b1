"""The arithmetic of PyG's `PNAConv`, without a vector for each edge or a copy of the aggregates for each scaler."""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import torch
from torch import Tensor

from gnnrun.data.graph import Graph
from gnnrun.models.encoders.pyg.layer import dense
from gnnrun.models.layers.edge_features import edge_features
from gnnrun.models.operator import at_targets, edge_counts
from gnnrun.models.per_edge.chunk import Chunk, weighted
from gnnrun.models.per_edge.recompute import EdgeInputs, map_edges
from gnnrun.models.per_edge.sorted_edges import sorted_edges
from gnnrun.models.sparse import NodeFeatures, linear_map

LEAST_VARIANCE = 1e-5
"""Up to this PyG takes a deviation for zero, where the root has no gradient."""


def convolve(conv: Any, x: NodeFeatures, graph: Graph, aggregators: Sequence[str], scalers: Sequence[str]) -> Tensor:
    """[num_nodes, in_channels] -> [num_targets, out_channels]. In a sample, the degrees are the whole graph's."""
    x = dense(x, graph)
    shares = x.chunk(conv.towers, dim=1) if conv.divide_input and conv.towers > 1 else [x] * conv.towers
    edges = sorted_edges(graph, self_loops=False)
    counts = edges.starts.diff().clamp(min=1).to(conv.lin.weight.dtype)[:, None]
    degrees = counts if graph.sampled is None else at_targets(edge_counts(graph)[1], graph).to(counts.dtype)[:, None]
    factors = [_factor(scaler, degrees, conv.aggr_module) for scaler in scalers]

    def aggregate(z: Tensor, chunk: Chunk, scales: Tensor | None) -> Tensor:
        return _aggregates(aggregators, weighted(z, scales), chunk, counts[chunk.nodes], degrees[chunk.nodes])

    towers = []
    for share, (message,), (update,) in zip(shares, conv.pre_nns, conv.post_nns, strict=True):
        aggregates = map_edges(aggregate, edges, _messages(conv, message, share, graph), graph.message_scale)
        towers.append(_update(update, at_targets(share, graph), aggregates, factors))
    return linear_map(torch.cat(towers, dim=1), conv.lin.weight, conv.lin.bias)


def _messages(conv: Any, linear: Any, x: Tensor, graph: Graph) -> EdgeInputs:
    """M(x_i ‖ x_j ‖ E(e_ji)) for one tower. M and E are linear, so they make one map of e."""
    of_target, of_source, *rest = linear.weight.split(x.shape[1], dim=1)
    of_sources = linear_map(x, of_source)
    if not conv.edge_dim:
        return EdgeInputs(of_sources, linear_map(at_targets(x, graph), of_target, linear.bias))
    (of_edge,) = rest
    of_targets = linear_map(at_targets(x, graph), of_target, linear.bias + of_edge @ conv.edge_encoder.bias)
    return EdgeInputs(
        of_sources, of_targets, edge_features(graph, self_loops=False), of_edge @ conv.edge_encoder.weight
    )


def _aggregates(names: Sequence[str], messages: Tensor, chunk: Chunk, counts: Tensor, degrees: Tensor) -> Tensor:
    """[num_edges, width] -> [num_nodes, len(names) * width]"""

    @cache
    def mean() -> Tensor:
        return chunk.sum(messages) / counts

    @cache
    def variance() -> Tensor:
        return chunk.sum(messages * messages) / counts - mean() * mean()

    def deviation() -> Tensor:
        root = variance().clamp(min=LEAST_VARIANCE).sqrt()
        return root * (root > math.sqrt(LEAST_VARIANCE))

    aggregators: dict[str, Callable[[], Tensor]] = {
        "sum": lambda: mean() * degrees,
        "mean": mean,
        "min": lambda: chunk.extreme(messages, "amin"),
        "max": lambda: chunk.extreme(messages, "amax"),
        "var": variance,
        "std": deviation,
    }
    return torch.cat([aggregators[name]() for name in names], dim=1)


def _factor(scaler: str, degrees: Tensor, means: Any) -> Tensor:
    """[num_targets, 1]. A node without edges counts as having one, since all of its aggregates are zero anyway."""
    logarithmic = degrees.log1p() / means.avg_deg_log
    linear = degrees / means.avg_deg_lin
    match scaler:
        case "amplification":
            return logarithmic
        case "attenuation":
            return 1 / logarithmic
        case "linear":
            return linear
        case "inverse_linear":
            return 1 / linear
        case _:
            return torch.ones_like(degrees)


def _update(linear: Any, own: Tensor, aggregates: Tensor, factors: list[Tensor]) -> Tensor:
    """U(x_i ‖ s_1 a_i ‖ s_2 a_i ...). Each s is one number for a node, so it can come after its part of U."""
    of_own, *of_scaled = linear.weight.split([own.shape[1], *[aggregates.shape[1]] * len(factors)], dim=1)
    out = linear_map(own, of_own, linear.bias)
    for weight, factor in zip(of_scaled, factors, strict=True):
        out = out.addcmul(linear_map(aggregates, weight), factor)
    return out
