"""Writing summary.csv and report.html."""

import base64
from importlib import resources
from pathlib import Path

import jinja2

from gnnrun.reports.plots.sweep import draw_sweep
from gnnrun.reports.summary import Summary
from gnnrun.store.files import write_bytes, write_csv
from gnnrun.store.folders import RunFolder


def write_report(summary: Summary, folder: Path, command: str) -> None:
    """A sweep's plots are drawn here. In a run's own folder, the report shows the plots that the run has."""
    write_csv(folder / "summary.csv", summary.table)
    if summary.pivot is not None:
        write_csv(folder / "pivot.csv", summary.pivot_frame)
    plots = sorted(folder.glob("*.png")) if RunFolder(folder).exists else draw_sweep(summary, folder)
    page = _render(summary, folder.name, command, plots)
    write_bytes(folder / "report.html", page.encode(errors="replace"))


def _render(summary: Summary, title: str, command: str, plots: list[Path]) -> str:
    """The page holds its images, so that it can be sent as one file."""
    source = resources.files(__package__).joinpath("report.html").read_text(encoding="utf-8")
    template = jinja2.Template(source, autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined)
    table = summary.display()
    return template.render(
        title=title,
        command=command,
        summary=summary,
        headings=table.headings,
        rows=table.texts(),
        images={path.stem: base64.b64encode(path.read_bytes()).decode() for path in plots},
    )
