"""The plots of a sweep, in which each setting is the mean of its runs."""

from pathlib import Path

import pandas as pd

from gnnrun.reports.plots.effect import draw_effect
from gnnrun.reports.plots.figures import MAD_TOP, NUM_COLOURS, colour, figure, legend_width
from gnnrun.reports.plots.probes import PROBE_PLOTS
from gnnrun.reports.rows import Row
from gnnrun.reports.summary import Summary

STAGE_TITLES = {"untrained": "before training", "trained": "at the best epoch"}
LEGEND_LINES = 10
"""So many fit beside a panel of the usual height."""


def draw_sweep(summary: Summary, folder: Path) -> list[Path]:
    """Returns the files that it wrote, in the order for the report."""
    drawn = []
    if summary.scored and summary.axes:
        drawn.append(folder / "effect.png")
        draw_effect(drawn[-1], summary.scored, summary.axes)

    rows = summary.scored[:NUM_COLOURS]
    histories = [_mean_table(row, "history", ["epoch"]) for row in rows]
    if any(len(history) for history in histories):
        drawn.append(folder / "curves.png")
        _draw_curves(drawn[-1], rows, histories)

    depths = [_mean_table(row, "depth", ["stage", "layer"]) for row in rows]
    if any(len(depth) for depth in depths):
        drawn.append(folder / "layers.png")
        _draw_layers(drawn[-1], rows, depths)

    for name, draw in PROBE_PLOTS.items():
        tables = _stacked_tables(rows, name)
        if tables:
            drawn.append(folder / f"{name}.png")
            draw(drawn[-1], "Mean of each setting", tables, rows[0].main_metric)
    return drawn


def _draw_curves(path: Path, rows: list[Row], histories: list[pd.DataFrame]) -> None:
    scores = dict.fromkeys(f"val/{row.score.name}" for row in rows)
    metrics = ["train/loss", *scores, "mad"]
    title = "Training, averaged over the runs of each setting"
    legend = legend_width([row.label for row in rows])
    with figure(path, title, columns=len(metrics), panel_size=(3.5, _height(rows)), legend=legend) as panels:
        for axes, metric in zip(panels, metrics, strict=True):
            for index, (row, history) in enumerate(zip(rows, histories, strict=True)):
                if metric in history:
                    axes.plot(history[metric], color=colour(index), label=row.label)
            panel_title = "MAD of the last layer" if metric == "mad" else metric.replace("/", " ")
            axes.set(title=panel_title, xlabel="epoch")


def _draw_layers(path: Path, rows: list[Row], depths: list[pd.DataFrame]) -> None:
    legend = legend_width([row.label for row in rows])
    with figure(path, "MAD by layer", columns=2, panel_size=(4.4, _height(rows)), legend=legend) as panels:
        for axes, (stage, title) in zip(panels, STAGE_TITLES.items(), strict=True):
            for index, (row, depth) in enumerate(zip(rows, depths, strict=True)):
                if len(depth):
                    axes.plot(depth.loc[stage, "mad"], ".-", color=colour(index), label=row.label)
            axes.set(title=title, xlabel="layer", ylim=(-0.05, MAD_TOP))


def _height(rows: list[Row]) -> float:
    """In inches, with room for the legend."""
    return 3.0 + 0.19 * max(0, len(rows) - LEGEND_LINES)


def _tables(row: Row, name: str) -> list[pd.DataFrame]:
    """NAME.csv of each run that has it whole."""
    tables = [run.folder.table(name) for run in row.runs.values() if f"{name}.csv" not in run.damaged_files]
    return [table for table in tables if table is not None]


def _stacked_tables(rows: list[Row], name: str) -> dict[str, pd.DataFrame]:
    stacked = {}
    for row in rows:
        tables = _tables(row, name)
        if tables:
            stacked[row.label] = pd.concat(tables)
    return stacked


def _mean_table(row: Row, name: str, by: list[str]) -> pd.DataFrame:
    """Over the epochs or layers that all runs have: a mean over fewer runs would jump where one stopped."""
    tables = _tables(row, name)
    if not tables:
        return pd.DataFrame()
    groups = pd.concat(tables).groupby(by)
    return groups.mean()[groups.size() == len(tables)]
