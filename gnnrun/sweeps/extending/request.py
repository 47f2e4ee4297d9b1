"""What the command line asks of a sweep that is to grow."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from gnnrun.errors import InputError
from gnnrun.store.config import Config
from gnnrun.store.job import Job
from gnnrun.store.settings import FOLDERS, NAMING, affects_scores
from gnnrun.store.spelling import GROUPS
from gnnrun.store.user_code.code import UserCode

PICKS_FILES = (*GROUPS, *NAMING)


class Change(NamedTuple):
    """One value for one option."""

    key: str
    value: Any
    line: str
    """The override that sets it."""


Axes = dict[str, list[Change]]


class ConfigFiles(Protocol):
    """Today's config files, as the command line reads them."""

    def names_any_of_its_own(self, config: Config) -> bool:
        """Whether a stored config leads to files that the user has not named in this command."""

    def axes(self, stored: list[Config], code: UserCode) -> Axes:
        """The values that were typed. The classes of the `stored` configs say which of them are paths or names."""

    def compose(self, stored: Config, lines: list[str], code: UserCode) -> list[Job]:
        """The jobs that these overrides make of the files that the `stored` config came from."""

    def value_of(self, key: str, stored: Config, lines: list[str], code: UserCode) -> Any:
        """What those files give a key that is no option, such as a group of the user's own. None if they lack it."""

    def data_dir(self) -> str:
        """Where this user keeps public data sets."""


@dataclass(frozen=True)
class Extension:
    files: ConfigFiles
    command: str
    trust: bool


def axes_among(typed: Axes, old_axes: list[str]) -> list[str]:
    """The typed keys that tell jobs apart. The others, such as `device` and `refit`, only hold for the new jobs."""
    axes = []
    for key, changes in typed.items():
        if key in FOLDERS and key in old_axes:
            raise InputError(f"{key} is an axis of this sweep, and cannot take new values. Start a new sweep.")
        if affects_scores(key) or key in old_axes:
            axes.append(key)
        elif len(changes) > 1:
            raise InputError(f"{key} takes one value, which holds for all new jobs.")
    if not axes:
        raise InputError(
            f"{next(iter(typed))} would hold only for new jobs, since a run keeps its options. Add some, as with "
            "'seed=range(8)', or leave it out."
        )
    return axes


def require_fresh_seeds(typed: Axes, axes: list[str], trial_seeds: tuple[int, ...]) -> None:
    """They are all that the winners of a search can take."""
    first = max(trial_seeds) + 1
    example = f"'seed=range({first},{first + 10})'"
    for key in axes:
        if key != "seed":
            raise InputError(
                f"The winners of a search take only more seeds, as in {example}. With another {key} they would not be "
                "what it chose: start a new search."
            )
    for change in typed["seed"]:
        if change.value in trial_seeds:
            raise InputError(
                f"seed={change.value} is the seed of the search's trials. The winners were chosen for doing well on "
                f"it, so it would flatter them. Give fresh seeds, as in {example}."
            )
