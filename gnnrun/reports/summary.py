"""One row for each setting of a sweep, and the answer that they add up to."""

import functools
import math
from collections import Counter
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from gnnrun.errors import counted, listing
from gnnrun.reports.intervals import Resample, overlap, resample_of, t_interval
from gnnrun.reports.numbers import is_number, number, spread
from gnnrun.reports.runs import ReportedRun
from gnnrun.store.folders import RunFolder
from gnnrun.store.job import Job
from gnnrun.store.questions import sort_by_question
from gnnrun.store.result import Result, Score
from gnnrun.store.spelling import spell

DATA_AXES = ("dataset", "task", "experiment", "variant")
"""Swept keys that start so may already show that two rows are on different data."""
Repeat = tuple[Any, Any]


@dataclass(eq=False)
class Row:
    """`runs` are the finished repeats of one setting, by seed and fold. `data` numbers the question they answer."""

    setting: dict[str, str]
    data: int = 0
    runs: dict[Repeat, Result] = field(default_factory=dict)
    reported: list[ReportedRun] = field(default_factory=list)
    folders: dict[Repeat, RunFolder] = field(default_factory=dict)
    unfinished: int = 0
    best: "Row | None" = None
    rivals: list["Row"] = field(default_factory=list)
    """On the best row: the others that were compared with it."""

    @property
    def label(self) -> str:
        return spell(self.setting) or next((run.config.model.choice for run in self.runs.values()), "run")

    @property
    def score(self) -> Score:
        return next(iter(self.runs.values())).scoring

    def values(self, metric: str) -> np.ndarray:
        return np.array([run.metrics[metric] for run in self.runs.values() if metric in run.metrics])

    def mean(self, metric: str) -> float:
        return float(values.mean()) if len(values := self.values(metric)) else math.nan

    def sd(self, metric: str) -> float:
        return float(values.std(ddof=1)) if len(values := self.values(metric)) > 1 else math.nan

    @functools.cached_property
    def resamples(self) -> dict[Repeat, Resample | None]:
        return {repeat: resample_of(self.folders[repeat], run) for repeat, run in self.runs.items()}

    def difference(self) -> tuple[float, float, float]:
        """The mean of the test differences from the best row, paired by seed and fold, and its 95% interval."""
        best = self.best
        if best is None or best is self:
            return math.nan, math.nan, math.nan
        key = f"test/{self.score.shown[0]}"
        ours, theirs = self._by_repeat(key), best._by_repeat(key)
        shared = [repeat for repeat in ours if repeat in theirs]
        gaps = np.array([ours[repeat] - theirs[repeat] for repeat in shared])
        return t_interval(gaps, max(overlap([row.resamples[repeat] for repeat in shared]) for row in (self, best)))

    def _by_repeat(self, metric: str) -> dict[Repeat, float]:
        return {repeat: run.metrics[metric] for repeat, run in self.runs.items() if metric in run.metrics}

    def diagnosis(self) -> str:
        verdicts = Counter(run.diagnosis.verdict for run in self.runs.values() if run.diagnosis)
        if len(verdicts) == 1:
            return next(iter(verdicts))
        return ", ".join(f"{count} {verdict}" for verdict, count in verdicts.most_common())


