"""One of PyG's convolutions as a layer that is called as `layer(x, graph)`."""

import inspect
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from types import MethodType
from typing import Any

import torch
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.models.features import node_features
from gnnrun.models.layers.edge_features import edge_channels, edge_features
from gnnrun.models.sparse import NodeFeatures
from gnnrun.models.speedups.sparse_linear_maps import SparseLinearMaps
from gnnrun.system.pyg_files import remove_generated_files

RELATIVE_WORK = 8
"""PyG's layers read dense features and copy a row for each edge, so they gain from threads on smaller graphs."""
GRAPH_INPUTS = ("edge_index", "edge_weight", "edge_attr", "edge_type", "node_type", "pos", "batch")
"""The arguments of a `forward` that a graph can fill, under PyG's usual names."""


class PyGLayer(nn.Module):
    """Calls `conv` with `x`, and with those of `GRAPH_INPUTS` that its `forward` names and the graph has.

    `edge_attr` is `edge_features(graph)`, so build `conv` for an edge width of `edge_channels`. Any other argument
    that names one of the graph's `node_attributes` gets that. `graph.message_scale` acts through PyG's own masks.
    It takes a sampled neighbourhood for a whole graph, so a model that can be sampled puts it in a `FittedLayer`.

        withheld    inputs that it is not to be given, though it names them
        passed_on   inputs that it takes through `**kwargs`, as `GPSConv` does for the layer inside it
    """

    def __init__(self, conv: nn.Module, withheld: Collection[str] = (), passed_on: Collection[str] = ()) -> None:
        super().__init__()
        self.conv = conv
        self.is_from_pyg = type(conv).__module__.startswith("torch_geometric.")
        parameters = inspect.signature(conv.forward).parameters
        _x, *names = parameters
        self.requires_batch = "batch" in parameters and parameters["batch"].default is inspect.Parameter.empty
        self.inputs = [name for name in [*names, *passed_on] if name not in withheld]
        remove_generated_files()

    def forward(self, x: NodeFeatures, graph: Graph, **given: Any) -> Tensor:
        """`given` replaces what the graph would give, as in `layer(x, graph, edge_attr=embedded)`."""
        arguments = self.arguments(graph) | given
        features = dense(x, graph)
        if graph.message_scale is not None:
            return self._masked(features, graph, arguments)
        if isinstance(x, Tensor) or not self.is_from_pyg:  # A user's layer might overwrite its input.
            return self.conv(features, **arguments)
        with SparseLinearMaps(features, x):
            return self.conv(features, **arguments)

    def arguments(self, graph: Graph) -> dict[str, Tensor]:
        values = {name: _input(graph, name) for name in self.inputs}
        if self.requires_batch and graph.batch is None:  # One network is a batch of one graph.
            values["batch"] = graph.edge_index.new_zeros(graph.num_nodes)
        return {name: value for name, value in values.items() if value is not None}

    def attributes_of(self, graph: Graph) -> list[str]:
        """The names of the `node_attributes` that it reads."""
        return [name for name in self.inputs if name in graph.node_attributes]

    def _masked(self, x: Tensor, graph: Graph, arguments: dict[str, Any]) -> Tensor:
        assert graph.message_scale is not None
        order = _loops_last(graph.edge_index)
        edge_index = graph.edge_index[:, order]
        for name in arguments.keys() & {"edge_weight", "edge_attr", "edge_type"}:
            if arguments[name] is not None:
                arguments[name] = arguments[name][order]
        if "edge_index" in arguments:
            arguments["edge_index"] = edge_index
        with _masks(self.conv, graph.message_scale[order], edge_index):
            return self.conv(x, **arguments)


def notes_on_inputs(name: str, inputs: Collection[str], graph: Graph) -> list[str]:
    """Says what the graph has that the layer called `name` is not given. Weights also come as an edge feature."""
    is_left_out = {
        "edge weights": graph.edge_weight is not None and "edge_weight" not in inputs and "edge_attr" not in inputs,
        "edge features": graph.edge_attr is not None and "edge_attr" not in inputs,
        "edge types": graph.edge_type is not None and "edge_type" not in inputs,
        "node types": graph.node_type is not None and "node_type" not in inputs,
    }
    left_out = [words for words, applies in is_left_out.items() if applies]
    return [f"{name} cannot take the data's {' or '.join(left_out)}."] if left_out else []


def dense(x: NodeFeatures, graph: Graph) -> Tensor:
    """PyG's layers take no sparse features. Those that dropout has not touched need no new copy."""
    if not isinstance(x, Tensor) and not graph.x.is_sparse and x is node_features(graph):
        return graph.x
    return x.to_dense()


def _input(graph: Graph, name: str) -> Tensor | None:
    if name == "edge_attr":
        return edge_features(graph, self_loops=False) if edge_channels(graph) else None
    if name in GRAPH_INPUTS:
        return getattr(graph, name)
    return graph.node_attributes.get(name)


def _loops_last(edge_index: Tensor) -> Tensor:
    """The order that layers give the edges when they add self-loops.

    PyG notices that they have done so only by the number of edges. If every node had a loop already, it would put the
    mask on the wrong edges.
    """
    source, target = edge_index
    return torch.where(source == target, source, -1).argsort(stable=True)


@contextmanager
def _masks(conv: nn.Module, scales: Tensor, edge_index: Tensor) -> Iterator[None]:
    from torch_geometric.explain.algorithm.utils import clear_masks, set_masks
    from torch_geometric.nn import MessagePassing

    set_masks(conv, scales, edge_index, apply_sigmoid=False)
    for module in conv.modules():
        # Masks need the plain `propagate`. If a layer of the parent class was made first, PyG falls back to the one
        # that it generated for that, which skips them.
        if isinstance(module, MessagePassing) and module.propagate.__module__.endswith("_propagate"):
            module.propagate = MethodType(MessagePassing.propagate, module)
    try:
        yield
    finally:
        clear_masks(conv)
