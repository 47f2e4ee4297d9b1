"""The plots of one run, drawn from the files in its folder."""

import contextlib
import copy

import numpy as np
import pandas as pd

from gnnrun.reports.plots.figures import colour, figure, legend_width, log_scale
from gnnrun.reports.plots.probes import PROBE_PLOTS, draw_response
from gnnrun.reports.plots.tasks import TASK_PLOTS
from gnnrun.store.files import Damaged
from gnnrun.store.folders import RunFolder
from gnnrun.store.integrity import damaged_files
from gnnrun.store.predictions import load_embeddings, load_predictions
from gnnrun.store.result import Result

DEPTH_PANELS = {
    "mad": "MAD",
    "cosine_mad": "cosine MAD",
    "madgap": "MADGap",
    "dirichlet_energy": "Dirichlet energy",
    "effective_rank": "effective rank",
    "zero_rows": "share of zero rows",
    "activation_norm": "activation norm",
    "gradient_norm": "gradient norm",
}
MOST_POINTS = 3000


def draw_run(run: RunFolder, result: Result) -> None:
    """A plot whose file is damaged is left out."""
    damaged = damaged_files(run.path, result)
    if "history.csv" not in damaged and (history := run.table("history")) is not None:
        _curves(run, result, history)
    if "depth.csv" not in damaged and (depth := run.table("depth")) is not None:
        _depth(run, result, depth)
        with contextlib.suppress(Damaged):
            _embeddings(run, result)
    if result.plots:
        with contextlib.suppress(Damaged):
            table = load_predictions(run, result, lambda column: not column.startswith("p_"))
            for name in result.plots:
                TASK_PLOTS[name](run.path / f"{name}.png", result.name, table[table["split"] == "test"])
    for name, draw in PROBE_PLOTS.items():
        if (table := run.table(name)) is not None:
            draw(
                run.path / f"{name}.png",
                result.name,
                {result.name.split()[0]: table},
                result.main_metric,
            )
    if (response := run.table("response")) is not None:
        draw_response(run.path / "response.png", result.name, response, run.table("spectrum"))


def _curves(run: RunFolder, result: Result, history: pd.DataFrame) -> None:
    names = dict.fromkeys(["loss", result.scoring.name])
    with figure(run.path / "curves.png", result.name, 1, len(names) + 1) as panels:
        for axes, name in zip(panels, names, strict=False):
            for index, part in enumerate(("train", "val")):
                if f"{part}/{name}" in history:
                    axes.plot(history["epoch"], history[f"{part}/{name}"], color=colour(index), label=part)
            axes.set(title=name, xlabel="epoch")
        panels[-1].plot(history["epoch"], history["mad"], color=colour(2))
        panels[-1].set(title="MAD of the last layer", xlabel="epoch", ylim=(-0.03, 1.5))
        for axes in panels:
            axes.axvline(result.metrics.get("best_epoch", np.nan), color="grey", linestyle=":", label="best epoch")
        panels[0].legend(loc="best")


def _depth(run: RunFolder, result: Result, depth: pd.DataFrame) -> None:
    verdict = f": {result.diagnosis.verdict}" if result.diagnosis else ""
    with figure(run.path / "depth.png", f"{result.name}, by layer{verdict}", 2, 4, (2.8, 2.3), legend=1.4) as panels:
        for axes, (measure, title) in zip(panels, DEPTH_PANELS.items(), strict=True):
            for stage, label, style in (("untrained", "before training", "C7.--"), ("trained", "best epoch", "C0.-")):
                layers = depth[depth["stage"] == stage]
                axes.plot(layers["layer"], layers[measure], style, label=label)
            axes.set(title=title, xlim=(0.5, depth["layer"].max() + 0.5))
            if measure.endswith("_norm") and (depth[measure] > 0).any():
                log_scale(axes)
            elif depth[measure].isna().all():
                axes.text(0.5, 0.5, "undefined on this graph", ha="center", transform=axes.transAxes)
            else:
                top = {"mad": 1.5, "cosine_mad": 1.1, "zero_rows": 1.03}.get(
                    measure, 1.1 * max(depth[measure].max(), 0.01)
                )
                axes.set_ylim(min(-0.03 * top, 1.1 * depth[measure].min()), top)
        for axes in panels[4:]:
            axes.set_xlabel("layer")


def _embeddings(run: RunFolder, result: Result) -> None:
    """Unit rows on their two main axes, with a limit on the zoom, which would make collapsed rows look spread out."""
    _, rows = load_embeddings(run, result)
    table = load_predictions(run, result, lambda name: name in ("label", "source", "cluster"))
    chosen = np.random.default_rng(0).permutation(len(rows))[:MOST_POINTS]
    unit = np.nan_to_num(rows[chosen].astype(np.float64))
    unit /= np.linalg.norm(unit, axis=1, keepdims=True).clip(1e-300)
    unit = np.pad(unit - unit.mean(0), ((0, 0), (0, 1)))
    points = unit @ np.linalg.eigh(unit.T @ unit)[1][:, :-3:-1]
    limit = max(0.25, 1.05 * np.abs(points).max())
    column = next((name for name in ("label", "cluster") if name in table), None)
    has_row_for_each = len(table) == len(rows) and "source" not in table
    values = table[column].iloc[chosen] if column and has_row_for_each else pd.Series([""] * len(chosen))
    by_class = not pd.api.types.is_float_dtype(values) or values.nunique() <= 2
    labels = values.astype("str").fillna("").to_numpy()
    names = sorted(set(labels), key=lambda name: (len(name), name)) if by_class else []
    # The space is there since matplotlib hides a label that starts with _.
    shown = [f" {name[:30]}" if name else " unlabelled" for name in names]
    with figure(run.path / "embeddings.png", result.name, 1, 1, (5.0, 4.9), legend_width(shown)) as (axes,):
        for index, name in enumerate(names):
            axes.plot(
                *points[labels == name].T,
                ".",
                markersize=4,
                color=colour(index) if name else "#bbbbbb",
                label=shown[index],
            )
        if not by_class:
            dots = axes.scatter(*points.T, s=6, c=values)
            axes.figure.colorbar(dots, cax=axes.inset_axes((1.02, 0, 0.03, 1)))
        axes.set(title="Unit embeddings on their first two principal axes", xlim=(-limit, limit), ylim=(-limit, limit))
        axes.xaxis.set_major_locator(copy.copy(axes.yaxis.get_major_locator()))
