"""How one run trained: its curves by epoch, and its embeddings' measures by layer."""

from pathlib import Path

import pandas as pd
from matplotlib.axes import Axes

from gnnrun.reports.plots.figures import MAD_TOP, colour, figure, log_scale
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
"""The title of each column of depth.csv."""
DEPTH_COLUMNS = 4
FIXED_TOPS = {"mad": MAD_TOP, "cosine_mad": 1.1, "zero_rows": 1.03}
"""Bounded measures get the same axis in every run, so that a collapse looks like one."""


def draw_curves(path: Path, result: Result, history: pd.DataFrame) -> None:
    """The loss, the metric that picks the best epoch, and MAD."""
    metrics = list(dict.fromkeys(["loss", result.scoring.name]))
    with figure(path, result.name, columns=len(metrics) + 1) as panels:
        *metric_panels, mad_panel = panels
        for axes, metric in zip(metric_panels, metrics, strict=True):
            for index, part in enumerate(("train", "val")):
                if f"{part}/{metric}" in history:
                    axes.plot(history["epoch"], history[f"{part}/{metric}"], color=colour(index), label=part)
            axes.set(title=metric, xlabel="epoch")
        mad_panel.plot(history["epoch"], history["mad"], color=colour(2))
        mad_panel.set(title="MAD of the last layer", xlabel="epoch", ylim=(-0.03, MAD_TOP))
        for axes in panels:
            axes.axvline(result.metrics["best_epoch"], color="grey", linestyle=":", label="best epoch")
        panels[0].legend(loc="best")


def draw_depth(path: Path, result: Result, depth: pd.DataFrame) -> None:
    """Each measure by layer, before and after training."""
    title = f"{result.name}, by layer"
    if result.diagnosis:
        title += f": {result.diagnosis.verdict}"
    untrained = depth[depth["stage"] == "untrained"]
    trained = depth[depth["stage"] == "trained"]
    with figure(path, title, rows=2, columns=DEPTH_COLUMNS, panel_size=(2.8, 2.3), legend=1.4) as panels:
        for axes, (measure, panel_title) in zip(panels, DEPTH_PANELS.items(), strict=True):
            axes.plot(untrained["layer"], untrained[measure], "C7.--", label="before training")
            axes.plot(trained["layer"], trained[measure], "C0.-", label="best epoch")
            axes.set(title=panel_title, xlim=(0.5, depth["layer"].max() + 0.5))
            _scale_to(axes, measure, depth[measure])
        for axes in panels[DEPTH_COLUMNS:]:
            axes.set_xlabel("layer")


def _scale_to(axes: Axes, measure: str, values: pd.Series) -> None:
    if measure.endswith("_norm") and (values > 0).any():
        log_scale(axes)
    elif values.isna().all():
        axes.text(0.5, 0.5, "undefined on this graph", ha="center", transform=axes.transAxes)
    else:
        top = FIXED_TOPS.get(measure, 1.1 * max(values.max(), 0.01))
        bottom = min(-0.03 * top, 1.1 * values.min())
        axes.set_ylim(bottom, top)
