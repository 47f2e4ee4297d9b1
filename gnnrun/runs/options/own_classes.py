"""Refusing, in a line, the slips in a user's own classes that would give a wrong result or a long traceback."""

import dis
from dataclasses import asdict
from types import FunctionType

from gnnrun.errors import InputError
from gnnrun.models.encoder import Encoder
from gnnrun.models.model import Head
from gnnrun.tasks.task import Task

IDLE_IS_NOT_READ = "`idle` is not read. Return that dict from a method unused_options()."


def require_head_from_predictor(task_class: type[Task]) -> None:
    """On new data there is no task, and the predictor's head would silently take the place of one that it had set.

    For the same reason this has only the class to look at.
    """
    for base in task_class.__mro__:
        constructor = vars(base).get("__init__")
        is_users = not base.__module__.startswith(("gnnrun.", "torch."))
        if is_users and isinstance(constructor, FunctionType) and _sets_a_head_of_its_own(constructor):
            raise InputError(
                f"{base.__name__} sets self.head, which a saved run cannot rebuild. Return the head from make_head in "
                f"a subclass of its predictor, and name that class in {base.__name__}.predictor_class."
            )


def require_contract(built: object, label: str) -> None:
    """`built` is any component, and `label` is how it was chosen, such as `model=mine`."""
    if isinstance(getattr(built, "idle", None), dict):
        raise InputError(f"{label}: {IDLE_IS_NOT_READ}")
    if isinstance(built, Encoder):
        _require_flags_in_capabilities(built, label)
    if isinstance(built, Task) and not isinstance(built.head, Head):
        raise InputError(
            f"{label}: make_head returned a {type(built.head).__name__}. Make it a subclass of a head in "
            "gnnrun.models.heads, such as NodeHead, or of gnnrun.models.model.Head."
        )


def _sets_a_head_of_its_own(constructor: FunctionType) -> bool:
    assigned = [step.argval for step in dis.get_instructions(constructor) if step.opname == "STORE_ATTR"]
    return "head" in assigned and "make_head" not in constructor.__code__.co_names


def _require_flags_in_capabilities(encoder: Encoder, label: str) -> None:
    for name, declared in asdict(encoder.capabilities).items():
        flag = getattr(encoder, name, declared)
        if flag != declared:
            raise InputError(f"{label}: `{name}` is not read. Set self.capabilities = Capabilities({name}={flag!r}).")
