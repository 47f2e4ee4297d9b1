"""What each form of features learns from the training rows. It is saved with the run, and applied to new data."""

from dataclasses import dataclass, field
from typing import Annotated, Literal, TypeVar

from pydantic import Field, SkipValidation
from torch import Tensor

from gnnrun.errors import InputError
from gnnrun.options import CellFormat

UsersNames = SkipValidation[list[str]]
"""Names from the data. A user's own data set may give numbers here, which must come back as they were."""
Cycle = Literal["time of day", "day of week", "time of year"]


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
class QuantileState:
    """A value becomes a normal score, by straight lines between the `knots`."""

    knots: Tensor
    """Values of the training rows, rising from the least to the greatest."""
    scores: Tensor


@dataclass(frozen=True, eq=False, kw_only=True)
class TermState:
    """The tags or the words that get a column each."""

    kind: Literal["tags", "text"]
    keys: list[str]
    separator: str | None = None
    """Between tags."""
    idf: Tensor | None = None
    """[keys]: the weight of each word."""


@dataclass(frozen=True, eq=False, kw_only=True)
class TableState:
    """Features come in the order of these fields: numbers, categories, terms, quantiles, cycles and flags."""

    kind: Literal["table"] = "table"
    names: list[str]
    numeric: dict[str, str]
    """Whether each numeric column holds a `number` or a `date`."""
    scaling: ArrayState
    vocabularies: dict[str, list[str]]
    terms: dict[str, TermState] = field(default_factory=dict)
    quantiles: dict[str, QuantileState] = field(default_factory=dict)
    """For the numbers with a long tail."""
    cycles: dict[str, list[Cycle]] = field(default_factory=dict)
    """For the dates that go through any."""
    flagged: list[str] = field(default_factory=list)
    """The columns that get a flag for their blanks."""
    may_be_sparse: bool = False
    """Whether the features are a sparse tensor if they are wide."""
    formats: dict[str, CellFormat] = field(default_factory=dict)
    """A few new cells, such as `8.250` or `03/04/2023`, may not show theirs."""

    @property
    def columns(self) -> list[str]:
        """Those of the table that are read."""
        return [*self.numeric, *self.vocabularies, *self.terms]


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


@dataclass(frozen=True, eq=False, kw_only=True)
class SparseState:
    """The features with these `keys` are kept, and each is divided by its `scale`."""

    kind: Literal["sparse"] = "sparse"
    names: list[str]
    keys: list[str]
    scale: Tensor
    width: int | None
    """Of training's matrix, if the keys are positions in one."""
    label_copies: list[str] = field(default_factory=list)
    """The keys that were left out for copying the label."""


@dataclass(frozen=True, eq=False, kw_only=True)
class JoinedState:
    """The features of the table of nodes, if it has any, and then those of `dataset.node_features`."""

    kind: Literal["joined"] = "joined"
    names: list[str]
    own: "FeatureState | None"
    added: "FeatureState"


FeatureState = Annotated[
    ArrayState | TableState | CodeState | IdentityState | TypedState | SparseState | JoinedState,
    Field(discriminator="kind"),
]

State = TypeVar("State")


def as_form(state: object, form: type[State]) -> State:
    """`state`, if it was fitted on data of this form."""
    if not isinstance(state, form):
        raise InputError(
            "The model was trained on features of another form (a table, arrays, codes, typed nodes, or none). Give "
            "the data in the form that it was trained on."
        )
    return state
