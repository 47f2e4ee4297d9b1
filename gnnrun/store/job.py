"""One run to be made."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from gnnrun.store.settings import EXTRAS, REPLICATES
from gnnrun.store.spelling import as_override, escaped, spell

if TYPE_CHECKING:  # It brings in pydantic, for which the answer to a mistyped option should not wait.
    from gnnrun.store.config import Config

MOST_JOBS = 10_000


@dataclass(frozen=True)
class Job:
    """A config, and its place in the sweep that it belongs to."""

    config: "Config"
    swept: dict[str, str] = field(default_factory=dict)
    """This job's value of each key that the sweep varies."""
    typed: tuple[str, ...] = ()
    """The keys that the user set."""
    overrides: tuple[str, ...] = ()
    """What makes this one job of the config files, as Hydra keeps it: `key=value`, with no sweep."""
    command: str = ""
    """The command line that asked for it, without secrets."""

    def with_values(self, values: Mapping[str, Any]) -> "Job":
        """A copy whose config has these final values, and whose overrides say so."""
        lines = {line.partition("=")[0].lstrip("+~"): line for line in self.overrides}
        for key, value in values.items():
            prefix = "+" if lines.get(key, "").startswith("+") else ""
            lines[key] = f"{prefix}{key}={as_override(escaped(value))}"
        return replace(self, config=self.config.with_values(values), overrides=tuple(lines.values()))

    @property
    def setting(self) -> dict[str, str]:
        """The swept values that the job shares with its repeats on other seeds and folds. They name its row."""
        return {key: value for key, value in self.swept.items() if key not in (*REPLICATES, *EXTRAS)}

    @property
    def name(self) -> str:
        """What people see the job called, such as `gcn layers=2 seed=0`."""
        shown = {key: value for key, value in self.swept.items() if key not in ("model", "seed")}
        shown["seed"] = str(self.config.seed)
        return f"{self.config.model.choice} {spell(shown)}"
