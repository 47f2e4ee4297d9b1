"""Showing how a run or a sweep came out."""

import shlex
from collections.abc import Container
from pathlib import Path
from typing import TYPE_CHECKING

from gnnrun.cli import exit_status
from gnnrun.cli.console import console, fail, least_width, print_table, say, short, warn
from gnnrun.reports.summary import Summary
from gnnrun.reports.tables.chosen import chosen_table
from gnnrun.reports.tables.settings import ABOUT_P, P_HEADING
from gnnrun.reports.tables.table import Cell, Table, text_width

if TYPE_CHECKING:
    from gnnrun.reports.search import SearchSummary
    from gnnrun.sweeps.results import Results

MOST_DIAGNOSES = 4
WIDEST_COLUMN = 32
"""A longer label may wrap, so that it leaves room for the scores."""


def show_results(results: "Results", warnings_in_view: Container[str]) -> None:
    show_summary(results.report, results.folder, warnings_in_view)
    show_location(results.folder)


def show_summary(summary: Summary, folder: Path, warnings_in_view: Container[str] = ()) -> None:
    """The table, what it means, and what is left to do. Warnings that were printed just above are not repeated."""
    for search in summary.searches:
        show_search(search)
    if summary.scored:
        say("")
        _show_table(summary)
        _show_decisions(summary)
    for warning in summary.warnings():
        if warning not in warnings_in_view:
            warn(warning)
    for sentence in summary.answer():
        say(sentence, "bold")
    for remark in summary.remarks():
        say(remark)
    _show_diagnoses(summary)
    _show_what_is_left(summary, folder)


def show_search(search: "SearchSummary") -> None:
    """What it chose, and how."""
    table = chosen_table(search)
    say("")
    print_table(table.headings, table.texts())
    say("")
    say(" ".join(search.protocol()), "dim")


def show_location(folder: Path) -> None:
    report = folder / "report.html"
    if report.exists():
        say(f"Report: {short(report)}", "dim")
    else:
        say(f"Saved in {short(folder)}", "dim")


def status_of(results: "Results") -> int:
    if results.interrupted:
        return exit_status.INTERRUPTED
    return exit_status.FAILED if results.report.unfinished else exit_status.DONE


def resume_command(folder: Path) -> str:
    return f"gnnrun resume {shlex.quote(short(folder))}"


def _show_table(summary: Summary) -> None:
    table = summary.display()
    if summary.pivot is None:
        best_rows = {index for index, cells in enumerate(table.rows) if any(cell.is_best for cell in cells)}
        fits_if_wrapped = len(table.split(console().width, _wrapped_width)) == 1
        for block in [table] if fits_if_wrapped else table.split(console().width, _unwrapped_width):
            print_table(block.headings, block.texts(), best_rows)
            say("")
        if P_HEADING in table.headings:
            say(ABOUT_P, "dim")
        return
    for block in table.split(console().width, _unwrapped_width):
        _print_block(block)
        say("")
    for line in table.legend:
        say(line, "dim")
    say("")


def _show_decisions(summary: Summary) -> None:
    table = summary.decisions()
    if table is not None:
        say(" ".join(table.legend), "dim")
        print_table(table.headings, table.texts())
        say("")


def _wrapped_width(heading: str, cells: list[Cell]) -> int:
    return least_width([heading, *map(str, cells)])


def _unwrapped_width(heading: str, cells: list[Cell]) -> int:
    widest = max(text_width(str(text)) for text in [heading, *cells])
    return min(widest, WIDEST_COLUMN)


def _print_block(block: Table) -> None:
    bold_cells: set[tuple[int, int]] = set()
    for row, cells in enumerate(block.rows):
        bold_cells.update((row, column) for column, cell in enumerate(cells) if cell.is_best)
    print_table(block.headings, block.texts(), bold_cells=bold_cells)


def _show_diagnoses(summary: Summary) -> None:
    first = summary.runs[0].result
    if len(summary.runs) == 1 and first is not None and first.diagnosis is not None:
        say(first.diagnosis.sentence(), "bold")
        return
    diagnoses = summary.advice()
    for diagnosis in diagnoses[:MOST_DIAGNOSES]:
        say(diagnosis)
    if len(diagnoses) > MOST_DIAGNOSES:
        say(f"The report has all {len(diagnoses)} diagnoses.", "dim")


def _show_what_is_left(summary: Summary, folder: Path) -> None:
    for run in summary.unfinished:
        if run.status == "failed":
            fail([f"{run.name} failed: {run.error}"])
    stopped = [run for run in summary.unfinished if run.status in ("interrupted", "not started")]
    if stopped:
        say(f"{len(stopped)} of {len(summary.runs)} not finished. Go on with: {resume_command(folder)}", "yellow")
    for run in summary.damaged:
        warn(f"{run.damage_sentence()} Train it again with: {resume_command(run.folder.path)}")
