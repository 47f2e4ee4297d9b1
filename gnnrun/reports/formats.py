"""A summary's table as text for another program: Markdown, LaTeX or CSV."""

from dataclasses import replace

from gnnrun.errors import InputError, suggest
from gnnrun.reports.summary import Summary
from gnnrun.reports.tables.latex import to_latex
from gnnrun.reports.tables.markdown import to_markdown
from gnnrun.store.delimited import as_delimited

FORMAT_BY_SUFFIX = {".md": "markdown", ".tex": "latex", ".csv": "csv"}
FORMATS = tuple(FORMAT_BY_SUFFIX.values())


def formatted(summary: Summary, format: str) -> str:
    """The pivot if there is one. What a reader must know to trust the scores goes into the legend."""
    if format not in FORMATS:
        raise InputError(f"There is no format called {format}. {suggest(format, FORMATS)}")
    if not summary.scored:
        raise InputError("No run has finished, so there is no table yet. `gnnrun resume` trains what is left.")
    if format == "csv":
        frame = summary.table if summary.pivot is None else summary.pivot_frame
        return str(as_delimited(frame), "utf-8")

    table = summary.display()
    warnings = [f"Warning: {warning}" for warning in summary.warnings()]
    protocols = dict.fromkeys(" ".join(search.protocol()) for search in summary.searches)
    table = replace(table, legend=[*table.legend, *protocols, *summary.what_is_kept_apart(), *warnings])
    return to_latex(table) if format == "latex" else to_markdown(table)
