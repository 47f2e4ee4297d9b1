"""Checking the options of PyG's layers and whole models against their signatures, and building the latter."""

import inspect
from collections.abc import Collection
from typing import Any

from torch import nn

from gnnrun.errors import InputError
from gnnrun.models.encoder import Encoder
from gnnrun.models.encoders.pyg.arguments import (
    NOT_FOR_USERS,
    Facts,
    constructor_parameters,
    conv_class,
    default_arguments,
    fillers_of,
)
from gnnrun.models.encoders.pyg.whole import FILLED_IN, ROOT_OPTIONS, WholeModel, model_parameters
from gnnrun.options import Depth, Rate, Width
from gnnrun.runs.options.signatures import Parameter, problems_with_arguments

Parameters = dict[str, inspect.Parameter]
ROOT_PARAMETERS = {
    "hidden": Parameter(Width, True),
    "layers": Parameter(Depth, True),
    "dropout": Parameter(Rate, False),
}


def problems_with_conv(conv: object, args: object) -> list[str]:
    """For `model=pyg`. A value of the wrong type for either option is left to the check of its own signature."""
    if not isinstance(conv, str | type) or not isinstance(args, dict | None):
        return []
    if isinstance(conv, type) and not issubclass(conv, nn.Module):
        return [f"model.conv must be a subclass of MessagePassing or torch.nn.Module, and {conv.__name__} is not."]
    try:
        source = conv_class(conv)
    except InputError as error:
        return list(error.args)
    values = default_arguments(source) | ({} if args is None else args)
    label = f"model.conv={source.__name__}"
    return _problems_with_values(label, "model.args", values, constructor_parameters(source), fillers_of(source))


def is_pyg_model(source: type) -> bool:
    """By name, since PyG takes seconds to import."""
    is_of_pyg = any(base.__module__.startswith("torch_geometric.nn.models.") for base in source.__mro__)
    return is_of_pyg and issubclass(source, nn.Module) and not issubclass(source, Encoder)


def options_of_whole_model(source: type) -> dict[str, Parameter]:
    """What a `Component` checks and supplies: its root options, under gnnrun's names, and the facts about the data."""
    taken = model_parameters(source)
    roots = {root: ROOT_PARAMETERS[root] for name, root in ROOT_OPTIONS.items() if name in taken}
    return roots | dict.fromkeys(("in_channels", "out_channels", *Facts._fields), Parameter(Any, False))


def problems_with_whole_model(source: type, options: dict[str, Any], label: str) -> list[str]:
    """`options` are those under `model`."""
    parameters = model_parameters(source)
    at_the_root = [key for key in options if key in ROOT_OPTIONS]
    problems = [f"model.{key} is set at the root: {ROOT_OPTIONS[key]}=..." for key in at_the_root]
    own = {key: value for key, value in options.items() if key not in at_the_root}
    return problems + _problems_with_values(label, "model", own, parameters, (*FILLED_IN, *ROOT_OPTIONS))


def build_whole_model(source: type, options: dict[str, Any], root: dict[str, Any], facts: dict[str, Any]) -> Encoder:
    arguments = options | {name: root[option] for name, option in ROOT_OPTIONS.items() if option in root}
    if "dropout" in arguments:  # PyG's `MLP` takes anything but a float, such as 0, for a list.
        arguments["dropout"] = float(arguments["dropout"])
    of_data = Facts(**{name: facts[name] for name in Facts._fields})
    return WholeModel(source, arguments, facts["in_channels"], facts["out_channels"], of_data)


def _problems_with_values(
    label: str, prefix: str, values: dict[str, Any], parameters: Parameters, filled: Collection[str]
) -> list[str]:
    reserved = {name: f"cannot be set, since {reason}" for name, reason in NOT_FOR_USERS.items()}
    reserved |= dict.fromkeys(filled, "is filled in from the data and hidden")
    refused = [name for name in values if name in reserved and name in parameters]
    options = {
        name: Parameter(parameter.annotation, is_required=parameter.default is parameter.empty)
        for name, parameter in parameters.items()
        if name not in reserved
    }
    others = {name: value for name, value in values.items() if name not in refused}
    problems = [f"{prefix}.{name} {reserved[name]}. Leave it out." for name in refused]
    return problems + problems_with_arguments(label, prefix, others, options)
