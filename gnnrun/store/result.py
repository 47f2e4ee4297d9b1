"""result.json: how a run stands, and what it scored."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

from gnnrun.store.config import Config
from gnnrun.store.job import Job
from gnnrun.store.records import Code, JobRecord, StoredFile

Status = Literal["running", "interrupted", "failed", "finished"]
PROGRESS_METRICS = ("best_epoch", "epochs_run", "train_seconds")
BOOSTING = "boosting"
BOOSTING_NEIGHBOURS = "boosting_neighbours"
SHUFFLED_GRAPH = "shuffled_graph"
"""Prefixes of test metrics: of boosting without and with the graph, and of the run's own model on shuffled edges."""


class Score(BaseModel):
    """Which of a run's metrics matter."""

    name: str
    """The metric that picks the best epoch."""
    lower_is_better: bool
    """Whether that is so for the first of `shown`."""
    shown: Annotated[list[str], Field(min_length=1)]
    """The metrics that tables show. Runs are compared on the first."""
    references: list[str]
    """The simple predictors, beside the baseline, whose scores tables show."""
    positive: str | None = None
    """The class that is predicted from a threshold on its probability, if one is. The metrics have that threshold."""
    history: Literal["rolling", "frozen"] | None = None
    """For data with times: what the held-out examples saw."""


class SplitSizes(BaseModel):
    """The number of items in each part of the split."""

    train: Annotated[int, Field(gt=0)]
    val: int
    test: int
    test_digest: str
    """Equal for two runs that were tested on the same items."""


class Diagnosis(BaseModel):
    """Whether training went well and, if not, what to try."""

    verdict: str
    evidence: str
    advice: str

    def sentence(self) -> str:
        finding = f"{self.verdict}: {self.evidence}."
        return f"{finding} Try {self.advice}." if self.advice else finding


class Comparison(BaseModel):
    """What it takes, beside the metrics, to judge a run's test score against those of boosting."""

    standard_errors: dict[str, dict[str, Annotated[float, Field(ge=0)]]]
    """Of the difference in the main metric between two prefixes, from which items were tested. The keys come in the
    order `test`, `shuffled_graph`, `boosting_neighbours`, `boosting`. One that is undefined is left out."""
    groups: int
    """From how many independent groups of test items they were estimated."""
    has_features: bool
    """Whether anything is known of an item without the graph."""


class Git(BaseModel):
    """The state of the user's repository."""

    commit: str
    branch: str | None = None
    dirty: bool
    """Whether a tracked file differed from the commit."""


class Origin(BaseModel):
    """Who started a run, from which code, and where it was logged. A run that is resumed keeps its first."""

    user: str
    git: Git | None = None
    mlflow_store: str
    """The tracking URI without its secrets, or empty for the outputs folder's own store. It is only ever shown."""


class Refit(BaseModel):
    """The second fit of a run with `refit=true`. It made the saved model, and none of the scores."""

    epochs: int
    items: int
    """How many it trained on: all that have a label."""
    seconds: float


class FileSignature(BaseModel):
    size: int
    crc32: int


class Result(StoredFile):
    """A run fills this in as it goes, and writes it when it starts and when it ends.

    Set a field by assigning to it. A change inside a list or dict that was never assigned is not written.
    """

    model_config = ConfigDict(extra="allow")

    # Known when the run starts.
    status: Status
    name: str
    id: str
    """The name that the run's folder was given."""
    swept: dict[str, str]
    overrides: tuple[str, ...] = ()
    command: str = ""
    origin: Origin | None = None
    """None in format 1."""
    started: str | None = None
    config: Config
    metrics: dict[str, int | float]
    """Empty until the run has finished. An undefined metric is left out."""
    versions: dict[str, str]
    data_fingerprint: str
    sweep: str
    """The name of the sweep's folder, or of the run's own if it ran alone."""
    setting: int
    """The number of the run's setting in its sweep."""
    attempt: int | None = None
    """Tells one command's result from that of an earlier command in the same folder."""
    code: Code | None = None

    # Known once the data has been read.
    device: str | None = None
    threads: int | None = None
    """How many torch trained with. Another number may round differently. None in format 1."""
    data_files: dict[str, str] = Field(default_factory=dict)
    """A hash of each file that the data set's options name. Empty in format 1."""
    score: Score | None = None
    notes: list[str] = Field(default_factory=list)
    warnings: list[str] = Field(default_factory=list)
    plots: list[str] = Field(default_factory=list)
    """The names of the task's plots of its predictions."""
    split: SplitSizes | None = None
    """None for a task without labels, and in format 1."""

    # Known when the run ends.
    ended: str | None = None
    """None for a run that was killed, and in format 1."""
    diagnosis: Diagnosis | None = None
    comparison: Comparison | None = None
    """None unless the run was compared with boosting."""
    refit: Refit | None = None
    """None unless weights.pt has been trained on all labels."""
    highlights: list[str] = Field(default_factory=list)
    """The metrics of probes that tables show."""
    files: dict[str, FileSignature] | None = None
    """What the run wrote, so that damage can be noticed. None in format 1."""
    error: str | None = None

    @model_validator(mode="after")
    def _require_what_the_status_promises(self) -> Self:
        if self.status == "failed" and self.error is None:
            raise ValueError("error is missing or wrong")
        if self.status != "finished":
            return self
        if self.score is None:
            raise ValueError("score is missing or wrong")
        if "plots" not in self.model_fields_set:
            raise ValueError("plots is missing or wrong")
        for name in PROGRESS_METRICS:
            if name not in self.metrics:
                raise ValueError(f"metrics.{name} is missing or wrong")
        return self

    @property
    def job(self) -> Job:
        return Job(self.config, self.swept, overrides=self.overrides, command=self.command)

    @property
    def scoring(self) -> Score:
        """`score`, for a run that is known to have read its data, as every finished run has."""
        assert self.score is not None
        return self.score

    @property
    def main_metric(self) -> str:
        """The name of the metric on which a finished run is compared, such as `accuracy`."""
        return self.scoring.shown[0]

    def job_record(self) -> JobRecord:
        return JobRecord(
            config=self.config,
            swept=self.swept,
            sweep=self.sweep,
            data_fingerprint=self.data_fingerprint,
            overrides=self.overrides,
            command=self.command,
            code=self.code,
        )
