"""One run to be made."""

import copy
import functools
import re
from dataclasses import dataclass, field
from typing import Any

GROUPS = ("dataset", "graph", "split", "task", "model", "trainer")
REPLICATES = ("seed", "split.fold")
"""Runs that differ only in these are repeats of one setting."""

IN_SWEEP = "variant:"
"""`init_from=variant:NAME` names the run of that variant, with the same seed and fold, in the same sweep."""
ARCHITECTURE = ("model", "layers", "hidden", "self_loops", "normalization", "aggregation", "skip", "feature_norm")

MOST_JOBS = 10_000

Config = dict[str, Any]


@dataclass(frozen=True)
class Job:
    """`config` is resolved and plain; each group's `_choice_` names its file. `swept` has this job's value of each
    swept key, and `typed` the keys that the user set."""

    config: Config
    swept: dict[str, str] = field(default_factory=dict)
    typed: tuple[str, ...] = ()

    @property
    def setting(self) -> dict[str, str]:
        return {key: value for key, value in self.swept.items() if key not in REPLICATES}

    @property
    def name(self) -> str:
        shown = {key: value for key, value in self.swept.items() if key not in ("model", "seed")}
        return f"{self.choice('model')} {spell(shown | {'seed': self.config['seed']})}"

    def choice(self, group: str) -> str:
        return self.config[group]["_choice_"]


def architecture(config: Config) -> dict[str, Any]:
    """The options that an encoder's weights are tied to."""
    flat = flatten(config)
    # These keys become overrides under `init_from`, so those of a stranger's run must be plain names of options.
    options = (key for key in flat if re.fullmatch(r"model(\.[A-Za-z]\w*)+", key))
    own = [key for key in options if not key.endswith(("dropout", "decay", "lipschitz"))]
    return {key: flat[key] for key in (*ARCHITECTURE, *own)}


def with_values(config: Config, values: dict[str, Any]) -> Config:
    changed = copy.deepcopy(config)
    for key, value in values.items():
        *groups, name = key.split(".")
        functools.reduce(dict.__getitem__, groups, changed)[name] = value
    return changed


def spell(values: dict[str, Any]) -> str:
    return " ".join(f"{key}={as_typed(value)}" for key, value in values.items())


def as_typed(value: Any) -> str:
    """A value as the command line would have it."""
    if isinstance(value, list):
        return f"[{','.join(map(as_typed, value))}]"
    return "null" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def flatten(config: Config) -> dict[str, Any]:
    """Values under the keys that the command line uses."""
    flat: dict[str, Any] = {}
    for key, value in config.items():
        if isinstance(value, dict):
            flat |= {key if inner == "_choice_" else f"{key}.{inner}": item for inner, item in flatten(value).items()}
        else:
            flat[key] = value
    return flat
