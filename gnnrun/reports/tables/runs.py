"""The table of report.html that lists every run."""

import math

from gnnrun.reports.rows import Row
from gnnrun.reports.runs import ReportedRun
from gnnrun.reports.tables.cells import label_cell, number_cell, seconds_cell
from gnnrun.reports.tables.table import Cell, Table

COUNTS = {"best epoch": "best_epoch", "epochs": "epochs_run", "parameters": "parameters"}


def runs_table(runs: list[ReportedRun], rows: list[Row], axes: list[str]) -> Table:
    """A run that repeats an earlier one is listed too, as `left out`."""
    counted = {run.folder: row.setting for row in rows for run in row.runs.values()}
    settings = [counted.get(run.folder, run.job.setting) for run in runs]
    labels = {axis: [label_cell(setting, axis) for setting in settings] for axis in axes}
    labels["seed"] = [_whole_number(run.job.config.seed) for run in runs]
    if len({run.job.config.fold for run in runs} - {None}) > 1:
        labels["fold"] = [_whole_number(run.job.config.fold) for run in runs]

    metrics = [_main_metric(run) for run in runs]
    names = set(metrics) - {""}
    columns = {}
    if len(names) > 1:
        columns["metric"] = [Cell(metric) for metric in metrics]
    for part in ("test", "val", "train"):
        heading = " ".join([part, *names]) if len(names) == 1 and part == "test" else part
        columns[heading] = [number_cell(_value(run, f"{part}/{_main_metric(run)}")) for run in runs]
    columns["MAD"] = [number_cell(_value(run, "mad")) for run in runs]
    for heading, key in COUNTS.items():
        columns[heading] = [number_cell(_value(run, key), ",.0f") for run in runs]
    columns["train time"] = [seconds_cell(_value(run, "train_seconds")) for run in runs]
    columns["outcome"] = [Cell(_outcome(run, is_counted=run.folder in counted)) for run in runs]
    columns["folder"] = [Cell(run.folder.path.name) for run in runs]
    return Table.of_columns(labels, columns)


def _whole_number(value: int | str | None) -> Cell:
    return Cell(str(value), value) if isinstance(value, int) else Cell()


def _main_metric(run: ReportedRun) -> str:
    return run.result.main_metric if run.result and run.status == "finished" else ""


def _value(run: ReportedRun, key: str) -> float:
    return run.result.metrics.get(key, math.nan) if run.result else math.nan


def _outcome(run: ReportedRun, is_counted: bool) -> str:
    if run.status != "finished":
        return run.status
    if not is_counted:
        return "left out"
    return run.result.diagnosis.verdict if run.result and run.result.diagnosis else ""
