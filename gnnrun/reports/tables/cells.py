"""Cells that several tables have."""

import math
from collections.abc import Mapping

from gnnrun.reports.numbers import is_number, number, spread
from gnnrun.reports.rows import Row
from gnnrun.reports.tables.table import Cell


def label_cell(setting: Mapping[str, str], axis: str) -> Cell:
    value = setting.get(axis, "")
    return Cell(value, float(value) if is_number(value) else math.nan)


def number_cell(value: float, format_spec: str | None = None) -> Cell:
    if math.isnan(value):
        return Cell()
    return Cell(number(value) if format_spec is None else format(value, format_spec), value)


def spread_cell(row: Row, metric: str) -> Cell:
    return Cell(spread(row.mean(metric), row.sd(metric)), row.mean(metric))


def seconds_cell(seconds: float) -> Cell:
    if math.isnan(seconds):
        return Cell()
    decimals = 2 if seconds < 1 else 1 if seconds < 100 else 0
    return Cell(f"{seconds:,.{decimals}f} s", seconds)


def runs_text(row: Row) -> str:
    if row.num_unfinished:
        return f"{len(row.runs)} of {len(row.runs) + row.num_unfinished}"
    return str(len(row.runs))
