"""What MLflow should show of a run. It depends on the folder alone, so any process can work it out at any time."""

import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from gnnrun.store.folders import RunFolder
from gnnrun.store.result import Result
from gnnrun.store.spelling import as_typed, spell

RUN_TAG = "gnnrun.run"
SWEEP_TAG = "gnnrun.sweep"
CURVES = "curves/"
STATUSES = {"running": "RUNNING", "finished": "FINISHED", "failed": "FAILED", "interrupted": "KILLED"}
COLOURS = ("#1f77b4", "#d62728", "#2ca02c", "#ff7f0e", "#9467bd", "#8c564b", "#e377c2", "#17becf")

# MLflow refuses a whole batch if one entry is longer than these.
LONGEST_KEY = 250
LONGEST_PARAM = 6000
LONGEST_TAG = 5000

# `:` and `.` mean something only in what Markdown would take for a link.
MARKDOWN_SYNTAX = re.compile(r"[\\`*_{}\[\]<>&|~#!@$]|:(?=//)|(?<=www)\.|^[-+=]")


class Point(NamedTuple):
    key: str
    value: float
    step: int


@dataclass(frozen=True)
class RunContent:
    """A run in MLflow's terms."""

    id: str
    name: str
    status: str
    identity_tags: dict[str, str]
    """Set once, when the MLflow run is made."""
    params: dict[str, str]
    curves: list[Point]
    metrics: dict[str, float]
    outcome_tags: dict[str, str]
    description: str
    artifacts: list[Path]
    """Files and folders."""

    @property
    def has_ended(self) -> bool:
        return self.status != STATUSES["running"]


def read_content(run: RunFolder) -> RunContent:
    result = run.result()
    colour = COLOURS[result.setting % len(COLOURS)]
    return RunContent(
        id=result.id,
        name=result.name,
        status=STATUSES[result.status],
        identity_tags={RUN_TAG: result.id, SWEEP_TAG: result.sweep, "mlflow.runColor": colour},
        params=_params(result),
        curves=_curves(run.table("history")),
        metrics=as_metrics(result.metrics),
        outcome_tags=_outcome_tags(result),
        description=_description(result),
        artifacts=artifacts_of(run),
    )


def artifacts_of(run: RunFolder) -> list[Path]:
    others = [run.path / name for name in ("config.yaml", "depth.csv", "explanations")]
    return [path for path in [*run.path.glob("*.png"), *others] if path.exists()]


def curve_key(column: str) -> str:
    """MLflow's name for a column of history.csv. The common prefix puts the curves in one section of the UI."""
    return CURVES + column.replace("/", "_")


def as_metrics(values: dict[str, float]) -> dict[str, float]:
    return {_as_key(name): value for name, value in values.items() if math.isfinite(value)}


def _params(result: Result) -> dict[str, str]:
    options = result.config.flatten()
    options["setting"] = spell(result.job.setting) or result.config.model.choice
    return {_as_key(key): as_typed(value)[:LONGEST_PARAM] for key, value in options.items() if value is not None}


def _curves(history: pd.DataFrame | None) -> list[Point]:
    """A damaged history gives none. A run that is trained again starts with the one that it had."""
    if history is None or "epoch" not in history:
        return []
    if not all(pd.api.types.is_numeric_dtype(dtype) for dtype in history.dtypes):
        return []
    epochs = history["epoch"].tolist()
    points = []
    for column in history.columns.drop("epoch"):
        key = curve_key(column)
        for epoch, value in zip(epochs, history[column].tolist(), strict=True):
            if math.isfinite(value):
                points.append(Point(key, value, int(epoch)))
    return points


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


def _as_key(name: str) -> str:
    """MLflow refuses odd characters in a key, and parts between slashes that are empty or only dots."""
    parts = [re.sub(r"[^\w .-]|^\.*$", "_", part) for part in name.split("/")]
    return "/".join(parts)[:LONGEST_KEY]
