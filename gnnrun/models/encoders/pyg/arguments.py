"""The arguments of a PyG class: which ones it takes, and the values of those that follow from the data."""

import inspect
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import nn

from gnnrun.models.encoders.pyg.catalogue import CONVOLUTIONS, Entry, require_listed
from gnnrun.models.layers.mlp import two_layers

INPUT_WIDTHS = ("in_channels", "in_features", "in_dim", "input_dim")
OUTPUT_WIDTHS = ("out_channels", "out_features", "out_dim", "output_dim")
ONE_WIDTH = ("channels", "emb_dim")
NOT_FOR_USERS = {
    "cached": "a layer would keep the first graph that it met, and use it for every other",
    "channel_list": "the widths follow from the data, hidden and layers",
    "is_sorted": "the edges are not sorted by type",
    "node_dim": "nodes are always the rows",
    "decomposed_layers": "PyG's masks do not work with it",
}


class Facts(NamedTuple):
    """What is known of the data, under the names that `Encoder` lists."""

    edge_channels: int = 0
    relations: int = 0
    node_types: int = 0
    dimensions: int = 0
    has_edge_weights: bool = False
    has_mirrored_edges: bool = False
    degree_histogram: tuple[int, ...] = ()


class Sizes(NamedTuple):
    """Of one layer."""

    inputs: int
    outputs: int
    hidden: int
    facts: Facts

    def mlp(self, inputs: int, outputs: int | None = None) -> nn.Module:
        return two_layers(inputs, self.hidden, self.outputs if outputs is None else outputs)


Filler = Callable[[Sizes], Any]


def conv_class(conv: str | type) -> type[nn.Module]:
    """A name is looked up among PyG's listed layers and nowhere else, since it may come from a stranger's run."""
    if isinstance(conv, type):
        return conv
    require_listed(conv)
    import torch_geometric.nn

    return getattr(torch_geometric.nn, conv)


def entry_of(source: type) -> Entry:
    return CONVOLUTIONS.get(_listed_ancestor(source), Entry())


def constructor_parameters(source: type) -> dict[str, inspect.Parameter]:
    """Follows `**kwargs` to the base classes, where it finds such as `aggr`."""
    found: dict[str, inspect.Parameter] = {}
    for base in source.__mro__[: source.__mro__.index(nn.Module)]:
        if "__init__" not in vars(base):
            continue
        _self, *parameters = inspect.signature(vars(base)["__init__"]).parameters.values()
        named = [one for one in parameters if one.kind in (one.POSITIONAL_OR_KEYWORD, one.KEYWORD_ONLY)]
        is_inherited = bool(found)
        for parameter in named:
            # What a base class requires, the subclass has given it already.
            if not (is_inherited and parameter.default is parameter.empty):
                found.setdefault(parameter.name, parameter)
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
            break
    return found


def default_arguments(source: type) -> dict[str, Any]:
    """gnnrun's values for what PyG requires. A user's subclass may no longer take them."""
    parameters = constructor_parameters(source)
    return {name: value for name, value in entry_of(source).defaults.items() if name in parameters}


def fillers_of(source: type) -> dict[str, Filler]:
    """How to work out each argument of `source` that is not the user's to give."""
    fillers = BY_ARGUMENT | BY_CLASS.get(_listed_ancestor(source), {})
    parameters = constructor_parameters(source)
    return {name: filler for name, filler in fillers.items() if name in parameters}


def changes_width(source: type) -> bool:
    """Whether it can be told an input and an output width. Other layers work at one width."""
    filled = fillers_of(source).keys()
    has_both = not filled.isdisjoint(INPUT_WIDTHS) and not filled.isdisjoint(OUTPUT_WIDTHS)
    return has_both or (has_inner_module(source) and filled.isdisjoint(ONE_WIDTH))


def has_inner_module(source: type) -> bool:
    """Whether it is given an MLP or a layer that maps its input to its output."""
    return not fillers_of(source).keys().isdisjoint({"nn", "local_nn", "conv"})


