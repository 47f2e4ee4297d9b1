"""Showing how a run or a sweep came out."""

import shlex
from pathlib import Path

from gnnrun.cli.console import fail, print_table, say, short
from gnnrun.runs.summary import Summary, diagnosis_line

MOST_ADVICE = 4


def show(summary: Summary, folder: Path) -> None:
    if summary.scored:
        say("")
        best = [index for index, row in enumerate(summary.rows) if row.best is row and len(summary.rows) > 1]
        print_table(*summary.display(), bold=best)
        say("")
    for sentence in summary.answer():
        say(sentence, "bold")
    if len(summary.results) == 1 and "diagnosis" in summary.results[0]:
        say(diagnosis_line(summary.results[0]["diagnosis"]), "bold")
    elif advice := summary.advice():
        for line in advice[:MOST_ADVICE]:
            say(line)
        if len(advice) > MOST_ADVICE:
            say(f"The report has {len(advice) - MOST_ADVICE} more diagnoses.", "dim")
    failed = [result for result in summary.unfinished if result["status"] == "failed"]
    for result in failed:
        fail([f"{result['name']} failed: {result['error']}"])
    if stopped := [result for result in summary.unfinished if result["status"] in ("interrupted", "not started")]:
        say(
            f"{len(stopped)} of {len(summary.results)} not finished. Go on with: gnnrun resume "
            f"{shlex.quote(short(folder))}",
            "yellow",
        )
    report = folder / "report.html"
    say(f"Report: {short(report)}" if report.exists() else f"Saved in {short(folder)}", "dim")


def exit_status(summary: Summary, interrupted: bool) -> int:
    return 130 if interrupted else 1 if summary.unfinished else 0
