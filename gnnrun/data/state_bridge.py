"""BRIDGE: until the preprocessors have typed states."""

from dataclasses import asdict, is_dataclass
from typing import Any

from gnnrun.data.feature_states import ArrayState, IdentityState, TableState, TypedState


def to_plain(value: Any) -> Any:
    if is_dataclass(value) and not isinstance(value, type):
        return asdict(value)
    return {key: to_plain(item) for key, item in value.items()} if isinstance(value, dict) else value


def to_typed(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    value = {key: to_typed(item) for key, item in value.items()}
    if "names" not in value:
        return value
    if "identity" in value or value.get("kind") == "identity":
        return IdentityState(names=value["names"])
    for key, form in (("fill", ArrayState), ("vocabularies", TableState), ("types", TypedState)):
        if key in value:
            return form(**value)
    return value
