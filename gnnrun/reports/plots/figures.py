"""The look that all plots share."""

import contextlib
import io
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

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


def colour(index: int) -> Any:
    palette = matplotlib.colormaps["tab20"]
    return palette((2 * index + index // 10) % 20)


@contextlib.contextmanager
def figure(
    path: Path, title: str, rows: int, columns: int, panel: tuple[float, float] = (3.6, 2.9), legend: float = 0
) -> Iterator[list[Any]]:
    """Yields the panels, then saves. `legend` is the width in inches of a legend of the first panel's labels.

    Margins are fixed, since automatic layout draws everything twice.
    """
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        width, height = columns * panel[0] + legend, rows * panel[1] + 0.35
        canvas = Figure(figsize=(width, height), dpi=100)
        margins = {
            "left": 0.7 / width,
            "right": 1 - (0.2 + legend) / width,
            "bottom": 0.5 / height,
            "top": 1 - 0.68 / height,
        }
        panels = list(
            canvas.subplots(rows, columns, squeeze=False, gridspec_kw=margins | {"wspace": 0.27, "hspace": 0.42}).flat
        )
        for axes in panels:
            axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]))
            axes.yaxis.set_major_locator(MaxNLocator(4, steps=[1, 2, 2.5, 5, 10]))
        yield panels
        canvas.text(
            0.15 / width,
            1 - 0.25 / height,
            title,
            fontsize=min(11, 112 * width / max(len(title), 1)),
            fontweight="bold",
        )
        if legend:
            handles, labels = panels[0].get_legend_handles_labels()
            canvas.legend(
                handles[:20], labels[:20], loc="upper left", bbox_to_anchor=(1 - (legend + 0.1) / width, margins["top"])
            )
        canvas.savefig(buffer := io.BytesIO(), format="png", pil_kwargs={"compress_level": 2})
    write_bytes(path, buffer.getbuffer())


def legend_width(labels: list[str]) -> float:
    return 0.7 + 0.072 * max(map(len, labels), default=0)


def log_scale(axes: Any) -> None:
    """With plain tick labels: the default ones need the slow maths parser."""
    axes.set_yscale("log")
    low, high = axes.get_ylim()
    axes.set_ylim(min(low, high / 12), high)
    axes.yaxis.get_major_locator().set_params(numticks=5)
    axes.yaxis.set_major_formatter(lambda value, position: f"{value:g}")
    axes.minorticks_off()
