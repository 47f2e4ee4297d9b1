"""A sweep's main plot: the test score and MAD against one swept option, with a line for each value of the others."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes

from gnnrun.reports.comparing.ranking import best_first
from gnnrun.reports.numbers import is_number
from gnnrun.reports.plots.figures import MAD_TOP, NUM_COLOURS, colour, figure, height_with_legend, legend_width
from gnnrun.reports.plots.fonts import drawn_width
from gnnrun.reports.rows import Row, values_along
from gnnrun.store.spelling import spell

MOST_LINES = NUM_COLOURS - 1
"""The baseline takes the last place in the legend."""
MOST_TICK_CHARACTERS = 50
"""Longer labels, taken together, are slanted so that they do not overlap."""


class XAxis(NamedTuple):
    """The option along x. Its values are evenly spaced, whether or not they are numbers."""

    key: str
    ticks: list[str]
    is_numeric: bool

    def places(self, rows: list[Row]) -> np.ndarray:
        place_of = {tick: place for place, tick in enumerate(self.ticks)}
        return np.array([place_of[row.setting.get(self.key, "")] for row in rows], dtype=float)


def draw_effect(path: Path, rows: list[Row], swept: list[str], subject: str = "", along: str | None = None) -> None:
    """`rows` have finished runs and one metric, and `swept` has at least one key.

    `subject` starts the title, and `along` is the key for x if that is not to be chosen here.
    """
    x_axis = _choose_x_axis(rows, swept if along is None else [along])
    lines = _lines(rows, [key for key in swept if key != x_axis.key])
    title = f"{subject}Effect of {x_axis.key}"
    if any(len(row.runs) > 1 for row in rows):
        title += " (mean ± sd)"
    if len(lines) > MOST_LINES:
        title += f", for the {MOST_LINES} best of {len(lines)} lines on validation"
        lines = _best_lines(lines, rows)

    metric = rows[0].main_metric
    size = (4.4, height_with_legend(3.6, len(lines) + 1))
    with figure(path, title, columns=2, panel_size=size, legend=legend_width([*lines, "baseline"])) as panels:
        score_panel, mad_panel = panels
        _draw_lines(score_panel, f"test/{metric}", lines, x_axis)
        _draw_references(score_panel, metric, rows, x_axis, with_train=len(lines) == 1)
        _draw_lines(mad_panel, "mad", lines, x_axis)
        mad_panel.set(title="MAD of the last layer", ylim=(-0.05, MAD_TOP))
        for axes in panels:
            _label_x_axis(axes, x_axis)


def _choose_x_axis(rows: list[Row], swept: list[str]) -> XAxis:
    """The option with the most values, among those that are numbers if any are."""
    numeric = []
    for key in swept:
        if all(is_number(row.setting.get(key, "")) for row in rows):
            numeric.append(key)
    candidates = numeric if numeric else swept
    key = max(candidates, key=lambda key: len(values_along(key, rows)))
    return XAxis(key, values_along(key, rows), is_numeric=bool(numeric))


def _lines(rows: list[Row], keys: list[str]) -> dict[str, list[Row]]:
    lines = defaultdict(list)
    for row in rows:
        others = {key: value for key, value in row.setting.items() if key in keys}
        label = spell(others) if others else "test"
        lines[label].append(row)
    return lines


def _best_lines(lines: dict[str, list[Row]], rows: list[Row]) -> dict[str, list[Row]]:
    """A line is as good as its best row."""
    label_of = {row: label for label, line in lines.items() for row in line}
    labels = list(dict.fromkeys(label_of[row] for row in best_first(rows)))
    return {label: lines[label] for label in labels[:MOST_LINES]}


def _draw_lines(axes: Axes, metric: str, lines: dict[str, list[Row]], x_axis: XAxis) -> None:
    for index, (label, rows) in enumerate(lines.items()):
        x = x_axis.places(rows)
        if not x_axis.is_numeric:  # Without a line to follow, the points stand side by side.
            x += 0.4 * ((index + 0.5) / len(lines) - 0.5)
        means = [row.mean(metric) for row in rows]
        sds = np.nan_to_num([row.sd(metric) for row in rows])
        style = "o-" if x_axis.is_numeric else "o"
        axes.errorbar(x, means, sds, fmt=style, capsize=3, color=colour(index), label=label)


def _draw_references(axes: Axes, metric: str, rows: list[Row], x_axis: XAxis, with_train: bool) -> None:
    x = x_axis.places(rows)
    if with_train:
        axes.plot(x, [row.mean(f"train/{metric}") for row in rows], "x", color=colour(1), label="train")
    baselines = [row.mean(f"baseline/{metric}") for row in rows]
    axes.plot(x, baselines, "_", markersize=22, color="grey", label="baseline")
    axes.set_title(metric if with_train else f"test {metric}")


def _label_x_axis(axes: Axes, x_axis: XAxis) -> None:
    places = range(len(x_axis.ticks))
    labels = [tick[-18:] for tick in x_axis.ticks]
    if sum(drawn_width(tick) + 2 for tick in x_axis.ticks) > MOST_TICK_CHARACTERS:
        axes.set_xticks(places, labels, rotation=25, ha="right", fontsize=8)
    else:
        axes.set_xticks(places, labels)
        axes.set_xlabel(x_axis.key)
    axes.set_xlim(-0.4, len(places) - 0.6)
