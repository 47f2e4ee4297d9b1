"""Writing a stored option as an override."""

from typing import Any

from gnnrun.store.spelling import GROUPS, as_override, escaped


def final_override(key: str, value: Any) -> str:
    """The value is no interpolation."""
    return override_of(key, escaped(value))


def override_of(key: str, value: Any) -> str:
    """`++` sets an option of a group whether or not the group's file lists it."""
    group, _, option = key.partition(".")
    prefix = "++" if group in GROUPS and option else ""
    return f"{prefix}{key}={as_override(value)}"
