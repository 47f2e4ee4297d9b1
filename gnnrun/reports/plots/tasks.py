"""Plots of test predictions, drawn from the saved table."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.collections import LineCollection

from gnnrun.reports.plots.figures import colour, figure

MOST_CLASSES, SHOWN_STEPS = 40, 720


def draw_confusion(path: Path, title: str, table: pd.DataFrame) -> None:
    table = table[["label", "prediction"]].astype("str")
    names = (
        table["label"]
        .value_counts()
        .index[:MOST_CLASSES]
        .sort_values(key=lambda names: names.where(~names.str.isdecimal(), names.str.zfill(9)))
    )
    shares = pd.crosstab(table["label"], table["prediction"], normalize="index").reindex(
        index=names, columns=names, fill_value=0
    )
    short, side = [name[:20] for name in names], 4.2 + 0.12 * len(names)
    with figure(path, title, 1, 1, (side + 1, side)) as (axes,):
        margin = 0.55 + 0.07 * max(map(len, short))
        axes.set_position(
            (
                margin / (side + 1),
                margin / (side + 0.35),
                1 - (margin + 1) / (side + 1),
                1 - (margin + 0.7) / (side + 0.35),
            )
        )
        image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
        axes.set_xticks(range(len(names)), short, rotation=90 * (max(map(len, short)) > 3), fontsize=8)
        axes.set_yticks(range(len(names)), short, fontsize=8)
        axes.set(title="Share of each true class, on the test part", xlabel="predicted", ylabel="true")
        axes.grid(False)
        axes.figure.colorbar(image, cax=axes.inset_axes((1.03, 0, 0.03, 1)))


def draw_scatter(path: Path, title: str, table: pd.DataFrame) -> None:
    targets = _targets(table)[:4]
    with figure(path, f"{title}: the test part", 1, len(targets), (4.4, 4.0)) as panels:
        for axes, (name, true, said) in zip(panels, targets, strict=True):
            axes.plot(true[:5000], said[:5000], ".", alpha=0.5)
            axes.axline((np.nanmean(true),) * 2, slope=1, color="grey", linewidth=1)
            axes.set(title=name, xlabel="true", ylabel="predicted")
            axes.locator_params(axis="x", integer=False)


def draw_series(path: Path, title: str, table: pd.DataFrame) -> None:
    """Each target over the stretch of the test part in which it is most active."""
    targets = _targets(table)[:6]
    with figure(path, f"{title}: the test part", len(targets), 1, (10, 2.0), legend=1.2) as panels:
        for axes, (name, true, said) in zip(panels, targets, strict=True):
            start = int(np.convolve(np.nan_to_num(true), np.ones(min(SHOWN_STEPS, len(true))), "valid").argmax())
            _against_time(
                axes,
                f"{name} from {table['id'].iloc[start]}",
                true[start : start + SHOWN_STEPS],
                said[start : start + SHOWN_STEPS],
            )
        panels[-1].set_xlabel("window")


def draw_forecast(path: Path, title: str, table: pd.DataFrame) -> None:
    """The furthest step, for the sensors with the least, the median and the most error."""
    step, true, said = _targets(table)[-1]
    errors = pd.Series(np.abs(true - said)).groupby(table["sensor"].to_numpy()).mean().sort_values()
    chosen = dict(zip(errors.index[[0, len(errors) // 2, -1]], ("least", "median", "most"), strict=True))
    with figure(
        path, f"{title}: {step} steps ahead, on the test part", len(chosen), 1, (10, 2.0), legend=1.2
    ) as panels:
        for axes, (sensor, rank) in zip(panels, chosen.items(), strict=True):
            mine = np.flatnonzero(table["sensor"] == sensor)[:SHOWN_STEPS]
            _against_time(axes, f"sensor {sensor}, with the {rank} error", true[mine], said[mine])
        panels[-1].set_xlabel("window")


def draw_map(path: Path, title: str, table: pd.DataFrame) -> None:
    (_, true_x, said_x), (_, true_y, said_y) = _targets(table.head(5000))[:2]
    true, said = np.column_stack([true_x, true_y]), np.column_stack([said_x, said_y])
    with figure(path, title, 1, 1, (9.0, 6.0), legend=0.8) as (axes,):
        axes.add_collection(
            LineCollection(list(np.stack([true, said], 1) - true.min(0)), colors="#999999", linewidths=0.5)
        )
        error = np.linalg.norm(true - said, axis=1)
        dots = axes.scatter(
            *(true - true.min(0)).T, c=error, s=10, cmap="plasma", vmin=0, vmax=np.quantile(error, 0.95), zorder=3
        )
        axes.set(
            title="Test scans, with a line to where each was placed",
            xlabel=f"x, from {true[:, 0].min():,.0f}",
            ylabel=f"y, from {true[:, 1].min():,.0f}",
            aspect="equal",
        )
        axes.figure.colorbar(dots, cax=axes.inset_axes((1.02, 0, 0.02, 1)), label="error")


def _against_time(axes: Any, title: str, true: np.ndarray, said: np.ndarray) -> None:
    axes.plot(true, color="#aaaaaa", linewidth=2, label="true")
    axes.plot(said, color=colour(0), linewidth=1, label="predicted")
    axes.set_title(title)


def _targets(table: pd.DataFrame) -> list[tuple[str, np.ndarray, np.ndarray]]:
    suffixes = [
        column.removeprefix("label") for column in table if column.startswith("label") and column != "label_place"
    ]
    return [
        (
            suffix[1:],
            *(pd.to_numeric(table[name + suffix], errors="coerce").to_numpy() for name in ("label", "prediction")),
        )
        for suffix in suffixes
    ]


TASK_PLOTS = {
    "confusion": draw_confusion,
    "scatter": draw_scatter,
    "series": draw_series,
    "forecast": draw_forecast,
    "map": draw_map,
}
