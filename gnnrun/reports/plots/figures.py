"""The look that all plots share."""

import contextlib
import io
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator
from matplotlib.typing import ColorType

from gnnrun.reports.plots.fonts import drawn_width, make_legible
from gnnrun.store.files import write_bytes

STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 10,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,  # A fixed place saves measuring every tick label.
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.formatter.useoffset": False,
    "grid.color": "#e8e8e8",
    "legend.frameon": False,
    "text.parse_math": False,  # A user's label may hold dollar signs.
}
NUM_COLOURS = 20
MAD_TOP = 1.5
"""MAD is a distance between unit vectors, and about √2 between unrelated ones."""

# In inches. They are fixed, since automatic layout draws everything twice.
TITLE_HEIGHT = 0.35
LEFT_MARGIN = 0.7
RIGHT_MARGIN = 0.2
BOTTOM_MARGIN = 0.5
TOP_MARGIN = 0.68
LEGEND_LINE_HEIGHT = 0.19


def colour(index: int) -> ColorType:
    """Ten strong colours, and then their pale twins. The palette has them in pairs."""
    palette = matplotlib.colormaps["tab20"]
    return palette((2 * index + index // 10) % NUM_COLOURS)


@contextlib.contextmanager
def figure(
    path: Path,
    title: str,
    *,
    rows: int = 1,
    columns: int = 1,
    panel_size: tuple[float, float] = (3.6, 2.9),
    legend: float = 0,
) -> Iterator[list[Axes]]:
    """Yields the panels, row by row, and then saves them as a PNG file.

    Sizes are in inches. `legend` is the width of a legend, on the right, of the first panel's labels.
    """
    panel_width, panel_height = panel_size
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        canvas = Figure(figsize=(columns * panel_width + legend, rows * panel_height + TITLE_HEIGHT), dpi=100)
        panels = _add_panels(canvas, rows, columns, legend)
        yield panels
        _add_title(canvas, title)
        if legend:
            _add_legend(canvas, panels[0], legend)
        make_legible(canvas)
        buffer = io.BytesIO()
        canvas.savefig(buffer, format="png", pil_kwargs={"compress_level": 2})
    write_bytes(path, buffer.getbuffer())


def legend_width(labels: list[str]) -> float:
    """In inches, estimated from the number of characters."""
    longest = max(map(drawn_width, labels), default=0)
    return 0.7 + 0.072 * longest


def height_with_legend(height: float, num_labels: int) -> float:
    """A panel's height in inches, raised if a legend of so many lines needs it."""
    return max(height, 1.0 + LEGEND_LINE_HEIGHT * num_labels)


def log_scale(axes: Axes) -> None:
    """For y, over at least a decade. The tick labels are plain, since the default ones need the slow maths parser."""
    axes.set_yscale("log")
    low, high = axes.get_ylim()
    axes.set_ylim(min(low, high / 12), high)
    axes.yaxis.set_major_locator(LogLocator(numticks=5))
    axes.yaxis.set_major_formatter(lambda value, position: f"{value:g}")
    axes.minorticks_off()


def allow_fractions(axes: Axes) -> None:
    """Ticks on x are whole numbers unless this is called, since x mostly counts epochs or layers."""
    axes.locator_params(axis="x", integer=False)


def _add_panels(canvas: Figure, rows: int, columns: int, legend: float) -> list[Axes]:
    width, height = canvas.get_size_inches()
    layout = {
        "left": LEFT_MARGIN / width,
        "right": 1 - (RIGHT_MARGIN + legend) / width,
        "bottom": BOTTOM_MARGIN / height,
        "top": 1 - TOP_MARGIN / height,
        "wspace": 0.27,
        "hspace": 0.42,
    }
    panels = list(canvas.subplots(rows, columns, squeeze=False, gridspec_kw=layout).flat)
    for axes in panels:
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
        axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]))
    return panels


def _add_title(canvas: Figure, title: str) -> None:
    width, height = canvas.get_size_inches()
    largest_that_fits = 112 * width / max(drawn_width(title), 1)
    canvas.text(0.15 / width, 1 - 0.25 / height, title, fontsize=min(11, largest_that_fits), fontweight="bold")


def _add_legend(canvas: Figure, axes: Axes, legend: float) -> None:
    width, height = canvas.get_size_inches()
    handles, labels = axes.get_legend_handles_labels()
    corner = (1 - (legend + 0.1) / width, 1 - TOP_MARGIN / height)
    canvas.legend(handles[:NUM_COLOURS], labels[:NUM_COLOURS], loc="upper left", bbox_to_anchor=corner)
