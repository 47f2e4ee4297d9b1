"""The `mlflow` options that label a run: its experiment, name and tags. Each of their values is text."""

from typing import Any

from gnnrun.cli.config.files.merging import TAGS
from gnnrun.errors import InputError
from gnnrun.store.spelling import as_typed, flatten

LONGEST_NAME = 250


def checked_labels(options: dict[str, Any]) -> dict[str, Any]:
    """The `mlflow` section of a config, from its resolved values. A tag that is null is left out."""
    if not isinstance(options["tags"], dict | None):
        raise InputError("mlflow.tags must be a mapping, as in mlflow.tags={team:graphs}, or mlflow.tags.team=graphs.")
    tags = {}
    for name, value in flatten(options["tags"] or {}).items():
        if value is not None:
            tags[str(name)] = _text(f"{TAGS}.{name}", value)
    return {"experiment": _name("experiment", options), "run_name": _name("run_name", options), "tags": tags}


def _name(option: str, options: dict[str, Any]) -> str | None:
    if options[option] is None:
        return None
    if isinstance(options[option], list | dict):
        raise InputError(f"mlflow.{option} takes one name. Put it in quotes.")
    name = _text(f"mlflow.{option}", options[option])
    if not name.strip() or len(name) > LONGEST_NAME:
        raise InputError(f"mlflow.{option} needs a name of 1 to {LONGEST_NAME} characters, or null.")
    return name


def _text(key: str, value: object) -> str:
    text = as_typed(value)
    if "'_target_': " in text or key.endswith("._target_"):  # What `${model}` comes to.
        raise InputError(
            f"{key} takes in a whole group. For the name of a choice, write ${{hydra:runtime.choices.model}}."
        )
    return text
