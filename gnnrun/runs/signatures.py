"""A constructor's signature is the list of options that it takes, and its annotations say which values."""

import functools
import inspect
import typing
from typing import Any, NamedTuple

from pydantic import ConfigDict, TypeAdapter, ValidationError

from gnnrun.errors import suggest
from gnnrun.store.spelling import as_typed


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


def check_value(name: str, value: Any, annotation: Any) -> list[str]:
    """What is wrong with the option `name`, if anything."""
    try:
        _adapter(annotation).validate_python(value, strict=True)
    except ValidationError as error:
        demands = dict.fromkeys(found["msg"].removeprefix("Input should be ") for found in error.errors())
        problem = f"{name}={as_typed(value)} must be {' or '.join(demands)}."
        hint = suggest(value, _literals(annotation)) if isinstance(value, str) else ""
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