def construct(source: type[nn.Module], sizes: Sizes, args: dict[str, Any]) -> nn.Module:
    """`args` are the user's."""
    from torch_geometric.nn.resolver import activation_resolver

    parameters = constructor_parameters(source)
    arguments = default_arguments(source) | args
    if "act" in args and isinstance(parameters["act"].default, nn.Module):  # A config cannot hold a module.
        arguments["act"] = None if args["act"] is None else activation_resolver(args["act"])
    if "cached" in parameters:
        arguments["cached"] = False
    return source(**arguments, **{name: filler(sizes) for name, filler in fillers_of(source).items()})


def pna_degrees(histogram: tuple[int, ...]) -> torch.Tensor:
    """PNA's `deg`. It divides by the mean degree, so a graph without edges counts as one whose nodes have one each."""
    has_edges = any(histogram[1:])
    return torch.tensor(histogram if has_edges else (0, 1))


def _listed_ancestor(source: type) -> str:
    """The name of the nearest class in `CONVOLUTIONS` that it is or extends, or else nothing."""
    of_pyg = [base.__name__ for base in source.__mro__ if base.__module__.startswith("torch_geometric.")]
    return next((name for name in of_pyg if name in CONVOLUTIONS), "")


def _local_layer(sizes: Sizes) -> nn.Module:
    from torch_geometric.nn import GINConv, GINEConv

    mlp = sizes.mlp(sizes.inputs)
    return GINEConv(mlp, edge_dim=sizes.facts.edge_channels) if sizes.facts.edge_channels else GINConv(mlp)


def _sage_layer(sizes: Sizes) -> nn.Module:
    from torch_geometric.nn import SAGEConv

    return SAGEConv(sizes.inputs, sizes.outputs)


BY_ARGUMENT: dict[str, Filler] = {
    **dict.fromkeys(INPUT_WIDTHS, lambda sizes: sizes.inputs),
    **dict.fromkeys(OUTPUT_WIDTHS + ONE_WIDTH, lambda sizes: sizes.outputs),
    **dict.fromkeys(("edge_dim", "in_edge_channels"), lambda sizes: sizes.facts.edge_channels or None),
    **dict.fromkeys(("num_relations", "num_edge_types"), lambda sizes: max(1, sizes.facts.relations)),
    "num_node_types": lambda sizes: max(1, sizes.facts.node_types),
    "deg": lambda sizes: pna_degrees(sizes.facts.degree_histogram),
    "nn": lambda sizes: sizes.mlp(sizes.inputs),
}
BY_CLASS: dict[str, dict[str, Filler]] = {
    "CGConv": {"dim": lambda sizes: sizes.facts.edge_channels},
    "DirGNNConv": {"conv": _sage_layer},
    "EdgeConv": {"nn": lambda sizes: sizes.mlp(2 * sizes.inputs)},
    "FiLMConv": {"nn": lambda sizes: None},  # It then makes its own.
    "GMMConv": {"dim": lambda sizes: sizes.facts.edge_channels},
    "GPSConv": {"conv": _local_layer},
    "NNConv": {"nn": lambda sizes: sizes.mlp(sizes.facts.edge_channels, sizes.inputs * sizes.outputs)},
    "PointGNNConv": {
        "mlp_h": lambda sizes: sizes.mlp(sizes.inputs, sizes.facts.dimensions),
        "mlp_f": lambda sizes: sizes.mlp(sizes.inputs + sizes.facts.dimensions),
        "mlp_g": lambda sizes: sizes.mlp(sizes.outputs),
    },
    "PointNetConv": {"local_nn": lambda sizes: sizes.mlp(sizes.inputs + sizes.facts.dimensions)},
    "PointTransformerConv": {"pos_nn": lambda sizes: sizes.mlp(sizes.facts.dimensions)},
}
