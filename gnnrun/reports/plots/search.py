"""The plots of a search: how it went, and which options mattered."""

import math
from collections import defaultdict
from pathlib import Path

import numpy as np
import optuna
from matplotlib.axes import Axes
from matplotlib.ticker import LogLocator, PercentFormatter

from gnnrun.reports.plots.figures import allow_fractions, colour, figure, legend_width
from gnnrun.reports.search import FOLD, SearchSummary
from gnnrun.store.records import Choices, Interval
from gnnrun.store.spelling import spell
from gnnrun.store.trials.cells import Cell
from gnnrun.store.trials.log import Trial

MOST_COLUMNS = 4
FEWEST_TRIALS_FOR_IMPORTANCE = 4
NUM_TREES = 32

Lines = dict[str, list[Cell]]
"""The cells on one data set that share a colour, by its label. There are several if each fold had its own search."""


def draw_search(search: SearchSummary, folder: Path) -> list[Path]:
    """Nothing is drawn until a trial has a score."""
    panels = _by_data(search)
    if not panels:
        return []
    labels = list(dict.fromkeys(label for lines in panels.values() for label in lines))
    history = folder / "search_history.png"
    options = folder / "search_options.png"
    _draw_history(history, search, panels, labels)
    _draw_options(options, search, panels, labels)
    return [history, options]


def importances(cell: Cell, trials: list[Trial]) -> dict[str, float] | None:
    """Each option's share in the differences between the trials, by fANOVA. None if they cannot tell.

    Optuna would leave out pruned trials, which are the ones that show what does harm. Here they count with the score
    that they had reached.
    """
    if len(trials) < FEWEST_TRIALS_FOR_IMPORTANCE or len({trial.merit for trial in trials}) < 2:
        return None
    study = optuna.create_study()
    distributions = cell.distributions
    for trial in trials:
        study.add_trial(optuna.trial.create_trial(params=trial.point, distributions=distributions, value=trial.merit))
    evaluator = optuna.importance.FanovaImportanceEvaluator(n_trees=NUM_TREES, seed=0)
    return optuna.importance.get_param_importances(study, evaluator=evaluator)


def _by_data(search: SearchSummary) -> dict[str, Lines]:
    """Scores on different data share no axes."""
    panels: dict[str, Lines] = defaultdict(lambda: defaultdict(list))
    for cell in search.cells:
        if _scored(search, cell):
            data = {key: value for key, value in cell.values.items() if key.startswith(("dataset", "task"))}
            others = {key: value for key, value in cell.values.items() if key not in data and key != FOLD}
            panels[spell(data)][spell(others)].append(cell)
    return panels


def _scored(search: SearchSummary, cell: Cell) -> list[Trial]:
    return [trial for trial in search.trials(cell) if trial.score is not None]


def _draw_history(path: Path, search: SearchSummary, panels: dict[str, Lines], labels: list[str]) -> None:
    columns = _num_columns(len(panels))
    rows = math.ceil(len(panels) / columns)
    title = "The best trial so far (× pruned)"
    with figure(path, title, rows=rows, columns=columns, panel_size=(4.2, 2.9), legend=_legend(labels)) as all_axes:
        _name_colours(all_axes[0], labels)
        for axes, (data, lines) in zip(all_axes, panels.items(), strict=False):
            for label, cells in lines.items():
                for cell in cells:
                    _plot_history(axes, _scored(search, cell), labels.index(label), is_one_of_many=len(cells) > 1)
            axes.set(title=data, xlabel="trial")
        for axes in all_axes[len(panels) :]:
            axes.set_visible(False)


def _plot_history(axes: Axes, trials: list[Trial], shade: int, is_one_of_many: bool) -> None:
    leaders: list[Trial] = []
    for trial in trials:
        if trial.state == "complete" and (not leaders or trial.merit > leaders[-1].merit):
            leaders.append(trial)
    if leaders:
        numbers = [trial.piece + 1 for trial in [*leaders, trials[-1]]]
        scores = np.array([trial.score for trial in [*leaders, leaders[-1]]])
        axes.step(numbers, scores, where="post", color=colour(shade), alpha=0.5 if is_one_of_many else 1)
    if not is_one_of_many:
        _scatter(axes, [trial.piece + 1 for trial in trials], trials, shade)
    axes.set_ylabel(trials[0].metric)


