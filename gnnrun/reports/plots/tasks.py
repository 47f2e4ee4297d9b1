"""Plots of predictions. Each is drawn from the test part of a run's saved table."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from gnnrun.reports.plots.figures import TITLE_HEIGHT, allow_fractions, colour, figure
from gnnrun.reports.plots.fonts import clipped, drawn_width

MOST_CLASSES = 40
MOST_POINTS = 5000
MOST_STEPS = 720


class Target(NamedTuple):
    """One predicted quantity, from the columns `label_NAME` and `prediction_NAME`. A lone one has no name."""

    name: str
    true: np.ndarray
    predicted: np.ndarray


def draw_confusion(path: Path, title: str, table: pd.DataFrame) -> None:
    true = table["label"].astype("str")
    predicted = table["prediction"].astype("str")
    classes = sorted(true.value_counts().index[:MOST_CLASSES], key=_numbers_by_size)
    shares = pd.crosstab(true, predicted, normalize="index").reindex(index=classes, columns=classes, fill_value=0)
    names = [clipped(name, 21) for name in classes]
    longest = max(map(drawn_width, names))

    side = 4.2 + 0.12 * len(classes)
    width = side + 1
    height = side + TITLE_HEIGHT
    margin = 0.55 + 0.07 * longest  # The names of classes need more room than numbers do.
    with figure(path, title, panel_size=(width, side)) as (axes,):
        axes.set_position((margin / width, margin / height, 1 - (margin + 1) / width, 1 - (margin + 0.7) / height))
        image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
        axes.set_xticks(range(len(names)), names, rotation=90 if longest > 3 else 0, fontsize=8)
        axes.set_yticks(range(len(names)), names, fontsize=8)
        axes.set(title="Share of each true class, on the test part", xlabel="predicted", ylabel="true")
        axes.grid(False)
        axes.figure.colorbar(image, cax=axes.inset_axes((1.03, 0, 0.03, 1)))


def draw_scatter(path: Path, title: str, table: pd.DataFrame) -> None:
    targets = _targets(table)[:4]
    with figure(path, f"{title}: the test part", columns=len(targets), panel_size=(4.4, 4.0)) as panels:
        for axes, target in zip(panels, targets, strict=True):
            axes.plot(target.true[:MOST_POINTS], target.predicted[:MOST_POINTS], ".", alpha=0.5)
            centre = float(np.nanmean(target.true))
            axes.axline((centre, centre), slope=1, color="grey", linewidth=1)
            axes.set(title=target.name, xlabel="true", ylabel="predicted")
            allow_fractions(axes)


def draw_series(path: Path, title: str, table: pd.DataFrame) -> None:
    """Each target over the stretch of the test part in which it is most active."""
    targets = _targets(table)[:6]
    length = min(MOST_STEPS, len(table))
    with figure(path, f"{title}: the test part", rows=len(targets), panel_size=(10, 2.0), legend=1.2) as panels:
        for axes, target in zip(panels, targets, strict=True):
            activity = np.convolve(np.nan_to_num(target.true), np.ones(length), "valid")
            start = int(activity.argmax())
            _draw_against_time(axes, target, np.arange(start, start + length))
            axes.set_title(f"{target.name} from {table['id'].iloc[start]}")
        panels[-1].set_xlabel("window")


def draw_forecast(path: Path, title: str, table: pd.DataFrame) -> None:
    """The furthest step, for the sensors with the least, the median and the most error, with any interval."""
    furthest = _targets(table)[-1]
    errors = pd.Series(np.abs(furthest.true - furthest.predicted))
    sensors = errors.groupby(table["sensor"].to_numpy()).mean().sort_values().index
    ranks = {sensors[0]: "least", sensors[len(sensors) // 2]: "median", sensors[-1]: "most"}
    title = f"{title}: {furthest.name} steps ahead, on the test part"
    with figure(path, title, rows=len(ranks), panel_size=(10, 2.0), legend=1.2) as panels:
        for axes, (sensor, rank) in zip(panels, ranks.items(), strict=True):
            rows = np.flatnonzero(table["sensor"] == sensor)[:MOST_STEPS]
            _draw_against_time(axes, furthest, rows)
            heading = f"sensor {sensor}, with the {rank} error"
            if f"lower_{furthest.name}" in table:
                heading += _draw_interval(axes, table.iloc[rows], furthest.name)
            axes.set_title(heading)
        panels[-1].set_xlabel("window")


def draw_map(path: Path, title: str, table: pd.DataFrame) -> None:
    """Coordinates are drawn from the corner of the site, since those of a national grid have seven digits."""
    x, y, *_ = _targets(table.head(MOST_POINTS))
    corner = np.array([x.true.min(), y.true.min()])
    true = np.column_stack([x.true, y.true]) - corner
    predicted = np.column_stack([x.predicted, y.predicted]) - corner
    errors = np.linalg.norm(true - predicted, axis=1)
    with figure(path, title, panel_size=(9.0, 6.0), legend=0.8) as (axes,):
        segments = list(np.stack([true, predicted], axis=1))
        axes.add_collection(LineCollection(segments, colors="#999999", linewidths=0.5))
        brightest = float(np.quantile(errors, 0.95))
        dots = axes.scatter(true[:, 0], true[:, 1], c=errors, s=10, cmap="plasma", vmin=0, vmax=brightest, zorder=3)
        axes.set(
            title="Test scans, with a line to where each was placed",
            xlabel=f"x, from {corner[0]:,.0f}",
            ylabel=f"y, from {corner[1]:,.0f}",
            aspect="equal",
        )
        axes.figure.colorbar(dots, cax=axes.inset_axes((1.02, 0, 0.02, 1)), label="error")


def _draw_against_time(axes: Axes, target: Target, steps: np.ndarray) -> None:
    axes.plot(target.true[steps], color="#aaaaaa", linewidth=2, label="true")
    axes.plot(target.predicted[steps], color=colour(0), linewidth=1, label="predicted")


def _draw_interval(axes: Axes, table: pd.DataFrame, step: str) -> str:
    """Returns the end of the panel's title, which says how many of the drawn readings it covers."""
    lower = table[f"lower_{step}"]
    upper = table[f"upper_{step}"]
    axes.fill_between(np.arange(len(table)), lower, upper, color=colour(0), alpha=0.2, linewidth=0, label="interval")
    true = table[f"label_{step}"]
    is_covered = true.between(lower, upper)[true.notna() & lower.notna()]
    return f": the interval covers {is_covered.mean():.0%}" if len(is_covered) else ""


def _numbers_by_size(name: str) -> str:
    return name.zfill(9) if name.isdecimal() else name


def _targets(table: pd.DataFrame) -> list[Target]:
    targets = []
    for column in table.columns:
        if column.startswith("label") and column != "label_place":
            suffix = column.removeprefix("label")
            true = pd.to_numeric(table[column], errors="coerce").to_numpy()
            predicted = pd.to_numeric(table[f"prediction{suffix}"], errors="coerce").to_numpy()
            targets.append(Target(suffix.removeprefix("_"), true, predicted))
    return targets


TASK_PLOTS: dict[str, Callable[[Path, str, pd.DataFrame], None]] = {
    "confusion": draw_confusion,
    "scatter": draw_scatter,
    "series": draw_series,
    "forecast": draw_forecast,
    "map": draw_map,
}
"""For each name that a task may list in its `plots`, what draws NAME.png from a path, a title and the table."""
