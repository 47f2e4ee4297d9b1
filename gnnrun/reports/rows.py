"""The rows of a summary. A row pools the repeats of one setting: runs that differ only in seed and fold."""

import functools
import math
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from gnnrun.reports.intervals import LEVEL, Estimate, Resample, resample_of
from gnnrun.reports.numbers import is_number
from gnnrun.reports.runs import FinishedRun, ReportedRun
from gnnrun.store.config import Config
from gnnrun.store.job import Job
from gnnrun.store.result import Diagnosis, Score
from gnnrun.store.spelling import spell

DATA_AXES = ("dataset", "task", "experiment", "variant", "split.history")
"""Swept keys that start so may already show that two rows are on different data."""

Repeat = tuple[int, int | str | None]
"""A seed and a fold."""
Outcome = Literal["better", "no clear difference", "worse", "untested"]


@dataclass(frozen=True, eq=False)
class Row:
    setting: dict[str, str]
    config: Config
    """That of one of its jobs, finished or not."""
    question: int = 0
    """Numbers the data and target. Only rows with the same number are compared."""
    runs: dict[Repeat, FinishedRun] = field(default_factory=dict)
    num_unfinished: int = 0

    # What `compare_rows` finds.
    is_best: bool = False
    """Whether no comparable row is better on validation."""
    is_reference: bool = False
    """Whether the others are compared with it. That is the best row, unless the user names another."""
    difference: Estimate = field(default_factory=Estimate)
    """Its test score less that of the reference, paired by seed and fold."""
    p_value: float = math.nan
    p_holm: float = math.nan
    """`p_value`, corrected for the number of rows that were compared with the same reference."""

    @property
    def outcome(self) -> Outcome:
        """How it did on the test part, beside the reference."""
        if math.isnan(self.p_holm):
            return "untested"
        if self.p_holm >= LEVEL:
            return "no clear difference"
        is_lower = self.difference.mean < 0
        return "better" if is_lower == self.score.lower_is_better else "worse"

    @property
    def label(self) -> str:
        if self.setting:
            return spell(self.setting)
        return self._first_run.result.config.model.choice if self.runs else "run"

    @property
    def question_label(self) -> str:
        return f"#{self.question + 1}" if self.runs else ""

    @property
    def score(self) -> Score:
        """Only a row with finished runs has one."""
        return self._first_run.result.scoring

    @property
    def main_metric(self) -> str:
        return self._first_run.result.main_metric

    def by_repeat(self, metric: str) -> dict[Repeat, float]:
        """The metric's value in each run in which it is defined."""
        return {repeat: run.result.metrics[metric] for repeat, run in self.runs.items() if metric in run.result.metrics}

    def values(self, metric: str) -> np.ndarray:
        return np.array(list(self.by_repeat(metric).values()))

    def mean(self, metric: str) -> float:
        values = self.values(metric)
        return float(values.mean()) if len(values) > 0 else math.nan

    def sd(self, metric: str) -> float:
        values = self.values(metric)
        return float(values.std(ddof=1)) if len(values) > 1 else math.nan

    @functools.cached_property
    def resamples(self) -> dict[Repeat, Resample | None]:
        """Kept, since for runs of format 1 it reads their predictions."""
        return {repeat: resample_of(run.folder, run.result) for repeat, run in self.runs.items()}

    def diagnoses(self) -> list[Diagnosis]:
        return [run.result.diagnosis for run in self.runs.values() if run.result.diagnosis is not None]

    def verdicts(self) -> list[tuple[str, int]]:
        """Each verdict and its number of runs, the commonest first."""
        return Counter(diagnosis.verdict for diagnosis in self.diagnoses()).most_common()

    @property
    def _first_run(self) -> FinishedRun:
        return next(iter(self.runs.values()))


def make_rows(runs: list[ReportedRun], finished: list[FinishedRun], questions: list[int]) -> list[Row]:
    """A row for each setting and question. `questions` has a number for each finished run.

    Where one seed and fold was trained twice, the first finished run counts, whatever the other scored.
    """
    jobs: dict[str, Job] = {}
    unfinished: dict[str, set[Repeat]] = defaultdict(set)
    for run in runs:
        name = spell(run.job.setting)
        jobs.setdefault(name, run.job)
        unfinished[name].add(_repeat_of(run))

    answers: dict[str, dict[int, dict[Repeat, FinishedRun]]] = {name: {} for name in jobs}
    for run, question in zip(finished, questions, strict=True):
        name = spell(run.job.setting)
        answers[name].setdefault(question, {}).setdefault(_repeat_of(run), run)
        unfinished[name].discard(_repeat_of(run))

    rows = []
    for name, by_question in answers.items():
        row = Row(jobs[name].setting, jobs[name].config, num_unfinished=len(unfinished[name]))
        if not by_question:
            rows.append(row)
        for question, repeats in by_question.items():
            # An unfinished run's question is not known, so it is counted in one row of its setting.
            num_unfinished = row.num_unfinished if question == min(by_question) else 0
            rows.append(replace(row, question=question, runs=repeats, num_unfinished=num_unfinished))
    if _settings_hide_the_data(rows):
        rows = [replace(row, setting={"data": row.question_label, **row.setting}) for row in rows]
    return rows


def axes_of(rows: list[Row]) -> list[str]:
    """The keys that the settings have."""
    return list(dict.fromkeys(key for row in rows for key in row.setting))


def values_along(axis: str, rows: list[Row]) -> list[str]:
    """The values that the rows have for one key: numbers by size, and names in the order given."""
    values = list(dict.fromkeys(row.setting.get(axis, "") for row in rows))
    if all(is_number(value) for value in values):
        return sorted(values, key=float)
    return values


def sort_rows(rows: list[Row], axes: list[str]) -> list[Row]:
    """By the first axis, then by the second, and so on."""
    places = {}
    for axis in axes:
        places[axis] = {value: place for place, value in enumerate(values_along(axis, rows))}
    return sorted(rows, key=lambda row: [places[axis][row.setting.get(axis, "")] for axis in axes])


def _repeat_of(run: ReportedRun) -> Repeat:
    return run.job.config.seed, run.job.config.fold


def _settings_hide_the_data(rows: list[Row]) -> bool:
    """Whether two rows answer different questions, though their settings show no difference in the data."""
    question_by_setting: dict[str, int] = {}
    for row in rows:
        if not row.runs:
            continue
        shown = spell({key: value for key, value in row.setting.items() if key.startswith(DATA_AXES)})
        if question_by_setting.setdefault(shown, row.question) != row.question:
            return True
    return False
