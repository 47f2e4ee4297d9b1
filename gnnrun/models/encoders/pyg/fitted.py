"""A PyG layer with what it takes to work wherever gnnrun's own layers do."""

import warnings
from dataclasses import dataclass

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.encoders.pyg.layer import PyGLayer
from gnnrun.models.operator import edge_weights, propagation
from gnnrun.models.sparse import NodeFeatures

SPARSE_FROM_EDGES = 5_000
"""Below this, PyG's sparse path saves less than it costs."""


@dataclass(frozen=True, kw_only=True)
class Behaviour:
    """What `trial.py` found out about a layer. With the defaults, it is simply called."""

    hops: int | None = 1
    """How far it reaches. None stands for a layer that no neighbourhood is enough for."""
    needs_degrees: bool = False
    """Whether it reads the degrees of the furthest nodes that it reaches."""
    sums: bool = False
    """Whether it adds its messages up, so that one which is scaled can stand for several."""
    takes_masks: bool = True
    takes_negative_weights: bool = True
    takes_sparse: bool = False
    """Whether it has a path for a sparse adjacency, with the same output and gradients."""
    is_random: bool = False
    """Whether it draws random numbers even in evaluation."""


class FittedLayer(nn.Module):
    """`after(layer(before(x), graph))`, where `before` and `after` are linear maps that adjust widths, or nothing."""

    def __init__(self, layer: PyGLayer, before: nn.Module | None = None) -> None:
        super().__init__()
        self.before = before
        self.layer = layer
        self.after: nn.Module | None = None
        self.behaviour = Behaviour()

    def forward(self, x: NodeFeatures, graph: Graph) -> Tensor:
        if self.before is not None:
            x = self.before(x)
        if self.behaviour.is_random and not self.training:
            with torch.random.fork_rng():
                torch.manual_seed(0)
                out = self._convolve(x, graph)
        else:
            out = self._convolve(x, graph)
        return out if self.after is None else self.after(out)

    def _convolve(self, x: NodeFeatures, graph: Graph) -> Tensor:
        behaviour = self.behaviour
        if graph.sampled is not None and behaviour.needs_degrees:
            return with_full_degrees(self.layer, x.to_dense(), graph)
        if graph.sampled is not None and behaviour.sums:
            return self.layer(x, graph.with_edges(message_scale=_growth(graph)))
        if graph.message_scale is not None and not behaviour.takes_masks:
            # The probes find that the scales have no effect, and refuse the model.
            return self.layer(x, graph.with_edges(message_scale=None))
        if behaviour.takes_sparse and _suits_sparse_path(graph):
            return on_sparse_path(self.layer, x, graph)
        return self.layer(x, graph)


def with_full_degrees(layer: PyGLayer, x: Tensor, sample: Graph) -> Tensor:
    """The layer's output on a sampled neighbourhood whose nodes have the degrees that they have in the whole graph.

    PyG's layers count degrees on the edges that they are given. There the outermost nodes have no incoming edge and
    the seeds no outgoing one, so `TAGConv` or `ChebConv` would pass no message at all. The drawn edges therefore grow
    to stand for the others, and two extra nodes make up the rest: a source of zeros, and a sink.
    """
    assert sample.sampled is not None
    source, target = sample.edge_index
    weight = propagation(sample, self_loops=False, normalization="none").values
    full_degree = sample.sampled.full_degrees[:, 0]
    lacking_in = full_degree.index_add(0, target, weight, alpha=-1).clamp(min=0)
    lacking_out = full_degree.index_add(0, source, weight, alpha=-1)
    keeps_sink_positive = lacking_out.abs().sum(0, keepdim=True)

    nodes = torch.arange(sample.num_nodes, device=x.device)
    extra_source = torch.full_like(nodes, sample.num_nodes)
    sink = extra_source + 1
    sources = torch.cat([source, extra_source, nodes, extra_source[:1]])
    targets = torch.cat([target, nodes, sink, sink[:1]])
    completed = Graph(
        x=_with_two_rows(x),
        edge_index=torch.stack([sources, targets]),
        edge_weight=torch.cat([weight, lacking_in, lacking_out, keeps_sink_positive]),
        node_attributes={name: _with_two_rows(sample.node_attributes[name]) for name in layer.attributes_of(sample)},
    )
    return layer(completed.x, completed)[: sample.num_nodes]


def on_sparse_path(layer: PyGLayer, x: NodeFeatures, graph: Graph) -> Tensor:
    """The layer's output when it is given the transposed adjacency as a CSR matrix, which holds the weights too."""
    takes_weights = "edge_weight" in layer.inputs
    adjacency = graph.from_edges(("PyG adjacency", takes_weights), lambda: _adjacency(graph, takes_weights))
    if takes_weights:
        return layer(x, graph, edge_index=adjacency, edge_weight=None)
    return layer(x, graph, edge_index=adjacency)


def _growth(sample: Graph) -> Tensor:
    """[num_edges]: for how many of its target's edges each drawn one stands."""
    grown = propagation(sample, self_loops=False, normalization="none").values
    return (grown / edge_weights(sample)).nan_to_num(nan=1.0)


def _with_two_rows(values: Tensor) -> Tensor:
    return F.pad(values, (0, 0, 0, 2))


def _suits_sparse_path(graph: Graph) -> bool:
    """It is for one network on the CPU, whose matrix is used again and again. Masks need the list of edges."""
    is_one_network = graph.batch is None and graph.sampled is None and graph.num_edges >= SPARSE_FROM_EDGES
    if not is_one_network or graph.message_scale is not None or not graph.edge_index.is_cpu:
        return False
    return graph.from_edges("has no loops or repeats", lambda: _has_no_loops_or_repeats(graph))


def _has_no_loops_or_repeats(graph: Graph) -> bool:
    """On the sparse path, PyG gives a node that has a loop a second one, and merges repeated edges."""
    source, target = graph.edge_index
    return not (source == target).any() and len((target * graph.num_nodes + source).unique()) == graph.num_edges


def _adjacency(graph: Graph, weighted: bool) -> Tensor:
    from torch_geometric.utils import to_torch_csr_tensor

    weights = graph.edge_weight if weighted else None
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # torch says that CSR is in beta.
        return to_torch_csr_tensor(graph.edge_index.flip(0), weights, size=(graph.num_nodes, graph.num_nodes))
