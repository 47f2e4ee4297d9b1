"""How well the positive class is found, and whether its probabilities can be trusted."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.typing import ColorType

from gnnrun.data.flagging import Flagged, at_each_threshold, precision_at
from gnnrun.reports.plots.figures import allow_fractions, colour, figure, height_with_legend, legend_width
from gnnrun.store.folders import RunFolder
from gnnrun.store.predictions import load_predictions
from gnnrun.store.result import Result

WHOLE_RANGE = (-0.02, 1.02)
TICKS = (0, 0.2, 0.4, 0.6, 0.8, 1)
PANEL_WIDTH = 4.2
NUM_TOP_SIZES = 200
POSITIVES_IN_A_BIN = 8
FEWEST_BINS = 3
MOST_BINS = 10
Z_95 = 1.96


class Items(NamedTuple):
    is_positive: np.ndarray
    chances: np.ndarray


class Decided(NamedTuple):
    """What one run made of the positive class."""

    val: Items
    test: Items
    threshold: float
    colour: ColorType

    @classmethod
    def load(cls, run: RunFolder, result: Result, place: int = 0) -> "Decided":
        """`place` is that of its setting in a sweep, which has one colour in all plots."""
        positive = result.scoring.positive
        table = load_predictions(run, result, lambda column: column in ("split", "label", f"p_{positive}"))
        val, test = (
            Items((part["label"] == positive).to_numpy(), part[f"p_{positive}"].to_numpy())
            for part in (table[table["split"] == name] for name in ("val", "test"))
        )
        return cls(val, test, result.metrics["threshold"], colour(place))


def draw_precision_recall(path: Path, title: str, runs: dict[str, Decided]) -> None:
    """`runs` are by their names in the legend."""
    labels = [*runs, "at the threshold", "guessing"]
    size = (PANEL_WIDTH, height_with_legend(3.4, len(labels)))
    with figure(path, title, columns=2, panel_size=size, legend=legend_width(labels)) as (curve, top):
        for name, run in runs.items():
            _draw_curve(curve, run, name)
            sizes = np.unique(np.geomspace(1, len(run.test.chances), NUM_TOP_SIZES).round())
            top.plot(sizes, precision_at(sizes, *run.test), color=run.colour)
        curve.plot([], [], "o", color="grey", markeredgecolor="black", label="at the threshold")
        for axes in (curve, top):
            axes.axhline(
                next(iter(runs.values())).test.is_positive.mean(), color="grey", linestyle=":", label="guessing"
            )
            axes.set(ylabel="precision", ylim=WHOLE_RANGE, yticks=TICKS)
        curve.set(title="Precision and recall, on the test part", xlabel="recall", xlim=WHOLE_RANGE, xticks=TICKS)
        top.set(title="Precision among the top k, on the test part", xlabel="k", xscale="log")
        top.xaxis.set_major_formatter(lambda value, position: f"{value:,.0f}")
        top.minorticks_off()


def draw_calibration(path: Path, title: str, runs: dict[str, Decided]) -> None:
    """A single run also gets intervals, and a panel to choose a threshold from."""
    is_single = len(runs) == 1
    size = (PANEL_WIDTH, height_with_legend(3.4, len(runs) + 1))
    labels = [*runs, "perfect"]
    legend = 0 if is_single else legend_width(labels)
    with figure(path, title, columns=2 if is_single else 1, panel_size=size, legend=legend) as (axes, *others):
        highest = 0.0
        for name, run in runs.items():
            predicted, observed, sizes = _bins(run.test)
            axes.plot(predicted, observed, "o-", markersize=4, color=run.colour, label=name)
            tops = observed
            if is_single:
                lows, tops = _wilson_interval(observed, sizes)
                axes.vlines(predicted, lows, tops, color=run.colour, alpha=0.4, label="95% interval")
                _draw_choice(others[0], run)
            highest = max(highest, predicted.max(), tops.max())
        axes.axline((0, 0), slope=1, color="grey", linestyle=":", label="perfect")
        limits = (-0.02 * highest, 1.05 * highest)
        axes.set(title="Calibration, on the test part", xlim=limits, ylim=limits)
        axes.set(xlabel="predicted probability", ylabel="share that is positive")
        allow_fractions(axes)
        if is_single:
            axes.legend(loc="best")


def _draw_curve(axes: Axes, run: Decided, name: str) -> None:
    """In steps, so that the area under it is the average precision."""
    _, flagged = at_each_threshold(*run.test)
    precision = flagged.score("precision")
    recall = flagged.score("recall")
    axes.step(np.append(0, recall), np.append(precision[0], precision), where="pre", color=run.colour, label=name)
    chosen = Flagged.of(run.test.is_positive, run.test.chances >= run.threshold)
    axes.plot(
        chosen.score("recall"), chosen.score("precision"), "o", color=run.colour, markeredgecolor="black", zorder=3
    )


def _draw_choice(axes: Axes, run: Decided) -> None:
    """On the validation part, since a threshold that is read off the test part would spoil its scores."""
    levels, flagged = at_each_threshold(*run.val)
    for index, metric in enumerate(("precision", "recall", "f1")):
        axes.step(levels, flagged.score(metric), where="post", color=colour(index), label=metric)
    axes.axvline(run.threshold, color="grey", linestyle=":", label=f"threshold {run.threshold:.3g}")
    axes.set(title="Each threshold, on the validation part", xlabel="threshold", ylim=WHOLE_RANGE, yticks=TICKS)
    allow_fractions(axes)
    axes.legend(loc="best")


def _bins(items: Items) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each bin's mean probability, share of positives and size.

    The bins expect equally many positives. Of equal width or size, most would hold next to none of a rare class.
    """
    num_bins = np.clip(items.is_positive.sum() // POSITIVES_IN_A_BIN, FEWEST_BINS, MOST_BINS)
    shares = np.arange(1, num_bins) / num_bins
    edges = np.quantile(items.chances, shares, weights=items.chances, method="inverted_cdf")
    bins = np.unique(np.searchsorted(edges, items.chances, side="right"), return_inverse=True)[1]
    sizes = np.bincount(bins)
    return np.bincount(bins, items.chances) / sizes, np.bincount(bins, items.is_positive) / sizes, sizes


def _wilson_interval(share: np.ndarray, size: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """scipy.stats has it too, and takes longer to import than all of a run's plots take to draw."""
    weight = size / (size + Z_95**2)
    centre = weight * share + (1 - weight) / 2
    half_width = weight * Z_95 * np.sqrt(share * (1 - share) / size + (Z_95 / size / 2) ** 2)
    return centre - half_width, centre + half_width


DECISION_PLOTS = {"precision_recall": draw_precision_recall, "calibration": draw_calibration}
"""What draws NAME.png, for runs that have a threshold."""
