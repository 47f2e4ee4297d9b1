"""A summary's rows as two tables: summary.csv for programs, and a shorter one for people."""

import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import pandas as pd

from gnnrun.reports.intervals import Estimate
from gnnrun.reports.numbers import number
from gnnrun.reports.rows import Row
from gnnrun.reports.tables.cells import label_cell, number_cell, runs_text, spread_cell
from gnnrun.reports.tables.table import Cell, Table
from gnnrun.store.result import BOOSTING
from gnnrun.store.spelling import spell

P_HEADING = "p (Holm)"
ABOUT_P = "A difference is clear if p < 0.05. p is corrected for the number of comparisons, and the intervals are not."
ABOUT_BOOSTING = (
    "Boosting is gradient boosting on the features alone, and boosting neighbours adds the neighbours' means."
)
ABOUT_BOOSTING_IN_TIME = (
    "Boosting is gradient boosting on the features alone, and boosting neighbours adds counts and means of each "
    "example's past."
)
ABOUT_HISTORY = (
    "With a rolling history each example sees all that came before it, and with a frozen one only what came before "
    "its part."
)
NOTABLE_ZERO_ROWS = 0.005
"""A smaller share of all-zero embeddings would show as 0%."""

Columns = dict[str, list[Cell]]
"""A cell for each row, by heading."""


def full_table(rows: list[Row], axes: list[str], with_data: bool, with_warnings: bool) -> pd.DataFrame:
    """The mean and sd of every metric. `with_data` adds a column that numbers the questions."""
    metrics = _metric_keys(rows)
    records = []
    for row in rows:
        record: dict[str, Any] = {axis: row.setting.get(axis, "") for axis in axes}
        if with_data:
            record["data"] = row.question_label
        record["runs"] = len(row.runs)
        if any(map(_history, rows)):
            record["history"] = _history(row)
        record["unfinished"] = row.num_unfinished
        record["best_on_validation"] = row.is_best
        record["difference"] = row.difference.mean
        record["difference_low"] = row.difference.low
        record["difference_high"] = row.difference.high
        record["reference"] = row.is_reference
        record["p_value"] = row.p_value
        record["p_holm"] = row.p_holm
        record["diagnosis"] = _diagnosis_cell(row)
        for key in metrics:
            record[key] = row.mean(key)
            record[f"{key}_sd"] = row.sd(key)
        if with_warnings:
            record["warnings"] = _warnings_cell(row)
        records.append(record)
    return pd.DataFrame(records)


def readable_table(rows: list[Row], axes: list[str], highlights: list[str], against: Mapping[str, str]) -> Table:
    """`highlights` are metrics of probes, and `against` names the reference if that is not the best row."""
    labels = {axis: [label_cell(row.setting, axis) for row in rows] for axis in axes}
    columns = {"runs": [Cell(runs_text(row), len(row.runs)) for row in rows]}
    if any(map(_history, rows)) and "split.history" not in axes:
        columns["history"] = [Cell(_history(row)) for row in rows]
    columns.update(_score_columns(rows))
    columns.update(_reference_columns(rows))
    for key in highlights:
        heading = key.replace("/", " ").replace("_", " ")
        columns[heading] = [number_cell(row.mean(key), ".3g") for row in rows]
    columns.update(_comparison_columns(rows, against))
    columns["diagnosis"] = [Cell(_diagnosis_cell(row)) for row in rows]
    table = Table.of_columns(labels, columns)
    return replace(table, legend=_legend(table.headings, against))


def _legend(headings: list[str], against: Mapping[str, str]) -> list[str]:
    legend = ["Scores are the mean ± sd over seeds and folds, at each run's best validation epoch."]
    if "baseline" in headings:
        legend.append("The baseline is the task's trivial predictor on the test part.")
    has_times = "history" in headings or "split.history" in headings
    if has_times:
        legend.append(ABOUT_HISTORY)
    if BOOSTING in headings:
        legend.append(ABOUT_BOOSTING_IN_TIME if has_times else ABOUT_BOOSTING)
    if _difference_heading(against) in headings:
        reference = spell(against) if against else "that row"
        legend.append(
            f"The row in bold is the best on validation. Differences from {reference} are on the test part, paired by "
            "seed and fold, each with its own 95% t interval, widened where the splits share training data (Nadeau and "
            "Bengio)."
        )
    if P_HEADING in headings:
        legend.append(ABOUT_P)
    return legend


