"""The contract that every preprocessor keeps."""

from dataclasses import asdict, dataclass
from typing import Any, ClassVar, Generic, TypeVar

from gnnrun.errors import InputError
from gnnrun.graphs.builders.builder import Builder
from gnnrun.graphs.builders.nodes import Nodes

State = TypeVar("State")


@dataclass(frozen=True, eq=False)
class Preprocessor(Generic[State]):
    """Turns one kind of record into the graphs that a model reads. It holds no data, only what it has fitted.

    Each subclass has two methods, whose arguments depend on the record:

    - `fit`, a class method, learns scales, vocabularies and edges. It must read only the training part, which the
      caller names. All that it learns goes into `state`, a frozen dataclass of tensors and plain containers.
    - `transform` applies that to any record of the kind, the run's own or a new one. It learns nothing, and raises
      `InputError` if the record lacks what the model was trained on.
    """

    builder: Builder
    state: State

    node_kinds: ClassVar[tuple[type[Nodes], ...]]
    """What it can tell a builder."""
    builder_choices: ClassVar[str]
    """The message for a builder that takes none of those."""

    def __post_init__(self) -> None:
        self.require_builder(self.builder)

    @classmethod
    def require_builder(cls, builder: Builder) -> None:
        if not set(cls.node_kinds) & set(builder.takes):
            raise InputError(cls.builder_choices)

    def state_dict(self) -> dict[str, Any]:
        return asdict(self.state)  # type: ignore[call-overload]
