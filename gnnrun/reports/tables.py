"""A summary's rows as two tables: summary.csv for programs, and a shorter one for people."""

import math
from typing import Any

import pandas as pd

from gnnrun.reports.intervals import Estimate
from gnnrun.reports.numbers import number, spread
from gnnrun.reports.rows import Row

NOTABLE_ZERO_ROWS = 0.005
"""A smaller share of all-zero embeddings would show as 0%."""

Columns = dict[str, list[str]]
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
        record["unfinished"] = row.num_unfinished
        record["best_on_validation"] = row.is_best
        record["difference"] = row.difference.mean
        record["difference_low"] = row.difference.low
        record["difference_high"] = row.difference.high
        record["diagnosis"] = _diagnosis_cell(row)
        for key in metrics:
            record[key] = row.mean(key)
            record[f"{key}_sd"] = row.sd(key)
        if with_warnings:
            record["warnings"] = _warnings_cell(row)
        records.append(record)
    return pd.DataFrame(records)


def readable_table(rows: list[Row], axes: list[str], highlights: list[str]) -> tuple[list[str], list[list[str]]]:
    """The headings, and each row's cells. `highlights` are metrics of probes. Empty columns are left out."""
    scored = [row for row in rows if row.runs]
    columns = {axis: [row.setting.get(axis, "") for row in rows] for axis in axes}
    columns["runs"] = [_runs_cell(row) for row in rows]
    columns.update(_score_columns(rows))
    columns.update(_reference_columns(rows))
    for key in highlights:
        heading = key.replace("/", " ").replace("_", " ")
        columns[heading] = [_mean_cell(row, key, ".3g") for row in rows]
    if len(scored) > 1:
        columns["vs best [95%]"] = ["best" if row.rivals else _interval_cell(row.difference) for row in rows]
    columns["diagnosis"] = [_diagnosis_cell(row) for row in rows]

    filled = {heading: cells for heading, cells in columns.items() if any(cells)}
    cells_by_row = [list(cells) for cells in zip(*filled.values(), strict=True)]
    return list(filled), cells_by_row


def _shown_metrics(rows: list[Row]) -> list[str]:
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
    test_scores = [f"test/{name}" for name in _shown_metrics(rows)]
    ordered = dict.fromkeys([*test_scores, "mad", *sorted(every_key)])
    return [key for key in ordered if not key.startswith("mad_")]


def _score_columns(rows: list[Row]) -> Columns:
    columns = {}
    for name in _shown_metrics(rows):
        columns[f"test {name}"] = [_spread_cell(row, f"test/{name}") for row in rows]
    columns["MAD"] = [_spread_cell(row, "mad") for row in rows]
    if any(row.mean("zero_rows") >= NOTABLE_ZERO_ROWS for row in rows):
        columns["zero rows"] = [_mean_cell(row, "zero_rows", ".0%") for row in rows]
    for part in ("train", "val"):
        columns[part] = [number(row.mean(f"{part}/{row.main_metric}")) if row.runs else "" for row in rows]
    return columns


def _reference_columns(rows: list[Row]) -> Columns:
    """A column for each simple predictor, with its value of each shown metric."""
    references = ["baseline"]
    for row in rows:
        if row.runs:
            references += row.score.references
    shown = _shown_metrics(rows)
    columns = {}
    for reference in dict.fromkeys(references):
        keys = [f"{reference}/{name}" for name in shown]
        columns[reference.replace("_", " ")] = [_means_cell(row, keys) for row in rows]
    return columns


def _runs_cell(row: Row) -> str:
    if row.num_unfinished:
        return f"{len(row.runs)} of {len(row.runs) + row.num_unfinished}"
    return str(len(row.runs))


def _spread_cell(row: Row, metric: str) -> str:
    return spread(row.mean(metric), row.sd(metric))


def _mean_cell(row: Row, metric: str, format_spec: str) -> str:
    mean = row.mean(metric)
    return "" if math.isnan(mean) else format(mean, format_spec)


def _means_cell(row: Row, metrics: list[str]) -> str:
    means = [row.mean(metric) for metric in metrics]
    return " / ".join(number(mean) for mean in means if not math.isnan(mean))


def _interval_cell(estimate: Estimate) -> str:
    mean = number(estimate.mean, "+")
    if math.isnan(estimate.low):
        return mean
    return f"{mean} [{number(estimate.low, '+')}, {number(estimate.high, '+')}]"


def _diagnosis_cell(row: Row) -> str:
    verdicts = row.verdicts()
    if len(verdicts) == 1:
        verdict, _ = verdicts[0]
        return verdict
    return ", ".join(f"{count} {verdict}" for verdict, count in verdicts)


def _warnings_cell(row: Row) -> str:
    warnings = [warning for run in row.runs.values() for warning in run.result.warnings]
    return " ".join(dict.fromkeys(warnings))
