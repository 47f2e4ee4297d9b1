"""The JSON files that say what is to be run: job.json, sweep.json, search.json and winner.json.

Each class lists a file's keys in their stored order. A file that lacks one of them, once migrated, is damaged.
"""

from typing import Annotated, Any

from pydantic import BaseModel, Field

from gnnrun.store.config import Config
from gnnrun.store.followers import Followers
from gnnrun.store.job import Job
from gnnrun.store.migrations.records import FORMAT

ModuleName = Annotated[str, Field(pattern=r"^[^./\\]+(\.[^./\\]+)*$")]
"""It names a file in the copy of the user's code, so it must not lead out of that folder."""


class StoredFile(BaseModel):
    """The content of a JSON file. A field that is None, or that was never set, is not written."""

    format: int = FORMAT

    def to_plain(self) -> dict[str, Any]:
        fields = self.model_dump(exclude_unset=True, exclude_none=True)
        return {"format": self.format, **fields}


class CopiedModule(BaseModel):
    path: str
    """Where the original was."""
    sha256: str


class InstalledModule(BaseModel):
    version: str
    sha256: str


class Code(BaseModel):
    """The code from outside gnnrun that was used: the modules copied into the folder, and the installed ones."""

    modules: dict[ModuleName, CopiedModule]
    installed: dict[str, InstalledModule]


class JobRecord(StoredFile):
    """job.json: what it takes to train a run again if its result.json is lost."""

    config: Config
    swept: dict[str, str]
    sweep: str
    """The name of the sweep's folder, or of the run's own if it ran alone."""
    data_fingerprint: str
    """Empty if it is not known."""
    overrides: tuple[str, ...] = ()
    command: str = ""
    code: Code | None = None


class StoredJob(BaseModel):
    """The fields of a `Job`."""

    config: Config
    swept: dict[str, str]
    typed: tuple[str, ...] = ()
    overrides: tuple[str, ...] = ()
    command: str = ""
    followers: Followers | None = None

    @property
    def job(self) -> Job:
        return Job(self.config, self.swept, self.typed, self.overrides, self.command, self.followers)


class PlannedJob(StoredJob):
    run: str
    """The name of the folder that the job has, or will have."""
    fingerprint: str


class SweepRecord(StoredFile):
    """sweep.json: the jobs of a sweep, and the command that made them."""

    command: str
    jobs: Annotated[list[PlannedJob], Field(min_length=1)]
    code: Code | None = None
    extensions: tuple[str, ...] = ()
    """The later commands that added jobs."""
    trial_seeds: tuple[int, ...] = ()
    """If the jobs are the winners of a search, the seeds on which its trials chose them. Otherwise it is empty."""


class Choices(BaseModel):
    """The values that a search may try for one option."""

    choices: Annotated[list[Any], Field(min_length=1)]

    @property
    def extremes(self) -> list[Any]:
        """The values to check before the search starts."""
        return self.choices


class Interval(BaseModel):
    """The range in which a search may try one option. With whole numbers at its ends, it holds whole numbers."""

    low: int | float
    high: int | float
    log: bool

    @property
    def extremes(self) -> list[Any]:
        """The values to check before the search starts."""
        return [self.low, self.high]

    @property
    def is_whole(self) -> bool:
        return isinstance(self.low, int)

    def rounded(self, value: float) -> float:
        """To three digits unless it is whole, so that a winner can be read and typed."""
        short = value if self.is_whole else float(f"{value:.3g}")
        return min(max(short, self.low), self.high)


Space = dict[str, Choices | Interval]
"""What a search may try, by the option's key."""


class SearchRecord(StoredFile):
    """search.json: what a search looks through. Its trials are in Optuna's journal beside it."""

    bases: Annotated[list[StoredJob], Field(min_length=1)]
    """A job for each combination of the config files that are searched over, and of the values of `each`."""
    space: Space
    trials: int
    reruns: int
    command: str
    fingerprints: list[str]
    """Of the data of each base."""
    code: Code | None = None
    each: tuple[str, ...] = ()
    """The keys that part the search into cells. Each cell has `trials` trials of its own, and its own winner."""
    leaves_out_folds: bool = False
    """Whether it is on one fold of a split that has several."""


class WinnerRecord(StoredFile):
    """winner.json: the name of the sweep that runs a search's best trials again."""

    sweep: str