class Summary:
    def __init__(self, jobs: list[tuple[Job, RunFolder]]) -> None:
        self.runs = [ReportedRun.read(job, run) for job, run in jobs]
        finished = [(run, run.result) for run in self.runs if run.result and run.status == "finished"]
        questions = sort_by_question([result for _, result in finished])
        self._reasons = questions.reasons
        rows: dict[str, dict[int, Row]] = {spell(job.setting): {} for job, _ in jobs}
        for (run, result), data in zip(finished, questions.numbers, strict=True):
            job = run.job
            row = rows[spell(job.setting)].setdefault(data, Row(job.setting, data))
            row.runs[job.config.seed, job.config.fold] = result
            row.folders[job.config.seed, job.config.fold] = run.folder
            row.reported.append(run)
        for run in self.unfinished:
            of_setting = rows[spell(run.job.setting)]
            of_setting.setdefault(min(of_setting, default=0), Row(run.job.setting)).unfinished += 1
        unsorted = [row for of_setting in rows.values() for row in of_setting.values()]
        _show_data(unsorted)
        self.axes = list(dict.fromkeys(key for row in unsorted for key in row.setting))
        self.rows = _sorted(unsorted, self.axes)
        self.scored = [row for row in self.rows if row.runs]
        self.shown = list(dict.fromkeys(name for row in self.scored for name in row.score.shown))
        self.headline = list(dict.fromkeys(row.score.shown[0] for row in self.scored))
        _mark_best(self.scored)

    @property
    def unfinished(self) -> list[ReportedRun]:
        return [run for run in self.runs if run.status != "finished"]

    def warnings(self) -> list[str]:
        """Each once, with the runs that it holds for unless those are all."""
        started = [run.result for run in self.runs if run.result and run.result.score]
        names: dict[str, list[str]] = {}
        for result in started:
            for warning in dict.fromkeys(result.warnings):
                names.setdefault(warning, []).append(result.name)
        return [
            warning if len(runs) == len(started) else f"{warning} (In {counted(len(runs), 'run')}: {listing(runs, 3)}.)"
            for warning, runs in names.items()
        ]

    @property
    def damaged(self) -> list[ReportedRun]:
        """A run's scores stand as long as its result.json is whole."""
        return [run for run in self.runs if run.damaged_files]

    @property
    def table(self) -> pd.DataFrame:
        metrics = sorted({key for row in self.scored for run in row.runs.values() for key in run.metrics})
        first = [f"test/{name}" for name in self.shown] + ["mad"]
        metrics = [key for key in dict.fromkeys(first + metrics) if not key.startswith("mad_")]
        records, has_warnings = [], bool(self.warnings())
        for row in self.rows:
            record: dict[str, Any] = {axis: row.setting.get(axis, "") for axis in self.axes}
            if self._reasons:
                record["data"] = _data_label(row)
            record |= {"runs": len(row.runs), "unfinished": row.unfinished, "best_on_validation": row.best is row}
            record |= zip(("difference", "difference_low", "difference_high"), row.difference(), strict=True)
            record["diagnosis"] = row.diagnosis()
            for key in metrics:
                record |= {key: row.mean(key), f"{key}_sd": row.sd(key)}
            if has_warnings:
                warnings = (warning for run in row.runs.values() for warning in run.warnings)
                record["warnings"] = " ".join(dict.fromkeys(warnings))
            records.append(record)
        return pd.DataFrame(records)

    def display(self) -> tuple[list[str], list[list[str]]]:
        """Headings and cells for people, without the columns that are empty."""
        columns: dict[str, list[str]] = {axis: [row.setting.get(axis, "") for row in self.rows] for axis in self.axes}
        columns["runs"] = [
            f"{len(row.runs)}" + (f" of {len(row.runs) + row.unfinished}" if row.unfinished else "")
            for row in self.rows
        ]
        for name in self.shown:
            columns[f"test {name}"] = [spread(row.mean(f"test/{name}"), row.sd(f"test/{name}")) for row in self.rows]
        columns["MAD"] = [spread(row.mean("mad"), row.sd("mad")) for row in self.rows]
        if any(row.mean("zero_rows") >= 0.005 for row in self.scored):
            columns["zero rows"] = [
                f"{row.mean('zero_rows'):.0%}" if len(row.values("zero_rows")) else "" for row in self.rows
            ]
        for part in ("train", "val"):
            columns[part] = [number(row.mean(f"{part}/{row.score.shown[0]}")) if row.runs else "" for row in self.rows]
        for reference in dict.fromkeys(name for row in self.scored for name in ["baseline", *row.score.references]):
            columns[reference.replace("_", " ")] = [
                " / ".join(filter(None, (number(row.mean(f"{reference}/{name}")) for name in self.shown)))
                for row in self.rows
            ]
        for key in dict.fromkeys(key for run in self.runs if run.result for key in run.result.highlights):
            columns[key.replace("/", " ").replace("_", " ")] = [
                f"{row.mean(key):.3g}" if len(row.values(key)) else "" for row in self.rows
            ]
        if len(self.scored) > 1:
            columns["vs best [95%]"] = ["best" if row.rivals else _interval(*row.difference()) for row in self.rows]
        columns["diagnosis"] = [row.diagnosis() for row in self.rows]
        columns = {name: cells for name, cells in columns.items() if any(cells)}
        return list(columns), [list(cells) for cells in zip(*columns.values(), strict=True)]

    def answer(self) -> list[str]:
        sentences = []
        if self._reasons:
            sentences.append(f"Runs on different data are neither compared nor averaged: {'; '.join(self._reasons)}.")
        if len({(row.data, row.score.shown[0]) for row in self.scored}) > len({row.data for row in self.scored}):
            sentences.append(f"Rows with different metrics are not compared: {listing(self.headline)}.")
        for best in (row for row in self.scored if row.rivals):
            name = best.score.shown[0]
            result = spread(best.mean(f"test/{name}"), best.sd(f"test/{name}"))
            sentences.append(f"Best on validation: {best.label}, with test {name} {result}. {_verdict(best.rivals)}")
        return sentences

    def advice(self) -> list[str]:
        """The diagnosis of one typical run, for each setting that is mostly not healthy."""
        lines = []
        for row in self.scored:
            found = [run.diagnosis for run in row.runs.values() if run.diagnosis]
            usual = Counter(diagnosis.verdict for diagnosis in found).most_common(1)
            if usual and usual[0][0] != "healthy":
                lines.append(f"{row.label}: {next(d for d in found if d.verdict == usual[0][0]).sentence()}")
        return lines


