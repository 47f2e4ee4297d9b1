"""The keys that each stored JSON file must have, once migrated. A file without them is damaged."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field

ModuleName = Annotated[str, Field(pattern=r"^[^./\\]+(\.[^./\\]+)*$")]
"""It names a file of the copy, so it cannot lead out of the folder."""


class Section(BaseModel):
    choice: str = Field(alias="_choice_")
    target: str = Field(alias="_target_")


class RunConfig(BaseModel):
    dataset: Section
    graph: Section
    split: Section
    task: Section
    model: Section
    trainer: Section
    layers: int | None
    hidden: int | None
    dropout: Any
    self_loops: Any
    normalization: Any
    aggregation: Any
    skip: Any
    feature_norm: Any
    drop_edge: Any
    pooling: Any
    init_from: str | None
    freeze: bool
    probes: list[str]
    epochs: int
    lr: float
    weight_decay: float
    seed: int
    split_seed: int | None
    device: str
    data_dir: str
    output_dir: str
    experiment: Any
    variant: Any
    config_dirs: list[str]


class CopiedModule(BaseModel):
    path: str
    sha256: str


class InstalledModule(BaseModel):
    version: str
    sha256: str


class Code(BaseModel):
    modules: dict[ModuleName, CopiedModule]
    installed: dict[str, InstalledModule]


class StoredJob(BaseModel):
    config: RunConfig
    swept: dict[str, str]


class JobFile(StoredJob):
    sweep: str
    data_fingerprint: str
    code: Code | None = None


class SplitSizes(BaseModel):
    train: Annotated[int, Field(gt=0)]
    val: int
    test: int
    test_digest: str


class FileSignature(BaseModel):
    size: int
    crc32: int


class Score(BaseModel):
    name: str
    lower_is_better: bool
    shown: Annotated[list[str], Field(min_length=1)]
    references: list[str]


class Diagnosis(BaseModel):
    verdict: str
    evidence: str
    advice: str


class Progress(BaseModel):
    best_epoch: int
    epochs_run: int
    train_seconds: float


class AnyResult(JobFile):
    name: str
    id: str
    setting: int
    versions: dict[str, str]
    notes: list[str] = []
    warnings: list[str] = []
    data_files: dict[str, str] = {}


class UnfinishedResult(AnyResult):
    status: Literal["running", "interrupted"]
    metrics: dict[str, float]


class FailedResult(AnyResult):
    status: Literal["failed"]
    metrics: dict[str, float]
    error: str


class FinishedResult(AnyResult):
    status: Literal["finished"]
    metrics: Progress
    score: Score
    plots: list[str]
    diagnosis: Diagnosis | None = None
    split: SplitSizes | None = None
    files: dict[str, FileSignature] = {}


ResultFile = Annotated[UnfinishedResult | FailedResult | FinishedResult, Field(discriminator="status")]


class PlannedJob(StoredJob):
    run: str
    fingerprint: str


class SweepFile(BaseModel):
    command: str
    jobs: Annotated[list[PlannedJob], Field(min_length=1)]
    code: Code | None = None


class Choices(BaseModel):
    choices: Annotated[list[Any], Field(min_length=1)]


class Interval(BaseModel):
    low: float
    high: float
    log: bool


class SearchFile(BaseModel):
    bases: Annotated[list[StoredJob], Field(min_length=1)]
    space: dict[str, Choices | Interval]
    trials: int
    reruns: int
    command: str
    fingerprints: list[str]
    code: Code | None = None


class WinnerFile(BaseModel):
    sweep: str