def _draw_options(path: Path, search: SearchSummary, panels: dict[str, Lines], labels: list[str]) -> None:
    """A row for each data set. The only option of a search has all the importance, so it gets no bar."""
    searched = search.cells[0].axes
    has_bars = len(searched) > 1
    per_data = len(searched) + has_bars
    columns = _num_columns(per_data if has_bars else len(panels))
    slots = math.ceil(per_data / columns) * columns if has_bars else 1
    rows = math.ceil(slots * len(panels) / columns)
    title = "Which options mattered (× pruned, ★ chosen)"
    size = (3.6 if has_bars else 4.2, 2.9)
    with figure(path, title, rows=rows, columns=columns, panel_size=size, legend=_legend(labels)) as all_axes:
        _name_colours(all_axes[0], labels)
        for axes in all_axes:
            axes.set_visible(False)
        for number, (data, lines) in enumerate(panels.items()):
            own = all_axes[number * slots :][:per_data]
            for axes in own:
                axes.set_visible(True)
            own[0].set_title(data)
            if has_bars:
                _plot_importances(own[0], search, lines, labels)
            for axes, (key, axis) in zip(own[has_bars:], searched.items(), strict=True):
                _plot_option(axes, search, lines, labels, key, axis)


def _plot_importances(axes: Axes, search: SearchSummary, lines: Lines, labels: list[str]) -> None:
    """Where each fold had its own search, a bar is their mean."""
    keys = list(search.cells[0].axes)
    width = 0.8 / len(lines)
    for place, (label, cells) in enumerate(lines.items()):
        found = [importances(cell, _scored(search, cell)) for cell in cells]
        shares = [[share[key] for key in keys] for share in found if share is not None]
        if shares:
            positions = np.arange(len(keys)) - 0.4 + (place + 0.5) * width
            axes.bar(positions, np.mean(shares, axis=0), width, color=colour(labels.index(label)))
    if not axes.patches:
        axes.text(0.5, 0.5, "The trials are too few or too alike.", ha="center", transform=axes.transAxes)
    _name_ticks(axes, [key.rpartition(".")[2] for key in keys])
    axes.set(ylabel="importance", ylim=(0, 1))
    axes.yaxis.set_major_formatter(PercentFormatter(1, decimals=0))


def _plot_option(
    axes: Axes, search: SearchSummary, lines: Lines, labels: list[str], key: str, axis: Choices | Interval
) -> None:
    for place, (label, cells) in enumerate(lines.items()):
        offset = 0.5 * ((place + 0.5) / len(lines) - 0.5)  # Sets the colours side by side at a choice.
        shade = labels.index(label)
        for cell in cells:
            trials = _scored(search, cell)
            _scatter(axes, [_position(trial.point[key], axis, offset) for trial in trials], trials, shade)
            best = search.best(cell)
            if best is not None:
                position = _position(best.point[key], axis, offset)
                axes.scatter([position], np.array([best.score]), 130, marker="*", color=colour(shade), ec="black")
            axes.set(xlabel=key, ylabel=trials[0].metric)
    if isinstance(axis, Choices):
        _name_ticks(axes, axis.choices)
    elif axis.log:
        axes.set_xscale("log")
        margin = (axis.high / axis.low) ** 0.05
        axes.set_xlim(axis.low / margin, axis.high * margin)
        axes.xaxis.set_major_locator(LogLocator(numticks=5, subs=(1,) if axis.high > 30 * axis.low else (1, 2, 5)))
        axes.xaxis.set_major_formatter(lambda value, position: f"{value:g}")
        axes.minorticks_off()
    elif not axis.is_whole:
        allow_fractions(axes)


def _position(value: float | str, axis: Choices | Interval, offset: float) -> float:
    return axis.choices.index(value) + offset if isinstance(axis, Choices) else float(value)


def _scatter(axes: Axes, positions: list[float], trials: list[Trial], shade: int) -> None:
    for state, marker in (("complete", "o"), ("pruned", "x")):
        points = [(x, trial.score) for x, trial in zip(positions, trials, strict=True) if trial.state == state]
        if points:
            x, y = np.array(points).T
            axes.scatter(x, y, s=16, marker=marker, color=colour(shade), alpha=0.7, linewidths=1)


def _name_ticks(axes: Axes, names: list[str]) -> None:
    is_crowded = len(names) * max(map(len, names)) > 36
    axes.set_xticks(range(len(names)), names, rotation=20 if is_crowded else 0, fontsize=7 if is_crowded else None)
    axes.set_xlim(-0.5, len(names) - 0.5)


def _name_colours(axes: Axes, labels: list[str]) -> None:
    for shade, label in enumerate(labels):
        axes.plot([], [], "o", color=colour(shade), label=label)


def _num_columns(num_panels: int) -> int:
    """Five panels stand as three and two, and not as four and one."""
    return math.ceil(num_panels / math.ceil(num_panels / MOST_COLUMNS))


def _legend(labels: list[str]) -> float:
    return legend_width(labels) if any(labels) else 0
