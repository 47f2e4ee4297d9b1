"""The table of how each setting does at its threshold, and among the items that it ranks highest."""

import math
from dataclasses import replace

from gnnrun.data.flagging import FLAGGING_METRICS, TOP_METRICS
from gnnrun.errors import listing
from gnnrun.reports.rows import Row
from gnnrun.reports.tables.cells import label_cell, spread_cell
from gnnrun.reports.tables.table import Cell, Table


def decisions_table(rows: list[Row], axes: list[str]) -> Table | None:
    """Of those among the `rows` that have a threshold, if any has."""
    rows = [row for row in rows if row.by_repeat("threshold")]
    if not rows:
        return None
    labels = {axis: [label_cell(row.setting, axis) for row in rows] for axis in axes}
    columns = {"threshold": [_small_number_cell(row, "threshold") for row in rows]}
    for name in FLAGGING_METRICS:
        columns[name] = [spread_cell(row, f"test/{name}") for row in rows]
    for name, k in TOP_METRICS.items():
        columns[f"top {k:,}"] = [spread_cell(row, f"test/{name}") for row in rows]
    columns["Brier"] = [_small_number_cell(row, "test/brier") for row in rows]
    positive = listing(dict.fromkeys(repr(row.score.positive) for row in rows if row.score.positive is not None))
    legend = (
        f"Finding {positive} in the test part: the scores at the threshold, the precision among the top items, and "
        "the Brier score."
    )
    return replace(Table.of_columns(labels, columns), legend=[legend])


def _small_number_cell(row: Row, metric: str) -> Cell:
    """To three digits, since for a very rare class three decimals would all be 0."""
    mean = row.mean(metric)
    sd = row.sd(metric)
    return Cell(f"{mean:.3g}" if math.isnan(sd) else f"{mean:.3g} ± {sd:.2g}", mean)
