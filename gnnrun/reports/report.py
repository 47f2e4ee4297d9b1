"""Writing summary.csv, pivot.csv and report.html."""

import base64
import math
from importlib import resources
from pathlib import Path

import jinja2

from gnnrun.reports import sentences
from gnnrun.reports.plots.sweep import MOST_PLOTTED_PANELS, Plot, draw_sweep
from gnnrun.reports.summary import Summary
from gnnrun.reports.tables.chosen import chosen_table
from gnnrun.reports.tables.runs import runs_table
from gnnrun.reports.tables.table import Cell, Table, text_width
from gnnrun.store.files import write_bytes, write_csv
from gnnrun.store.folders import RunFolder

PAGE_WIDTH = 160
"""The characters of a table that fit a screen of 1,366 px, in a wide font."""
LONGEST_UNBROKEN_WORD = 20


def write_report(summary: Summary, folder: Path, command: str) -> None:
    """A sweep's plots are drawn here. In a run's own folder, the report shows the plots that the run has."""
    write_csv(folder / "summary.csv", summary.table)
    if summary.pivot is not None:
        write_csv(folder / "pivot.csv", summary.pivot_frame)
    if RunFolder(folder).exists:
        plots = [Plot(path) for path in sorted(folder.glob("*.png"))]
        search_plots = []
    else:
        plots = draw_sweep(summary, folder)
        search_plots = _draw_only_search(summary, folder)
    page = _render(summary, folder.name, command, plots, search_plots)
    write_bytes(folder / "report.html", page.encode(errors="replace"))


def _draw_only_search(summary: Summary, folder: Path) -> list[Path]:
    """Where several searches are pooled, each keeps its plots in its own folder."""
    if len(summary.searches) != 1:
        return []
    from gnnrun.reports.plots.search import draw_search  # It brings in Optuna, which is slow to import.

    return draw_search(summary.searches[0], folder)


def _render(summary: Summary, title: str, command: str, plots: list[Plot], search_plots: list[Path]) -> str:
    """The page holds its images and its script, so that it can be sent as one file."""
    source = resources.files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    template = jinja2.Template(source, autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    return template.render(
        title=title,
        command=command,
        summary=summary,
        runs=runs_table(summary.runs, summary.rows, summary.axes),
        plots=plots,
        search_plots=search_plots,
        most_plotted_panels=MOST_PLOTTED_PANELS,
        sentences=sentences,
        chosen_table=chosen_table,
        fitted=_fitted,
        has_long_word=_has_long_word,
        is_nan=math.isnan,
        base64_of=lambda path: base64.b64encode(path.read_bytes()).decode(),
    )


def _fitted(table: Table) -> list[Table]:
    """A table that is too wide for the page goes on below."""
    return table.split(PAGE_WIDTH, _least_width)


def _least_width(heading: str, cells: list[Cell]) -> int:
    """Figures stay on one line. Text wraps at its spaces, and inside words that are very long."""
    figures = [str(cell) for cell in cells if not math.isnan(cell.value)]
    texts = [heading, *(str(cell) for cell in cells if math.isnan(cell.value))]
    word_widths = [min(text_width(word), LONGEST_UNBROKEN_WORD) for text in texts for word in text.split()]
    return max([*word_widths, *map(text_width, figures)], default=0)


def _has_long_word(text: str) -> bool:
    return any(text_width(word) > LONGEST_UNBROKEN_WORD for word in text.split())
