"""What MLflow should show of a run. It depends on the folder alone, so any process can work it out at any time."""

import json
import math
import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from gnnrun.store.config import Config
from gnnrun.store.folders import RunFolder
from gnnrun.store.job import Job
from gnnrun.store.questions import named_files
from gnnrun.store.result import Origin, Result
from gnnrun.store.spelling import as_typed, flatten, spell
from gnnrun.tracking.stores.connection import DEFAULT_EXPERIMENT, NAME_TAG, RUN_TAG

SWEEP_TAG = "gnnrun.sweep"
SETTING_TAG = "gnnrun.setting"
COLOUR_TAG = "mlflow.runColor"
CURVES = "curves/"
SYSTEM = "system/"
STATUSES = {"running": "RUNNING", "finished": "FINISHED", "failed": "FAILED", "interrupted": "KILLED"}
STRONG_COLOURS = "#1f77b4 #d62728 #2ca02c #ff7f0e #9467bd #8c564b #e377c2 #17becf #bcbd22 #7f7f7f"
PALE_COLOURS = "#aec7e8 #ff9896 #98df8a #ffbb78 #c5b0d5 #c49c94 #f7b6d2 #9edae5 #dbdb8d #c7c7c7"
COLOURS = STRONG_COLOURS.split() + PALE_COLOURS.split()

# MLflow refuses a whole batch if one entry is longer than these.
LONGEST_KEY = 250
LONGEST_PARAM = 6000
LONGEST_TAG = 5000
LONGEST_DIGEST = 36

# `:` and `.` mean something only in what Markdown would take for a link.
MARKDOWN_SYNTAX = re.compile(r"[\\`*_{}\[\]<>&|~#!@$]|:(?=//)|(?<=www)\.|^[-+=]")


class Point(NamedTuple):
    key: str
    value: float
    step: int
    milliseconds: int | None = None
    """When it was measured, if that is known."""


class DataInput(NamedTuple):
    """The arguments of MLflow's `Dataset`."""

    name: str
    digest: str
    source_type: str
    source: str


@dataclass(frozen=True)
class RunContent:
    """A run in MLflow's terms."""

    id: str
    experiment: str
    name: str
    status: str
    start_time: int | None
    end_time: int | None
    """Both are in milliseconds. MLflow hears of a run late, so its own clock stands in only for one that is None."""
    identity_tags: dict[str, str]
    """Set once, when the MLflow run is made."""
    params: dict[str, str]
    data: DataInput | None
    curves: list[Point]
    metrics: dict[str, float]
    outcome_tags: dict[str, str]
    description: str
    folder: Path
    """Where its artifacts come from."""

    @property
    def has_ended(self) -> bool:
        return self.status != STATUSES["running"]


def read_content(run: RunFolder) -> RunContent:
    result = run.result()
    tags = labels_of(result.job, result.sweep, result.setting) | tags_of(result.config, result.command, result.origin)
    name = result.config.mlflow.run_name or tags.get(NAME_TAG) or result.name
    return RunContent(
        id=result.id,
        experiment=experiment_of(result.config),
        name=name,
        status=STATUSES[result.status],
        start_time=_milliseconds(result.started) if result.ended or result.status == "running" else None,
        end_time=_milliseconds(result.ended),
        identity_tags=tags | {RUN_TAG: result.id},
        params=params_of(result.config) | {"setting": setting_of(result.job)[:LONGEST_PARAM]},
        data=data_input(result.config, result.data_fingerprint),
        curves=_curves(run.table("history")) + _system_curves(run.table("system")),
        metrics=as_metrics(result.metrics),
        outcome_tags=_outcome_tags(result),
        description=_description(result),
        folder=run.path,
    )


def labels_of(job: Job, sweep: str, setting: int) -> dict[str, str]:
    """The tags that give a run's place in its sweep. They change if the sweep grows."""
    return {SWEEP_TAG: sweep, SETTING_TAG: setting_of(job)[:LONGEST_TAG], COLOUR_TAG: colour_of(setting)}


def tags_of(config: Config, command: str, origin: Origin | None) -> dict[str, str]:
    """Where a run came from, and over those the user's own tags."""
    own = {key: as_typed(value) for key, value in config.mlflow.tags.items()}
    return {key: text[:LONGEST_TAG] for key, text in (_origin_tags(origin, command) | own).items()}


def setting_of(job: Job) -> str:
    return spell(job.setting) or job.config.model.choice


def experiment_of(config: Config) -> str:
    return config.mlflow.experiment or DEFAULT_EXPERIMENT


