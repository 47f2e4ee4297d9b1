"""The plots of a sweep, in which each setting is the mean of its runs. Each data set has plots of its own."""

import contextlib
import re
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from gnnrun.reports.comparing.panels import Panel
from gnnrun.reports.comparing.ranking import best_first
from gnnrun.reports.numbers import is_number
from gnnrun.reports.plots.decisions import DECISION_PLOTS, Decided
from gnnrun.reports.plots.effect import draw_effect
from gnnrun.reports.plots.figures import MAD_TOP, NUM_COLOURS, colour, figure, height_with_legend, legend_width
from gnnrun.reports.plots.probes import PROBE_PLOTS
from gnnrun.reports.rows import Row
from gnnrun.reports.summary import Summary
from gnnrun.store.files import Damaged
from gnnrun.store.folders import slug

STAGE_TITLES = {"untrained": "before training", "trained": "at the best epoch"}
MOST_PLOTTED_PANELS = 16
"""The plots of one take a second."""
PLOT_NAMES = ("effect", "curves", "layers", *DECISION_PLOTS, *PROBE_PLOTS)
OWN_FILE = re.compile(rf"({'|'.join(PLOT_NAMES)})(-data\d+-[\w.-]*)?\.png")


class Plot(NamedTuple):
    path: Path
    panel: Panel | None = None
    """None if it is about all the data sets."""


def draw_sweep(summary: Summary, folder: Path) -> list[Plot]:
    """Returns the files that it wrote, in the order for the report."""
    plots = []
    trend = _swept_number_of_the_data(summary)
    if trend is not None:
        plots.append(Plot(folder / "effect.png"))
        draw_effect(plots[-1].path, summary.scored, summary.axes, along=trend)

    has_several = len(summary.panels) > 1
    for number, panel in enumerate(summary.panels[:MOST_PLOTTED_PANELS], start=1):
        if panel.scored:
            suffix = f"-data{number}-{slug(panel.name)}" if has_several else ""
            subject = f"{panel.name}: " if has_several else ""
            plots += [Plot(path, panel) for path in _draw_panel(panel, folder, suffix, subject)]

    drawn = {plot.path for plot in plots}
    for path in folder.glob("*.png"):
        if OWN_FILE.fullmatch(path.name) and path not in drawn:  # From before the sweep was extended.
            path.unlink()
    return plots


def _swept_number_of_the_data(summary: Summary) -> str | None:
    """A key such as `dataset.homophily`, if the data differs in nothing else. Its effect is what the sweep asks."""
    data_axes = [axis for axis in summary.axes if axis not in summary.panels[0].axes]
    if len(data_axes) != 1 or len({row.main_metric for row in summary.scored}) != 1:
        return None
    (axis,) = data_axes
    return axis if all(is_number(row.setting.get(axis, "")) for row in summary.scored) else None


def _draw_panel(panel: Panel, folder: Path, suffix: str, subject: str) -> list[Path]:
    """`suffix` ends the name of each file, and `subject` starts its title."""
    drawn = []
    if panel.axes:
        drawn.append(folder / f"effect{suffix}.png")
        draw_effect(drawn[-1], panel.scored, panel.axes, subject=subject)

    # Rows without runs keep their places, so that a setting has one colour on every data set.
    shown = panel.rows
    selection = ""
    if len(shown) > NUM_COLOURS:
        shown = best_first(panel.scored)[:NUM_COLOURS]
        selection = f" (the {len(shown)} best of {len(panel.rows)} on validation, the best first)"
    rows = {panel.label(row): row for row in shown}

    decided = _first_decisions(rows)
    if decided:
        for name, draw_decisions in DECISION_PLOTS.items():
            drawn.append(folder / f"{name}{suffix}.png")
            draw_decisions(drawn[-1], f"{subject}The first run of each setting{selection}", decided)

    histories = {label: _mean_table(row, "history", ["epoch"]) for label, row in rows.items()}
    if any(len(history) for history in histories.values()):
        drawn.append(folder / f"curves{suffix}.png")
        title = f"{subject}Training, averaged over the runs of each setting{selection}"
        _draw_curves(drawn[-1], title, histories, [row.score.name for row in panel.scored])

    depths = {label: _mean_table(row, "depth", ["stage", "layer"]) for label, row in rows.items()}
    if any(len(depth) for depth in depths.values()):
        drawn.append(folder / f"layers{suffix}.png")
        _draw_layers(drawn[-1], f"{subject}MAD by layer{selection}", depths)

    for name, draw in PROBE_PLOTS.items():
        tables = _stacked_tables(rows, name)
        if tables:
            drawn.append(folder / f"{name}{suffix}.png")
            draw(drawn[-1], f"{subject}Mean of each setting{selection}", tables, panel.metric)
    return drawn


def _draw_curves(path: Path, title: str, histories: dict[str, pd.DataFrame], scores: list[str]) -> None:
    metrics = ["train/loss", *dict.fromkeys(f"val/{score}" for score in scores), "mad"]
    size = (3.5, height_with_legend(3.0, len(histories)))
    with figure(path, title, columns=len(metrics), panel_size=size, legend=legend_width(list(histories))) as panels:
        for axes, metric in zip(panels, metrics, strict=True):
            for index, (label, history) in enumerate(histories.items()):
                if metric in history:
                    axes.plot(history[metric], color=colour(index), label=label, zorder=_depth_of(index))
            panel_title = "MAD of the last layer" if metric == "mad" else metric.replace("/", " ")
            axes.set(title=panel_title, xlabel="epoch")


def _draw_layers(path: Path, title: str, depths: dict[str, pd.DataFrame]) -> None:
    size = (4.4, height_with_legend(3.0, len(depths)))
    with figure(path, title, columns=2, panel_size=size, legend=legend_width(list(depths))) as panels:
        for axes, (stage, panel_title) in zip(panels, STAGE_TITLES.items(), strict=True):
            for index, (label, depth) in enumerate(depths.items()):
                if len(depth):
                    axes.plot(depth.loc[stage, "mad"], ".-", color=colour(index), label=label, zorder=_depth_of(index))
            axes.set(title=panel_title, xlabel="layer", ylim=(-0.05, MAD_TOP))


def _depth_of(index: int) -> int:
    """The first line of the legend lies on top."""
    return 2 + NUM_COLOURS - index


def _first_decisions(rows: dict[str, Row]) -> dict[str, Decided]:
    """Of each row's first run, if that has a threshold. Curves of several runs have no points in common to average."""
    decided = {}
    for place, (label, row) in enumerate(rows.items()):
        first = next(iter(row.runs.values()), None)
        if first is not None and first.result.scoring.positive is not None:
            with contextlib.suppress(Damaged):
                decided[label] = Decided.load(first.folder, first.result, place)
    return decided


def _tables(row: Row, name: str) -> list[pd.DataFrame]:
    """NAME.csv of each run that has it whole."""
    tables = [run.folder.table(name) for run in row.runs.values() if f"{name}.csv" not in run.damaged_files]
    return [table for table in tables if table is not None]


def _stacked_tables(rows: dict[str, Row], name: str) -> dict[str, pd.DataFrame]:
    stacked = {}
    for label, row in rows.items():
        tables = _tables(row, name)
        if tables:
            stacked[label] = pd.concat(tables)
    return stacked


def _mean_table(row: Row, name: str, by: list[str]) -> pd.DataFrame:
    """Over the epochs or layers that all runs have: a mean over fewer runs would jump where one stopped."""
    tables = _tables(row, name)
    if not tables:
        return pd.DataFrame()
    groups = pd.concat(tables).groupby(by)
    return groups.mean()[groups.size() == len(tables)]
