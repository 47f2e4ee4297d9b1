"""Checking the options of PyG's layers and whole models against their signatures, and building the latter."""

import inspect
from collections.abc import Collection
from typing import Any

from torch import nn

from gnnrun.errors import InputError, suggest
from gnnrun.models.encoder import Encoder
from gnnrun.models.encoders.pyg.arguments import (
    NOT_FOR_USERS,
    Facts,
    constructor_parameters,
    conv_class,
    entry_of,
    fillers_of,
)
from gnnrun.models.encoders.pyg.whole import FILLED_IN, ROOT_OPTIONS, WholeModel, model_parameters
from gnnrun.options import Depth, Rate, Width
from gnnrun.runs.signatures import Parameter, check_value

Parameters = dict[str, inspect.Parameter]
ROOT_PARAMETERS = {
    "hidden": Parameter(Width, True),
    "layers": Parameter(Depth, True),
    "dropout": Parameter(Rate, False),
}
PLAIN_TYPES = (int, float, bool, str, int | None, float | None, bool | None, str | None)
"""The annotations that values are checked against. Any other is left to the class, which is tried out before a run."""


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
    args = {} if args is None else args
    label = f"model.conv={source.__name__}"
    parameters = constructor_parameters(source)
    filled = fillers_of(source)
    problems = _problems_with_values(label, "model.args", args, parameters, filled)
    given = {*args, *filled, *entry_of(source).defaults}
    return problems + [f"{label} needs +model.args.{name}=..." for name in _required(parameters) if name not in given]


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
    problems += _problems_with_values(label, "model", own, parameters, (*FILLED_IN, *ROOT_OPTIONS))
    given = {*options, *FILLED_IN, *ROOT_OPTIONS}
    return problems + [f"{label} needs +model.{name}=..." for name in _required(parameters) if name not in given]


def build_whole_model(source: type, options: dict[str, Any], root: dict[str, Any], facts: dict[str, Any]) -> Encoder:
    arguments = options | {name: root[option] for name, option in ROOT_OPTIONS.items() if option in root}
    of_data = Facts(**{name: facts[name] for name in Facts._fields})
    return WholeModel(source, arguments, facts["in_channels"], facts["out_channels"], of_data)


def _problems_with_values(
    label: str, prefix: str, values: dict[str, Any], parameters: Parameters, filled: Collection[str]
) -> list[str]:
    options = [name for name in parameters if name not in filled and name not in NOT_FOR_USERS]
    problems = []
    for name, value in values.items():
        key = f"{prefix}.{name}"
        if name not in parameters:
            problems.append(f"{label} has no option {key}. {suggest(str(name), options)}")
        elif name in filled:
            problems.append(f"{key} is filled in from the data and hidden. Leave it out.")
        elif name in NOT_FOR_USERS:
            problems.append(f"{key} cannot be set, since {NOT_FOR_USERS[name]}. Leave it out.")
        elif parameters[name].annotation in PLAIN_TYPES:
            problems += check_value(key, value, parameters[name].annotation)
    return problems


def _required(parameters: Parameters) -> list[str]:
    return [name for name, parameter in parameters.items() if parameter.default is parameter.empty]
