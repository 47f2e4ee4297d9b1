"""One of PyG's whole models, such as `torch_geometric.nn.GraphSAGE`, as an encoder."""

from contextlib import ExitStack
from functools import partial
from typing import Any

from torch import Tensor, nn

from gnnrun.data.graph import Graph
from gnnrun.errors import InputError
from gnnrun.models.encoder import Capabilities, Encoder, Encoding
from gnnrun.models.encoders.pyg.arguments import Facts, constructor_parameters, pna_degrees
from gnnrun.models.encoders.pyg.fitted import FittedLayer
from gnnrun.models.encoders.pyg.layer import RELATIVE_WORK, PyGLayer, notes_on_inputs
from gnnrun.models.encoders.pyg.making import refusing_failures, require_inputs, try_once
from gnnrun.models.encoders.pyg.norms import conflicts_of_norms
from gnnrun.models.encoders.pyg.trial import agree, behaviour_of, trial_graph

ROOT_OPTIONS = {"hidden_channels": "hidden", "num_layers": "layers", "dropout": "dropout"}
"""PyG's names for root options."""
FILLED_IN = ("in_channels", "out_channels", "edge_dim", "deg")
LAYER_INSIDE = {
    "GCN": "GCNConv",
    "GraphSAGE": "SAGEConv",
    "GIN": "GINConv",
    "GAT": "GATConv",
    "PNA": "PNAConv",
    "EdgeCNN": "EdgeConv",
}
"""These models pass `**kwargs` on to their layers."""
OF_HIDDEN_LAYERS: dict[str, tuple[Any, Any]] = {
    "dropout": (0.0, 0.5),
    "act": ("relu", "tanh"),
    "act_first": (False, True),
    "norm": (None, "layer_norm"),
    "concat": (False, True),
}
"""Arguments that a model of one layer may have no place for, each with two values to tell that by."""
FEW_CHANNELS = 8


class WholeModel(Encoder):
    """`arguments` are for the constructor of `source`, under its own names. Those of `FILLED_IN` are added."""

    def __init__(
        self, source: type[nn.Module], arguments: dict[str, Any], in_channels: int, out_channels: int, facts: Facts
    ) -> None:
        super().__init__()
        self.name = source.__name__
        require_inputs(source, (), facts, self.name)
        graph = trial_graph(in_channels, facts)
        with refusing_failures(f"{self.name} does not work with these options"):
            tried = try_once(_made(source, arguments, in_channels, out_channels, facts), graph, self.name)
        if tried.width != out_channels:
            raise InputError(f"{self.name} cannot be given the width of its output. Use model=pyg with its layer.")
        behaviour = behaviour_of(tried.layer, graph)
        self.model = FittedLayer(tried.layer, behaviour)
        self.unused = _unused_with_one_layer(source, arguments, facts) if arguments.get("num_layers") == 1 else {}
        self.capabilities = Capabilities(
            relative_work=RELATIVE_WORK,
            reads_edges="edge_index" in tried.layer.inputs,
            needs_degrees=not behaviour.takes_negative_weights,
            floats_per_edge=tried.floats_per_edge // arguments.get("num_layers", 1),
            reach=behaviour.hops,
            why_no_reach=behaviour.why_no_reach(self.name),
            note_on_sampling=behaviour.note_on_sampling(self.name),
        )

    def forward(self, graph: Graph) -> Encoding:
        """The layers' embeddings are the outputs of the model's `convs`, before their norms and activations."""
        embeddings: list[Tensor] = []

        def keep(module: nn.Module, inputs: Any, out: Any) -> None:
            if isinstance(out, Tensor) and len(out) >= graph.num_nodes:  # A sample may have been given extra nodes.
                embeddings.append(out)

        with ExitStack() as hooks:
            for conv in getattr(self.model.layer.conv, "convs", ()):
                hooks.enter_context(conv.register_forward_hook(keep))
            output = self.model(graph.x, graph)
        return Encoding(output, embeddings or [output])

    def unused_options(self) -> dict[str, str]:
        return dict(self.unused)

    def conflicts(self, graph: Graph) -> list[str]:
        return conflicts_of_norms(self, self.name, graph)

    def notes(self, graph: Graph) -> list[str]:
        return notes_on_inputs(self.name, self.model.layer.inputs, graph)


def model_parameters(source: type) -> dict[str, Any]:
    """The constructor's parameters, with the optional ones of the layer that it hands `**kwargs` to."""
    import torch_geometric.nn

    parameters = constructor_parameters(source)
    inside = next((LAYER_INSIDE[base.__name__] for base in source.__mro__ if base.__name__ in LAYER_INSIDE), None)
    if inside is None:
        return parameters
    of_layer = constructor_parameters(getattr(torch_geometric.nn, inside))
    of_layer.pop("nn", None)  # The model makes it.
    if inside == "GATConv":
        of_layer["v2"] = of_layer["concat"].replace(name="v2", default=False)
    return of_layer | parameters


def _made(source: type, arguments: dict[str, Any], in_channels: int, out_channels: int, facts: Facts) -> PyGLayer:
    model = source(**arguments, **_filled_in(source, in_channels, out_channels, facts))
    return PyGLayer(model, _unsupported_inputs(model))


def _unused_with_one_layer(source: type, arguments: dict[str, Any], facts: Facts) -> dict[str, str]:
    """It is found by trial, as the models differ: `GAT` has dropout in its attention, and `GIN` a norm in its MLP."""
    graph = trial_graph(FEW_CHANNELS, facts)

    def in_training(name: str, value: Any) -> Tensor:
        return _made(source, arguments | {name: value}, FEW_CHANNELS, FEW_CHANNELS, facts)(graph.x, graph)

    pairs = dict(OF_HIDDEN_LAYERS)
    if "hidden_channels" in arguments:
        pairs["hidden_channels"] = (arguments["hidden_channels"], 2 * arguments["hidden_channels"])
    unused = {}
    for name, (one, other) in pairs.items():
        if name in arguments and agree(partial(in_training, name, one), partial(in_training, name, other)):
            unused[ROOT_OPTIONS.get(name, f"model.{name}")] = "with layers=1 there is no hidden layer"
    return unused


def _filled_in(source: type, in_channels: int, out_channels: int, facts: Facts) -> dict[str, Any]:
    values = {
        "in_channels": in_channels,
        "out_channels": out_channels,
        "edge_dim": facts.edge_channels or None,
        "deg": pna_degrees(facts.degree_histogram),
    }
    return {name: values[name] for name in FILLED_IN if name in model_parameters(source)}


def _unsupported_inputs(model: nn.Module) -> list[str]:
    """Some models accept these and say in a flag that they drop them."""
    return [name for name in ("edge_weight", "edge_attr") if not getattr(model, f"supports_{name}", True)]
