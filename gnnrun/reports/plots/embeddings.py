"""A run's embeddings as points in a plane, to see whether classes have drawn apart or everything has collapsed."""

import copy
from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from gnnrun.reports.plots.figures import colour, figure, legend_width
from gnnrun.reports.plots.fonts import clipped

MOST_POINTS = 3000
SMALLEST_RANGE = 0.25
"""Zooming in further would make collapsed embeddings look spread out."""


def draw_embeddings(path: Path, title: str, embeddings: np.ndarray, labels: pd.Series | None) -> None:
    """`embeddings` is [num_nodes, channels], and `labels` has a class or a number for each node."""
    sample = np.random.default_rng(0).permutation(len(embeddings))[:MOST_POINTS]
    points = _project(embeddings[sample])
    labels = pd.Series([""] * len(sample)) if labels is None else labels.iloc[sample]
    is_continuous = pd.api.types.is_float_dtype(labels) and labels.nunique() > 2
    names = labels.astype("str").fillna("").to_numpy()
    # Sorting by length first puts 2 before 10.
    classes = [] if is_continuous else sorted(set(names), key=lambda name: (len(name), name))

    legend = legend_width([_legend_entry(name) for name in classes])
    with figure(path, title, panel_size=(5.0, 4.9), legend=legend) as (axes,):
        if is_continuous:
            dots = axes.scatter(points[:, 0], points[:, 1], s=6, c=labels)
            axes.figure.colorbar(dots, cax=axes.inset_axes((1.02, 0, 0.03, 1)))
        else:
            _draw_classes(axes, points, names, classes)
        limit = max(SMALLEST_RANGE, 1.05 * np.abs(points).max())
        axes.set(title="Unit embeddings on their first two principal axes", xlim=(-limit, limit), ylim=(-limit, limit))
        axes.xaxis.set_major_locator(copy.copy(axes.yaxis.get_major_locator()))


def _project(embeddings: np.ndarray) -> np.ndarray:
    """PCA of the embeddings scaled to unit length, as MAD sees them: [num_points, channels] -> [num_points, 2]."""
    unit = np.nan_to_num(embeddings.astype(np.float64))
    unit /= np.linalg.norm(unit, axis=1, keepdims=True).clip(1e-300)
    centred = unit - unit.mean(axis=0)
    centred = np.pad(centred, ((0, 0), (0, 1)))  # A single channel needs a second axis too.
    _, eigenvectors = np.linalg.eigh(centred.T @ centred)
    return centred @ eigenvectors[:, [-1, -2]]  # The largest eigenvalues come last.


def _draw_classes(axes: Axes, points: np.ndarray, names: np.ndarray, classes: list[str]) -> None:
    for index, name in enumerate(classes):
        members = points[names == name]
        shade = colour(index) if name else "#bbbbbb"
        axes.plot(members[:, 0], members[:, 1], ".", markersize=4, color=shade, label=_legend_entry(name))


def _legend_entry(name: str) -> str:
    """It starts with a space, since matplotlib hides a label that starts with an underscore."""
    return f" {clipped(name, 30)}" if name else " unlabelled"