def _show_data(rows: list[Row]) -> None:
    """Adds `data` to the settings if they do not show which rows share their data."""
    scored = [row for row in rows if row.runs]
    shown = [spell({key: value for key, value in row.setting.items() if key.startswith(DATA_AXES)}) for row in scored]
    if len({(setting, row.data) for setting, row in zip(shown, scored, strict=True)}) > len(set(shown)):
        for row in rows:
            row.setting = {"data": _data_label(row)} | row.setting


def _data_label(row: Row) -> str:
    return f"#{row.data + 1}" if row.runs else ""


def _interval(mean: float, low: float, high: float) -> str:
    return number(mean, "+") + ("" if math.isnan(low) else f" [{number(low, '+')}, {number(high, '+')}]")


def _verdict(others: list[Row]) -> str:
    intervals = [row.difference()[1:] for row in others]
    if any(math.isnan(low) for low, _ in intervals):
        return "One run a setting cannot tell a difference from noise: add 'seed=range(5)'."
    sign = -1 if others[0].score.lower_is_better else 1
    groups: dict[str, list[str]] = {}
    for row, (low, high) in zip(others, intervals, strict=True):
        kind = (
            "No clear difference on these runs"
            if low <= 0 <= high
            else "Worse on test"
            if sign * low < 0
            else "Better on test"
        )
        groups.setdefault(kind, []).append(row.label)
    return " ".join(
        f"{kind}: {'; '.join(labels) if len(labels) <= 4 else counted(len(labels), 'setting')}."
        for kind, labels in groups.items()
    )


def _mark_best(rows: list[Row]) -> None:
    """Rows are compared only with those of the same data, target and metric."""
    groups: dict[tuple[int, str], list[Row]] = {}
    for row in rows:
        groups.setdefault((row.data, row.score.shown[0]), []).append(row)
    for group in groups.values():
        scores = {row.score.name for row in group}
        name = group[0].score.name if len(scores) == 1 and scores != {"loss"} else group[0].score.shown[0]
        sign = -1 if group[0].score.lower_is_better else 1
        best = max(group, key=lambda row: np.nan_to_num(sign * row.mean(f"val/{name}"), nan=-np.inf))
        for row in group:
            row.best = best
        best.rivals = [row for row in group if row is not best]


def _sorted(rows: list[Row], axes: list[str]) -> list[Row]:
    """Numbers by value, and names in the order given."""
    orders = {}
    for axis in axes:
        values = list(dict.fromkeys(row.setting.get(axis, "") for row in rows))
        values = sorted(values, key=float) if all(map(is_number, values)) else values
        orders[axis] = {value: place for place, value in enumerate(values)}
    return sorted(rows, key=lambda row: [orders[axis][row.setting.get(axis, "")] for axis in axes])
