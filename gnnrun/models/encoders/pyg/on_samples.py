"""The ways to call a PyG layer on a sampled neighbourhood, so that the edges which were drawn stand for all.

PyG's layers take the edges that they are given for the whole graph. Called as they are, they would train on sums and
degrees that end at the fanout, and then be evaluated on the true ones.
"""

from collections.abc import Callable
from contextlib import ExitStack
from functools import partial
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.encoders.pyg.layer import PyGLayer
from gnnrun.models.operator import edge_counts, edge_weights, growth_by_weight
from gnnrun.models.sparse import NodeFeatures

OnSample = Callable[[PyGLayer, NodeFeatures, Graph], Tensor]


def as_drawn(layer: PyGLayer, x: NodeFeatures, sample: Graph) -> Tensor:
    """For a mean, a max or the like, which does not depend on how many edges there are."""
    return layer(x, sample)


def with_true_counts(layer: PyGLayer, x: NodeFeatures, sample: Graph) -> Tensor:
    """For PyG's aggregations that depend on the number of edges: sums grow, and PNA's scalers get the true degrees."""
    drawn, full = edge_counts(sample)
    return _with_grown_aggregates(layer, x, sample, full / drawn)


def with_true_weights(layer: PyGLayer, x: NodeFeatures, sample: Graph) -> Tensor:
    """For sums of messages that are proportional to the edges' weights, where this varies less than a count."""
    return _with_grown_aggregates(layer, x, sample, growth_by_weight(sample))


def with_full_degrees(layer: PyGLayer, x: NodeFeatures, sample: Graph) -> Tensor:
    """For a layer that normalises by the weighted degrees at both ends of an edge, as `GCNConv` does.

    PyG's layers count degrees on the edges that they are given. There the outermost nodes have no incoming edge and
    the seeds no outgoing one, so `TAGConv` or `ChebConv` would pass no message at all. The drawn edges therefore grow
    to stand for the others, and two extra nodes make up the rest: a source of zeros, and a sink. A node's own loop is
    always there as it is, since PyG's layers treat a loop, or the lack of one, in ways of their own.
    """
    assert sample.sampled is not None
    full_degree, _, _, num_added_loops, loop_weight = sample.sampled.full_degrees.unbind(1)
    from_others = full_degree - loop_weight.abs()
    between_nodes = sample.keep_edges(sample.edge_index[0] != sample.edge_index[1])
    source, target = between_nodes.edge_index
    weight = edge_weights(between_nodes) * growth_by_weight(between_nodes, from_others).index_select(0, target)
    lacking_in = from_others.index_add(0, target, weight, alpha=-1).clamp(min=0)
    lacking_out = from_others.index_add(0, source, weight, alpha=-1)
    keeps_sink_positive = lacking_out.abs().sum(0, keepdim=True)

    nodes = torch.arange(sample.num_nodes, device=target.device)
    extra_source = torch.full_like(nodes, sample.num_nodes)
    sink = extra_source + 1
    with_loop = nodes[num_added_loops == 0]
    sources = torch.cat([source, with_loop, extra_source, nodes, extra_source[:1]])
    targets = torch.cat([target, with_loop, nodes, sink, sink[:1]])
    completed = Graph(
        x=_with_two_rows(x.to_dense()),
        edge_index=torch.stack([sources, targets]),
        edge_weight=torch.cat([weight, loop_weight[with_loop], lacking_in, lacking_out, keeps_sink_positive]),
        node_attributes={name: _with_two_rows(sample.node_attributes[name]) for name in layer.attributes_of(sample)},
    )
    return layer(completed.x, completed)[: sample.num_nodes]


def with_repeated_edges(layer: PyGLayer, x: NodeFeatures, sample: Graph) -> Tensor:
    """Each node's drawn edges are repeated in turn until it has as many as in the whole graph.

    This suits any use of a node's own in-degree, such as the share that `GATConv` gives a self-loop. It is the last
    resort, because the layer then makes a message for every edge into the sampled nodes.
    """
    _, target = sample.edge_index
    _, full = edge_counts(sample)
    edges_by_target = target.argsort(stable=True)
    nodes, drawn = target.unique(return_counts=True)
    first_edge = drawn.cumsum(0) - drawn

    owner = torch.repeat_interleave(full[nodes])
    turn = torch.arange(len(owner), device=owner.device) % drawn[owner]
    return layer(x, sample.keep_edges(edges_by_target[first_edge[owner] + turn]))


def _with_grown_aggregates(layer: PyGLayer, x: NodeFeatures, sample: Graph, growth: Tensor) -> Tensor:
    from torch_geometric.nn.aggr import DegreeScalerAggregation, SumAggregation

    with ExitStack() as hooks:
        for module in layer.modules():
            if isinstance(module, SumAggregation):
                hooks.enter_context(module.register_forward_hook(partial(_grow_sum, growth)))
            elif isinstance(module, DegreeScalerAggregation):
                hooks.enter_context(module.register_forward_hook(partial(_rescale, sample)))
        return layer(x, sample)


def _grow_sum(growth: Tensor, aggregation: nn.Module, inputs: Any, out: Tensor) -> Tensor:
    return out * _for_rows(growth, out)


def _rescale(sample: Graph, aggregation: Any, inputs: Any, out: Tensor) -> Tensor:
    """`out` has the aggregates once for each of PNA's scalers, which has gone by the number of drawn edges."""
    drawn, full = edge_counts(sample)
    corrections = {
        "identity": torch.ones_like(full),
        "amplification": full.log1p() / drawn.log1p(),
        "attenuation": drawn.log1p() / full.log1p(),
        "linear": full / drawn,
        "inverse_linear": drawn / full,
    }
    parts = zip(aggregation.scaler, out.chunk(len(aggregation.scaler), dim=-1), strict=True)
    return torch.cat([part * _for_rows(corrections[scaler], part) for scaler, part in parts], dim=-1)


def _for_rows(factors: Tensor, values: Tensor) -> Tensor:
    """One factor for each row, in the type and the number of dimensions of `values`."""
    return factors.to(values.dtype).view(-1, *[1] * (values.ndim - 1))


def _with_two_rows(values: Tensor) -> Tensor:
    return F.pad(values, (0, 0, 0, 2))
