"""A constructor's signature is the list of options that it takes, and its annotations say which values."""

import functools
import inspect
import typing
from collections.abc import Mapping
from typing import Any, NamedTuple

from pydantic import ConfigDict, TypeAdapter, ValidationError

from gnnrun.errors import suggest
from gnnrun.store.spelling import as_typed

PLAIN_TYPES = (int, float, bool, str, int | None, float | None, bool | None, str | None)
"""The annotations of PyG's that values are checked against. Others are too narrow, as `Tuple` is for a list."""


class Parameter(NamedTuple):
    annotation: Any
    is_required: bool


@functools.cache
def parameters_of(source: type) -> dict[str, Parameter]:
    """Follows `**options` to the base classes. A base class's positional arguments are the subclass's to fill in."""
    found: dict[str, Parameter] = {}
    constructors = [vars(base)["__init__"] for base in source.__mro__[:-1] if "__init__" in vars(base)]
    for constructor in constructors:
        annotations = _annotations(constructor)
        _self, *parameters = inspect.signature(constructor).parameters.values()
        for parameter in parameters:
            is_own_positional = parameter.kind is parameter.POSITIONAL_OR_KEYWORD and constructor is constructors[0]
            if parameter.kind is parameter.KEYWORD_ONLY or is_own_positional:
                is_required = parameter.default is parameter.empty
                found.setdefault(parameter.name, Parameter(annotations.get(parameter.name, Any), is_required))
        if not any(parameter.kind is parameter.VAR_KEYWORD for parameter in parameters):
            break
    return found


def problems_with_arguments(
    label: str, key: str, values: Mapping[str, Any], parameters: Mapping[str, Parameter], *, only_plain: bool = True
) -> list[str]:
    """What is unknown, of the wrong type or missing among the `values` that a config has under `key`.

    With `only_plain`, which is for classes in PyG's form, only `PLAIN_TYPES` are checked. A null is left to the
    class too, since PyG does not always annotate that it takes one.
    """
    problems = []
    for name, value in values.items():
        if name not in parameters:
            problems.append(f"{label} has no option {key}.{name}. {suggest(str(name), list(parameters))}")
        elif value is None and parameters[name].is_required:
            problems.append(f"{label} needs {key}.{name}=...")
        elif not only_plain or (value is not None and parameters[name].annotation in PLAIN_TYPES):
            problems += check_value(f"{key}.{name}", value, parameters[name].annotation)
    plus = "" if "[" in key else "+"  # What is in a list can only be added in its file.
    missing = [name for name, parameter in parameters.items() if parameter.is_required and name not in values]
    return problems + [f"{label} needs {plus}{key}.{name}=..." for name in missing]


def check_value(name: str, value: Any, annotation: Any) -> list[str]:
    """What is wrong with the option `name`, if anything."""
    try:
        _adapter(annotation).validate_python(value, strict=True)
    except ValidationError as error:
        demands = dict.fromkeys(found["msg"].removeprefix("Input should be ") for found in error.errors())
        problem = f"{name}={as_typed(value)} must be {' or '.join(demands)}."
        can_be_a_slip = isinstance(value, str) and len(value) > 3  # `mae` is one letter from `mse`, and means another.
        hint = suggest(value, _literals(annotation)) if can_be_a_slip else ""
        # The message already lists the choices, so only a near miss is worth adding.
        return [f"{problem} {hint}" if hint.startswith("Did you mean") else problem]
    return []


def _annotations(constructor: Any) -> dict[str, Any]:
    try:
        return typing.get_type_hints(constructor, include_extras=True)
    except NameError:  # A user's class may name types that it imports only for the type checker.
        return {}


@functools.cache
def _adapter(annotation: Any) -> TypeAdapter:
    return TypeAdapter(annotation, config=ConfigDict(arbitrary_types_allowed=True))


def _literals(annotation: Any) -> list[str]:
    if isinstance(annotation, str):
        return [annotation]
    return [choice for inner in typing.get_args(annotation) for choice in _literals(inner)]