def colour_of(setting: int) -> str:
    return COLOURS[setting % len(COLOURS)]


def data_input(config: Config, fingerprint: str) -> DataInput | None:
    """The user's own data is named after its first file, and any other after its config file."""
    if not fingerprint:
        return None
    paths = [Path(path) for path in named_files(config).values()]
    if paths:
        return DataInput(paths[0].name, fingerprint[:LONGEST_DIGEST], "local", json.dumps({"uri": str(paths[0])}))
    options = {key: as_typed(value) for key, value in flatten(config.dataset.options).items()}
    source = {"tags": {"class": config.dataset.target, **options}}
    return DataInput(config.dataset.choice, fingerprint[:LONGEST_DIGEST], "code", json.dumps(source))


def curve_key(column: str) -> str:
    """MLflow's name for a column of history.csv. The common prefix puts the curves in one section of the UI."""
    return CURVES + column.replace("/", "_")


def as_metrics(values: dict[str, float]) -> dict[str, float]:
    return {as_key(name): value for name, value in values.items() if math.isfinite(value)}


def _milliseconds(moment: str | None) -> int | None:
    return None if moment is None else round(1000 * datetime.fromisoformat(moment).timestamp())


def _origin_tags(origin: Origin | None, command: str) -> dict[str, str]:
    tags = {"mlflow.source.name": "gnnrun", "mlflow.source.type": "LOCAL", "gnnrun.command": command}
    if origin is not None:
        tags["mlflow.user"] = origin.user
    if origin is not None and origin.git is not None:
        tags["mlflow.source.git.commit"] = origin.git.commit
        tags["mlflow.source.git.branch"] = origin.git.branch or ""
        tags["mlflow.source.git.dirty"] = as_typed(origin.git.dirty)
    return {key: text for key, text in tags.items() if text}


def params_of(config: Config) -> dict[str, str]:
    options = {key: value for key, value in config.flatten().items() if not key.startswith("mlflow.")}
    return {as_key(key): as_typed(value)[:LONGEST_PARAM] for key, value in options.items() if value is not None}


def _curves(history: pd.DataFrame | None) -> list[Point]:
    """A damaged history gives none. A run that is trained again starts with the one that it had."""
    if history is None or not _is_sound(history, "epoch"):
        return []
    epochs = history["epoch"].tolist()
    points = []
    for column in history.columns.drop("epoch"):
        key = curve_key(column)
        for epoch, value in zip(epochs, history[column].tolist(), strict=True):
            if math.isfinite(value):
                points.append(Point(key, value, int(epoch)))
    return points


def _system_curves(samples: pd.DataFrame | None) -> list[Point]:
    if samples is None or not _is_sound(samples, "time"):
        return []
    points = []
    for step, row in enumerate(samples.to_dict("records")):
        milliseconds = int(row.pop("time") * 1000)
        for name, value in as_metrics(row).items():
            points.append(Point(SYSTEM + name, value, step, milliseconds))
    return points


def _is_sound(table: pd.DataFrame, index_column: str) -> bool:
    return index_column in table and all(pd.api.types.is_numeric_dtype(dtype) for dtype in table.dtypes)


def _outcome_tags(result: Result) -> dict[str, str]:
    tags = {
        "gnnrun.error": result.error,
        "gnnrun.diagnosis": result.diagnosis.verdict if result.diagnosis else None,
        "gnnrun.warnings": "\n".join(result.warnings),
        "gnnrun.notes": "\n".join(result.notes),
    }
    return {key: text[:LONGEST_TAG] for key, text in tags.items() if text}


def _description(result: Result) -> str:
    """The warnings and notes as Markdown."""
    paragraphs = [f"**Warning:** {_as_markdown(warning)}" for warning in result.warnings]
    bullets = [f"- {_as_markdown(note)}" for note in result.notes]
    paragraphs.append("\n".join(bullets))
    return "\n\n".join(paragraphs).strip()[:LONGEST_TAG]


def _as_markdown(text: str) -> str:
    """Names from the user's files must stay text. Every dialect reads a character reference as that character."""
    one_line = " ".join(text.split())
    return MARKDOWN_SYNTAX.sub(lambda found: f"&#{ord(found.group())};", one_line)


def as_key(name: str) -> str:
    """MLflow refuses odd characters in a key, and parts between slashes that are empty or only dots."""
    parts = [re.sub(r"[^\w .:-]|^\.*$", "_", part) for part in name.split("/")]
    return "/".join(parts)[:LONGEST_KEY]
