"""What each form of features learns from the training rows. It is saved with the run, and applied to new data."""

from dataclasses import dataclass
from typing import Annotated, Literal, TypeVar

from pydantic import Field, SkipValidation
from torch import Tensor

from gnnrun.errors import InputError

UsersNames = SkipValidation[list[str]]
"""Names from the data. A user's own data set may give numbers here, which must come back as they were."""


@dataclass(frozen=True, eq=False, kw_only=True)
class ArrayState:
    """A blank becomes `fill`, and then x becomes (x − `centre`) / `scale`. Each is [columns]."""

    kind: Literal["array"] = "array"
    names: UsersNames
    """In every state: a name for each column that the model gets."""
    fill: Tensor
    centre: Tensor
    scale: Tensor
    kept: Tensor | None = None
    """A mask of the data's columns, if some were left out."""


@dataclass(frozen=True, eq=False, kw_only=True)
class TableState:
    """The numeric columns come first, and then one column for each category of each vocabulary."""

    kind: Literal["table"] = "table"
    names: list[str]
    numeric: dict[str, str]
    """Whether each numeric column holds a `number` or a `date`."""
    scaling: ArrayState
    vocabularies: dict[str, list[str]]


@dataclass(frozen=True, eq=False, kw_only=True)
class CodeState:
    kind: Literal["codes"] = "codes"
    names: list[str]
    codes: dict[str, list[int]]
    """For each column of the data, the codes that get a column of their own."""


@dataclass(frozen=True, eq=False, kw_only=True)
class IdentityState:
    """`names` are the ids of the nodes that training had."""

    kind: Literal["identity"] = "identity"
    names: UsersNames


@dataclass(frozen=True, eq=False, kw_only=True)
class TypedState:
    kind: Literal["typed"] = "typed"
    names: list[str]
    types: "dict[str, FeatureState]"


FeatureState = Annotated[ArrayState | TableState | CodeState | IdentityState | TypedState, Field(discriminator="kind")]

State = TypeVar("State")


def as_form(state: object, form: type[State]) -> State:
    """`state`, if it was fitted on data of this form."""
    if not isinstance(state, form):
        raise InputError(
            "The model was trained on features of another form (a table, arrays, codes, typed nodes, or none). Give "
            "the data in the form that it was trained on."
        )
    return state
