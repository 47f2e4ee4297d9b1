"""Showing how a run or a sweep came out."""

import shlex
from collections.abc import Container
from pathlib import Path

from gnnrun.cli.console import fail, print_table, say, short, warn
from gnnrun.reports.summary import Summary

MOST_ADVICE = 4


def show(summary: Summary, folder: Path, on_screen: Container[str] = (), saved: bool = True) -> None:
    """`on_screen` are the warnings that were printed just above. Unless `saved`, the report could not be written."""
    if summary.scored:
        say("")
        best = [index for index, row in enumerate(summary.rows) if row.rivals]
        print_table(*summary.display(), bold=best)
        say("")
    for warning in summary.warnings():
        if warning not in on_screen:
            warn(warning)
    for sentence in summary.answer():
        say(sentence, "bold")
    first = summary.runs[0].result
    if len(summary.runs) == 1 and first and first.diagnosis:
        say(first.diagnosis.sentence(), "bold")
    elif advice := summary.advice():
        for line in advice[:MOST_ADVICE]:
            say(line)
        if len(advice) > MOST_ADVICE:
            say(f"The report has {len(advice) - MOST_ADVICE} more diagnoses.", "dim")
    failed = [result for result in summary.unfinished if result.status == "failed"]
    for result in failed:
        fail([f"{result.name} failed: {result.error}"])
    if stopped := [result for result in summary.unfinished if result.status in ("interrupted", "not started")]:
        say(
            f"{len(stopped)} of {len(summary.runs)} not finished. Go on with: gnnrun resume "
            f"{shlex.quote(short(folder))}",
            "yellow",
        )
    for result in summary.damaged:
        warn(f"{result.damage_sentence()} Train it again with: gnnrun resume {shlex.quote(short(result.folder.path))}")
    if saved:
        report = folder / "report.html"
        say(f"Report: {short(report)}" if report.exists() else f"Saved in {short(folder)}", "dim")


def exit_status(summary: Summary, interrupted: bool) -> int:
    return 130 if interrupted else 1 if summary.unfinished else 0
