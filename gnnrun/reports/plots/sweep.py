"""The plots of a sweep."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gnnrun.reports.numbers import is_number
from gnnrun.reports.plots.figures import colour, figure, legend_width
from gnnrun.reports.plots.probes import PROBE_PLOTS
from gnnrun.reports.summary import Row, Summary
from gnnrun.store.spelling import spell

MOST_LINES = 20


def draw_sweep(summary: Summary, folder: Path) -> list[Path]:
    if not summary.scored:
        return []
    drawn = [_effect(summary, folder), _curves(summary, folder), _layers(summary, folder)]
    for name, draw in PROBE_PLOTS.items():
        if tables := {
            row.label: pd.concat(found) for row in summary.scored[:MOST_LINES] if (found := _tables(row, name))
        }:
            draw(path := folder / f"{name}.png", "Mean of each setting", tables, summary.headline[0])
            drawn.append(path)
    return [path for path in drawn if path is not None]


def _effect(summary: Summary, folder: Path) -> Path | None:
    """Scores against a numeric axis if there is one, with a line for each value of the other axes."""
    if not summary.axes:
        return None
    rows = summary.scored
    numeric = [axis for axis in summary.axes if all(is_number(row.setting.get(axis, "")) for row in rows)]
    along = max(numeric or summary.axes, key=lambda axis: len({row.setting.get(axis) for row in rows}))
    ticks = list(dict.fromkeys(row.setting.get(along, "") for row in rows))
    ticks = sorted(ticks, key=float) if numeric else ticks
    places = {tick: place for place, tick in enumerate(ticks)}
    lines: dict[str, list[Row]] = {}
    for row in rows:
        lines.setdefault(
            spell({key: value for key, value in row.setting.items() if key != along}) or "test", []
        ).append(row)
    metrics = [f"test/{name}" for name in summary.headline] + ["mad"]
    path, title = folder / "effect.png", f"Effect of {along}" + (" (mean ± sd)" if len(rows[0].runs) > 1 else "")
    with figure(path, title, 1, len(metrics), (4.4, 3.6), legend_width([*lines, "baseline"])) as panels:
        for axes, metric in zip(panels, metrics, strict=True):
            for index, (label, members) in enumerate(lines.items()):
                x = np.array([places[row.setting.get(along, "")] for row in members], dtype=float)
                x += 0 if numeric else 0.4 * ((index + 0.5) / len(lines) - 0.5)
                means, sds = [row.mean(metric) for row in members], np.nan_to_num([row.sd(metric) for row in members])
                axes.errorbar(x, means, sds, fmt="o-" if numeric else "o", capsize=3, color=colour(index), label=label)
            _references(axes, metric, rows, [places[row.setting.get(along, "")] for row in rows], len(lines) == 1)
            crowded = sum(map(len, ticks)) + 2 * len(ticks) > 50
            axes.set_xticks(
                range(len(ticks)),
                [tick[-18:] for tick in ticks],
                **{"rotation": 25, "ha": "right", "fontsize": 8} if crowded else {},
            )
            axes.set(xlabel="" if crowded else along, xlim=(-0.4, len(ticks) - 0.6))
    return path


def _references(axes: Any, metric: str, rows: list[Row], x: list[int], with_train: bool) -> None:
    if metric == "mad":
        axes.set(title="MAD of the last layer", ylim=(-0.05, 1.5))
        return
    name = metric.removeprefix("test/")
    if with_train:
        axes.plot(x, [row.mean(f"train/{name}") for row in rows], "x", color=colour(1), label="train")
    axes.plot(x, [row.mean(f"baseline/{name}") for row in rows], "_", markersize=22, color="grey", label="baseline")
    axes.set_title(name if with_train else f"test {name}")


def _curves(summary: Summary, folder: Path) -> Path | None:
    rows = summary.scored[:MOST_LINES]
    means = [_mean_table(row, "history", "epoch") for row in rows]
    scores = dict.fromkeys(f"val/{row.score.name}" for row in rows)
    metrics = ["train/loss", *scores, "mad"]
    if not any(len(mean) for mean in means):
        return None
    path, legend = folder / "curves.png", legend_width([row.label for row in rows])
    with figure(
        path,
        "Training, averaged over the runs of each setting",
        1,
        len(metrics),
        (3.5, 3.0 + 0.12 * max(0, len(rows) - 10) * 1.6),
        legend,
    ) as panels:
        for axes, metric in zip(panels, metrics, strict=True):
            for index, (row, mean) in enumerate(zip(rows, means, strict=True)):
                if metric in mean:
                    axes.plot(mean[metric], color=colour(index), label=row.label)
            axes.set(title="MAD of the last layer" if metric == "mad" else metric.replace("/", " "), xlabel="epoch")
    return path


def _layers(summary: Summary, folder: Path) -> Path | None:
    rows = summary.scored[:MOST_LINES]
    means = [_mean_table(row, "depth", ["stage", "layer"]) for row in rows]
    if not any(len(mean) for mean in means):
        return None
    path, legend = folder / "layers.png", legend_width([row.label for row in rows])
    with figure(path, "MAD by layer", 1, 2, (4.4, 3.0 + 0.19 * max(0, len(rows) - 10)), legend) as panels:
        for axes, stage, title in zip(
            panels, ("untrained", "trained"), ("before training", "at the best epoch"), strict=True
        ):
            for index, (row, mean) in enumerate(zip(rows, means, strict=True)):
                if len(mean):
                    axes.plot(mean.loc[stage, "mad"], ".-", color=colour(index), label=row.label)
            axes.set(title=title, xlabel="layer", ylim=(-0.05, 1.5))
    return path


def _tables(row: Row, name: str) -> list[pd.DataFrame]:
    whole = (run for run in row.reported if f"{name}.csv" not in run.damaged_files)
    tables = (run.folder.table(name) for run in whole)
    return [table for table in tables if table is not None]


def _mean_table(row: Row, name: str, by: str | list[str]) -> pd.DataFrame:
    """Over the epochs or layers that all runs have: a mean over fewer runs would jump where one stopped."""
    if not (tables := _tables(row, name)):
        return pd.DataFrame()
    groups = pd.concat(tables).groupby(by)
    return groups.mean()[groups.size() == len(tables)]
