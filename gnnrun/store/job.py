"""One run to be made."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

from gnnrun.store.followers import Followers, is_label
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
    followers: Followers | None = None
    """In a search, the options that change with a searched one or with the seed."""

    def with_values(self, values: Mapping[str, Any]) -> "Job":
        """A copy whose config has these final values, and whose overrides say so."""
        lines = {line.partition("=")[0].lstrip("+~"): line for line in self.overrides}
        for key, value in values.items():
            prefix = "+" if lines.get(key, "").startswith("+") else ""
            lines[key] = f"{prefix}{key}={as_override(escaped(value))}"
        config = self.config.with_values({key: value for key, value in values.items() if self._is_an_option(key)})
        followers = None if self.followers is None else self.followers.with_values(values)
        if followers is not None:
            config = followers.applied_to(config)
        return replace(self, config=config, overrides=tuple(lines.values()), followers=followers)

    def options_set_by(self, key: str) -> list[str]:
        """The key, unless it is one of the user's own, and what follows it. MLflow's labels are left out."""
        following = [] if self.followers is None else self.followers.of(key)
        return [option for option in (key, *following) if self._is_an_option(option) and not is_label(option)]

    def _is_an_option(self, key: str) -> bool:
        return key.partition(".")[0] in dict(self.config)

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
