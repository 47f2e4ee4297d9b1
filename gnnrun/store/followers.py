"""The options that follow a searched option or the seed through `${...}`, as in `weight_decay=${lr}`.

A search composes its config files once, with a placeholder in place of each such value. What comes of that is stored,
and a trial only fills it in. So neither a worker nor `gnnrun resume` reads a file or a variable, or calls a resolver.
"""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from gnnrun.store.settings import is_bookkeeping
from gnnrun.store.spelling import GROUPS, as_typed

if TYPE_CHECKING:  # It brings in pydantic, for which the answer to a mistyped option should not wait.
    from gnnrun.store.config import Config

PLACEHOLDER = re.compile(r"__value_of:([\w.-]+):__")
TAG = "mlflow.tags."


def placeholder(key: str) -> str:
    """Hydra reads it as plain text, with or without quotes."""
    return f"__value_of:{key}:__"


def keys_in(template: Any) -> list[str]:
    return PLACEHOLDER.findall(str(template))


def filled(template: Any, values: Mapping[str, Any]) -> Any:
    """As in OmegaConf, a value that stands alone keeps its type. A placeholder without a value stays."""
    if isinstance(template, list):
        return [filled(item, values) for item in template]
    if not isinstance(template, str):
        return template
    alone = PLACEHOLDER.fullmatch(template)
    if alone:
        return values.get(alone[1], template)
    return PLACEHOLDER.sub(lambda found: str(values.get(found[1], found[0])), template)


def is_label(key: str) -> bool:
    return key in ("mlflow.experiment", "mlflow.run_name") or key.startswith(TAG)


def may_follow(key: str) -> bool:
    """A stored search may be somebody else's, so this is no way to name a class or a folder."""
    return is_label(key) or not (is_bookkeeping(key) or key in GROUPS or "._" in key)


@dataclass(frozen=True)
class Followers:
    templates: dict[str, Any]
    """The value of each option that follows, with placeholders in it."""
    sources: dict[str, Any]
    """The present value of the seed and of each searched key. A key of the user's own has its value only here."""

    def __post_init__(self) -> None:
        for key, template in self.templates.items():
            if not may_follow(key) or not set(keys_in(template)) <= self.sources.keys():
                raise ValueError(f"{key} cannot follow {template}")

    def with_values(self, values: Mapping[str, Any]) -> "Followers":
        """An option that is given a value follows no longer."""
        templates = {key: template for key, template in self.templates.items() if key not in values}
        return Followers(templates, {key: values.get(key, value) for key, value in self.sources.items()})

    def of(self, source: str) -> list[str]:
        return [key for key, template in self.templates.items() if source in keys_in(template)]

    def applied_to(self, config: "Config") -> "Config":
        values: dict[str, Any] = {}
        tags = dict(config.mlflow.tags)
        for key, template in self.templates.items():
            value = filled(template, self.sources)
            if key.startswith(TAG):  # Its name may have dots.
                tags[key.removeprefix(TAG)] = as_typed(value)
            else:
                values[key] = as_typed(value) if is_label(key) else value
        return config.with_values(values | {"mlflow.tags": tags})
