"""What the command line asks of a sweep that is to grow."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from gnnrun.store.config import Config
from gnnrun.store.job import Job
from gnnrun.store.spelling import GROUPS
from gnnrun.store.user_code.code import UserCode

PICKS_FILES = (*GROUPS, "experiment", "variant")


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

    def data_dir(self) -> str:
        """Where this user keeps public data sets."""


@dataclass(frozen=True)
class Extension:
    files: ConfigFiles
    command: str
    trust: bool


def is_placing(key: str) -> bool:
    """Whether the option says where a job runs, reads or is filed. A job that differs only in those is no new job."""
    return key in ("device", "data_dir", "output_dir", "config_dirs", "config_file") or key.startswith("mlflow.")
