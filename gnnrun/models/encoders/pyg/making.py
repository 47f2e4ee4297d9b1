"""Making layers of any wanted width from one PyG class."""

import inspect
import math
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.models.encoders.pyg.arguments import (
    Facts,
    Sizes,
    changes_width,
    construct,
    constructor_parameters,
    entry_of,
)
from gnnrun.models.encoders.pyg.catalogue import NEEDS
from gnnrun.models.encoders.pyg.fitted import FittedLayer
from gnnrun.models.encoders.pyg.layer import PyGLayer
from gnnrun.models.encoders.pyg.trial import behaviour_of, trial_graph
from gnnrun.models.sparse import Linear


class Tried(NamedTuple):
    """A module that has run once, and so has no lazy weights left."""

    layer: PyGLayer
    width: int
    floats_per_edge: int


class LayerMaker:
    def __init__(self, source: type[nn.Module], args: dict[str, Any], hidden: int, facts: Facts) -> None:
        self.source = source
        self.args = args
        self.hidden = hidden
        self.facts = facts
        self.label = f"model.conv={source.__name__}"
        self.entry = entry_of(source)
        self.changes_width = changes_width(source)
        self.floats_per_edge: list[int] = []
        """Of each layer that has been made."""

        require_inputs(source, self.entry.needs, facts, self.label)
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(0)
            example = self._tried(hidden, hidden, args).layer
        self.behaviour = behaviour_of(example, trial_graph(hidden, facts))
        self.inputs = example.inputs

    @property
    def has_one_head(self) -> bool:
        heads = constructor_parameters(self.source).get("heads")
        return heads is not None and self.args.get("heads", heads.default) == 1

    def make(self, in_channels: int, out_channels: int, is_output: bool) -> FittedLayer:
        """Heads and the like share `out_channels`. Where that cannot be, a linear map makes the width right."""
        before = None
        if not self.changes_width and in_channels != out_channels:
            before = Linear(in_channels, out_channels)
            in_channels = out_channels
        args = self.args
        if is_output and "concat" in constructor_parameters(self.source):
            args = args | {"concat": False}  # As in GAT, the heads of the output layer are averaged.

        tried = self._tried(in_channels, out_channels, args)
        num_parts, rest = divmod(tried.width, out_channels)
        if self.changes_width and num_parts > 1 and not rest:
            tried = self._tried(in_channels, math.ceil(out_channels / num_parts), args)
        self.floats_per_edge.append(tried.floats_per_edge)

        after = None if tried.width == out_channels else Linear(tried.width, out_channels)
        return FittedLayer(tried.layer, self.behaviour, before, after)

    def _tried(self, in_channels: int, out_channels: int, args: dict[str, Any]) -> Tried:
        with refusing_failures(f"{self.label} does not work with these model.args and hidden={self.hidden}"):
            conv = construct(self.source, Sizes(in_channels, out_channels, self.hidden, self.facts), args)
            layer = PyGLayer(conv, self.entry.withheld, self.entry.passed_on)
            return try_once(layer, trial_graph(in_channels, self.facts), self.label)


@contextmanager
def refusing_failures(what: str) -> Iterator[None]:
    """PyG checks arguments with assertions and errors of any kind, some of them only in `forward`."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        cause = str(error) or traceback.extract_tb(error.__traceback__)[-1].line  # A bare assertion says nothing.
        raise InputError(f"{what} ({type(error).__name__}: {cause}).") from error


def require_inputs(source: type[nn.Module], needs: tuple[str, ...], facts: Facts, label: str) -> None:
    """Refuses a class whose `forward` requires what the data lacks, or anything in `needs` that it lacks."""
    _self, *parameters = inspect.signature(source.forward).parameters.values()
    required = [one.name for one in parameters if one.default is one.empty and one.kind is one.POSITIONAL_OR_KEYWORD]
    sizes = {
        "edge_attr": facts.edge_channels,
        "edge_type": facts.relations,
        "node_type": facts.node_types,
        "pos": facts.dimensions,
    }
    lacking = [words for name, words in NEEDS.items() if name in (*needs, *required) and not sizes[name]]
    if lacking:
        raise InputError(f"{label} needs {', and '.join(lacking)}, and this data has none. Use another model.")


@torch.no_grad()
def try_once(layer: PyGLayer, graph: Graph, label: str) -> Tried:
    """Runs it in eval mode, and counts the numbers that its parts make for each edge."""
    from torch_geometric.nn import MessagePassing

    sizes = []

    def count_message(module: nn.Module, inputs: Any, message: Any) -> None:
        if isinstance(message, Tensor):
            sizes.append(2 * message.numel())  # It is made from gathered rows, which take about as much.

    def count_if_for_edges(module: nn.Module, inputs: Any, out: Any) -> None:
        if isinstance(out, Tensor) and out.ndim and len(out) >= graph.num_edges:
            sizes.append(out.numel())

    with ExitStack() as hooks:
        for module in layer.modules():
            if isinstance(module, MessagePassing):
                hooks.enter_context(module.register_message_forward_hook(count_message))
            elif not any(module.children()):
                hooks.enter_context(module.register_forward_hook(count_if_for_edges))
        out = layer.eval()(graph.x, graph)
    if isinstance(out, Tensor) and out.ndim == 2 and len(out) == graph.num_graphs:
        raise InputError(
            f"{label} returns a row for each graph, and gnnrun needs one for each node, which it pools by itself. "
            "Use a model without a readout, and choose that with pooling=."
        )
    if not isinstance(out, Tensor) or out.ndim != 2 or len(out) != graph.num_nodes:
        raise InputError(f"{label} must return one tensor with a row for each node, and it does not.")
    return Tried(layer.train(), out.shape[1], sum(sizes) // graph.num_edges)
