"""A PyG layer with what it takes to work wherever gnnrun's own layers do."""

import warnings
from dataclasses import dataclass

import torch
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.encoders.pyg.layer import PyGLayer
from gnnrun.models.encoders.pyg.norms import allow_single_rows
from gnnrun.models.encoders.pyg.on_samples import OnSample, as_drawn, with_repeated_edges
from gnnrun.models.sparse import NodeFeatures

SPARSE_FROM_EDGES = 5_000
"""Below this, PyG's sparse path saves less than it costs."""


@dataclass(frozen=True, kw_only=True)
class Behaviour:
    """What `trial.py` found out about a layer, or a named model knows of its own. By default it is simply called."""

    hops: int | None = 1
    """How far it reaches. None stands for a layer that no neighbourhood is enough for."""
    on_sample: OnSample = as_drawn
    """How to call it on a sampled neighbourhood."""
    takes_masks: bool = True
    takes_negative_weights: bool = True
    takes_sparse: bool = False
    """Whether it has a path for a sparse adjacency, with the same output and gradients."""
    takes_mixed_precision: bool = True
    is_random: bool = False
    """Whether it draws random numbers even in evaluation."""

    def why_no_reach(self, name: str) -> str:
        """This and `note_on_sampling` are for the `Capabilities` of a layer or model called `name`."""
        return f"{name} reads more than a sampled neighbourhood holds." if self.hops is None else ""

    def note_on_sampling(self, name: str) -> str:
        if self.on_sample is not with_repeated_edges:
            return ""
        return (
            f"{name} depends on how many edges a node has, so the drawn edges are repeated up to that number. A step "
            "takes time and memory for all edges into its nodes: if that is too much, lower trainer.batch_size."
        )


class FittedLayer(nn.Module):
    """`after(layer(before(x), graph))`, where `before` and `after` are linear maps that adjust widths, or nothing.

    It adds what depends on the layer's `behaviour`: the right output on a sampled neighbourhood, the sparse path, and
    the same output each time in evaluation. It also lets the layer's batch norms take a single row, and keeps a layer
    in full precision if it fails in mixed.
    """

    def __init__(
        self, layer: PyGLayer, behaviour: Behaviour, before: nn.Module | None = None, after: nn.Module | None = None
    ) -> None:
        super().__init__()
        allow_single_rows(layer)
        self.before = before
        self.layer = layer
        self.after = after
        self.behaviour = behaviour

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
        device_type = graph.edge_index.device.type
        if not behaviour.takes_mixed_precision and torch.is_autocast_enabled(device_type):
            with torch.autocast(device_type, enabled=False):
                return self._convolve(x.to_dense().float(), graph)
        if graph.sampled is not None:
            return behaviour.on_sample(self.layer, x, graph)
        if graph.message_scale is not None and not behaviour.takes_masks:
            # The probes find that the scales have no effect, and refuse the model.
            return self.layer(x, graph.with_edges(message_scale=None))
        if behaviour.takes_sparse and _suits_sparse_path(graph):
            return on_sparse_path(self.layer, x, graph)
        return self.layer(x, graph)


def on_sparse_path(layer: PyGLayer, x: NodeFeatures, graph: Graph) -> Tensor:
    """The layer's output when it is given the transposed adjacency as a CSR matrix, which holds the weights too."""
    takes_weights = "edge_weight" in layer.inputs
    adjacency = graph.from_edges(("PyG adjacency", takes_weights), lambda: _adjacency(graph, takes_weights))
    if takes_weights:
        return layer(x, graph, edge_index=adjacency, edge_weight=None)
    return layer(x, graph, edge_index=adjacency)


def _suits_sparse_path(graph: Graph) -> bool:
    """It is for one network on the CPU, whose matrix is used again and again. Masks need the list of edges."""
    is_one_network = graph.batch is None and graph.num_edges >= SPARSE_FROM_EDGES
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
