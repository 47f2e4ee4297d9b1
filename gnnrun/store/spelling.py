"""How options and their values are written on the command line.

A mistyped option is refused with nothing more than this module, so it imports nothing slow.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

GROUPS = ("dataset", "graph", "transform", "split", "task", "model", "trainer")
"""The parts of a run. Each is chosen by the name of a config file, as in `model=gcn`."""

NO_TRANSFORM = {
    "_choice_": "none",
    "_target_": "gnnrun.graphs.transforms.transform.NoTransform",
    "data_encodings": True,
}
"""The section `transform` of a config that was written before there was one."""

IN_SWEEP = "variant:"
"""`init_from=variant:NAME` names the run of that variant, with the same seed and fold, in the same sweep."""

IN_MLFLOW = "runs:/"
"""`runs:/ID` names a run by its id in MLflow."""

EXPONENT = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)[eE][-+]?\d+\Z")
"""A number such as `1e-3`."""
BARE_WORD = re.compile(r"(?!(null|true|false|inf|nan)\Z)[a-z_/][\w./:-]*", re.ASCII | re.IGNORECASE)
"""Text that Hydra reads as that text without quotes."""


def as_typed(value: object) -> str:
    """A value as it would be typed: `null`, `true`, `[1,2]`."""
    if value is None:
        return "null"
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, list):
        items = ",".join(as_typed(item) for item in value)
        return f"[{items}]"
    return str(value)


def as_override(value: object) -> str:
    """As `as_typed`, with the quotes that Hydra needs to read the same value back. `${` stays an interpolation."""
    if isinstance(value, list):
        items = ",".join(as_override(item) for item in value)
        return f"[{items}]"
    if isinstance(value, dict):
        items = ",".join(f"{key}:{as_override(item)}" for key, item in value.items())
        return f"{{{items}}}"
    if not isinstance(value, str) or BARE_WORD.fullmatch(value):
        return as_typed(value)
    text = re.sub(r"(\\+)(?='|\Z)", r"\1\1", value)  # A backslash is an escape only in front of a quote.
    return "'" + text.replace("'", r"\'") + "'"


def escaped(value: Any) -> Any:
    """A final value, with each `${` in its text escaped so that OmegaConf takes it for no interpolation."""
    if isinstance(value, list):
        return [escaped(item) for item in value]
    if isinstance(value, dict):
        return {key: escaped(item) for key, item in value.items()}
    if isinstance(value, str):
        return re.sub(r"(\\*)\$\{", r"\1\1\\${", value)
    return value


def spell(values: Mapping[str, object]) -> str:
    """Options as they would be typed: `model=gcn layers=2`."""
    return " ".join(f"{key}={as_typed(value)}" for key, value in values.items())


def targets_in(value: object) -> Iterator[str]:
    """Each `_target_` at any depth of some lists and mappings."""
    if isinstance(value, dict) and "_target_" in value:
        yield str(value["_target_"])
    if isinstance(value, dict | list):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from targets_in(inner)


def flatten(nested: Mapping[str, Any]) -> dict[str, Any]:
    """Nested values under dotted keys, such as `model.heads`. A group's choice goes under the group's own name."""
    flat = {}
    for key, value in nested.items():
        if not isinstance(value, dict):
            flat[key] = value
            continue
        for inner_key, inner_value in flatten(value).items():
            name = key if inner_key == "_choice_" else f"{key}.{inner_key}"
            flat[name] = inner_value
    return flat
