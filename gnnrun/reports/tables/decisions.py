"""The table of how each setting does at its threshold, and among the items that it ranks highest."""

from dataclasses import replace

from gnnrun.data.flagging import FLAGGING_METRICS, TOP_METRICS
from gnnrun.errors import listing
from gnnrun.reports.rows import Row
from gnnrun.reports.tables.cells import label_cell, spread_cell
from gnnrun.reports.tables.table import Table


def decisions_table(rows: list[Row], axes: list[str]) -> Table | None:
    """Of those among the `rows` that have a threshold, if any has."""
    rows = [row for row in rows if row.by_repeat("threshold")]
    if not rows:
        return None
    labels = {axis: [label_cell(row.setting, axis) for row in rows] for axis in axes}
    metrics = {"threshold": "threshold"}
    metrics |= {name: f"test/{name}" for name in FLAGGING_METRICS}
    metrics |= {f"top {k:,}": f"test/{name}" for name, k in TOP_METRICS.items()}
    metrics["Brier"] = "test/brier"
    columns = {heading: [spread_cell(row, metric) for row in rows] for heading, metric in metrics.items()}
    positive = listing(dict.fromkeys(repr(row.score.positive) for row in rows if row.score.positive is not None))
    legend = (
        f"Finding {positive} in the test part: precision, recall and f1 at the threshold, the precision among the top "
        "items, and the Brier score of the probabilities."
    )
    return replace(Table.of_columns(labels, columns), legend=[legend])