def _history(row: Row) -> str:
    return (row.score.history or "") if row.runs else ""


def shown_metrics(rows: list[Row]) -> list[str]:
    names = []
    for row in rows:
        if row.runs:
            names += row.score.shown
    return list(dict.fromkeys(names))


def _metric_keys(rows: list[Row]) -> list[str]:
    """The test scores and MAD, and then the rest by name. MAD by layer would differ in length from row to row."""
    every_key: set[str] = set()
    for row in rows:
        for run in row.runs.values():
            every_key.update(run.result.metrics)
    test_scores = [f"test/{name}" for name in shown_metrics(rows)]
    ordered = dict.fromkeys([*test_scores, "mad", *sorted(every_key)])
    return [key for key in ordered if not key.startswith("mad_")]


def _contested(rows: list[Row]) -> set[Row]:
    """The rows that have another to be compared with."""
    scored = [row for row in rows if row.runs]
    sizes = Counter((row.question, row.main_metric) for row in scored)
    return {row for row in scored if sizes[row.question, row.main_metric] > 1}


def _score_columns(rows: list[Row]) -> Columns:
    winners = {row for row in _contested(rows) if row.is_best}
    columns = {}
    for name in shown_metrics(rows):
        columns[f"test {name}"] = [
            replace(spread_cell(row, f"test/{name}"), is_best=row in winners and name == row.main_metric)
            for row in rows
        ]
    columns["MAD"] = [spread_cell(row, "mad") for row in rows]
    if any(row.mean("zero_rows") >= NOTABLE_ZERO_ROWS for row in rows):
        columns["zero rows"] = [number_cell(row.mean("zero_rows"), ".0%") for row in rows]
    for part in ("train", "val"):
        columns[part] = [number_cell(row.mean(f"{part}/{row.main_metric}")) if row.runs else Cell() for row in rows]
    return columns


def _reference_columns(rows: list[Row]) -> Columns:
    """A column for each simple predictor, with its value of each shown metric."""
    references = ["baseline"]
    for row in rows:
        if row.runs:
            references += row.score.references
    shown = shown_metrics(rows)
    columns = {}
    for reference in dict.fromkeys(references):
        keys = [f"{reference}/{name}" for name in shown]
        columns[reference.replace("_", " ")] = [_means_cell(row, keys) for row in rows]
    return columns


def _comparison_columns(rows: list[Row], against: Mapping[str, str]) -> Columns:
    """Where each reference meets one other row there is nothing to correct, and the interval says all."""
    references = {row for row in _contested(rows) if row.is_reference}
    itself = Cell("reference" if against else "best", 0)
    differences = [itself if row in references else _interval_cell(row.difference) for row in rows]
    columns = {_difference_heading(against): differences}
    tests = Counter((row.question, row.main_metric) for row in rows if row.outcome != "untested")
    if any(count > 1 for count in tests.values()):
        columns[P_HEADING] = [_p_cell(row.p_holm) for row in rows]
    return columns


def _difference_heading(against: Mapping[str, str]) -> str:
    return "vs reference [95%]" if against else "vs best [95%]"


def _means_cell(row: Row, metrics: list[str]) -> Cell:
    means = [row.mean(metric) for metric in metrics]
    known = [mean for mean in means if not math.isnan(mean)]
    return Cell(" / ".join(map(number, known)), known[0]) if known else Cell()


def _interval_cell(estimate: Estimate) -> Cell:
    text = number(estimate.mean, "+")
    if not math.isnan(estimate.low):
        text += f" [{number(estimate.low, '+')}, {number(estimate.high, '+')}]"
    return Cell(text, estimate.mean)


def _p_cell(p: float) -> Cell:
    return Cell("<0.001", p) if p < 0.001 else number_cell(p)


def _diagnosis_cell(row: Row) -> str:
    verdicts = row.verdicts()
    if len(verdicts) == 1:
        verdict, _ = verdicts[0]
        return verdict
    return ", ".join(f"{count} {verdict}" for verdict, count in verdicts)


def _warnings_cell(row: Row) -> str:
    warnings = [warning for run in row.runs.values() for warning in run.result.warnings]
    return " ".join(dict.fromkeys(warnings))
