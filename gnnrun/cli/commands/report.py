"""`gnnrun report [RUN, SWEEP or SEARCH ...] [--against KEY=VALUE] [--format FORMAT] [--out FILE]`"""

import argparse
import re
import sys
from pathlib import Path
from typing import NamedTuple

from gnnrun.cli import exit_status
from gnnrun.cli.arguments import Parser, absolute, split_output_dir
from gnnrun.cli.console import say, short, warn
from gnnrun.cli.results import resume_command, show_location, show_search, show_summary
from gnnrun.errors import InputError
from gnnrun.reports.comparing.pooling import pool
from gnnrun.reports.formats import FORMAT_BY_SUFFIX, FORMATS, formatted
from gnnrun.reports.summary import Summary
from gnnrun.store.files import write_bytes
from gnnrun.store.finding import Folder, latest, open_resumable
from gnnrun.store.folders import RunFolder, SearchFolder, SweepFolder, new_stamp
from gnnrun.store.job import Job
from gnnrun.tracking.destination import logging_to, split_tracking_uri
from gnnrun.tracking.fetch import SCHEME, run_folder_of

BEFORE_A_KEY = re.compile(r"\s+(?=[\w.]+=)")


class Report(NamedTuple):
    """Some runs, the folder that their report goes to, and the command that made them if there was just one."""

    jobs: list[tuple[Job, RunFolder]]
    path: Path
    command: str = ""


def command(arguments: list[str]) -> int:
    given = _parser().parse_intermixed_args(arguments)
    format = _format_asked_for(given)
    against = _read_against(given.against)
    names, output_dir = split_output_dir(given.folders)
    match _open_all(names, output_dir):
        case []:
            folders = [latest(output_dir)]
        case [SearchFolder() as search] if search.winner() is None and format is None and not against:
            _report_on_trials(search)
            return exit_status.DONE
        case opened:
            folders = list(dict.fromkeys(map(_with_runs, opened)))
    report = _report_on(folders[0]) if len(folders) == 1 else _comparison(folders, output_dir)
    summary = Summary(report.jobs, against, allow_pivot=not given.no_pivot)
    if format is None:
        _rebuild(summary, report)
    else:
        _write_table(summary, format, given.out)
    return exit_status.DONE


def _parser() -> Parser:
    parser = Parser("report", "Rebuild the table and plots from saved runs. The runs of several folders are pooled.")
    parser.add_argument(
        "folders", nargs="*", metavar="RUN|SWEEP|SEARCH", help="default: the latest sweep in output_dir=FOLDER"
    )
    parser.add_argument(
        "--against",
        metavar="KEY=VALUE",
        action="append",
        default=[],
        help="compare with this row, and not with the best one; repeat it for several keys",
    )
    parser.add_argument("--no-pivot", action="store_true", help="give a row for each setting and data set")
    parser.add_argument("--format", choices=FORMATS, help="print the table alone, and rebuild nothing")
    parser.add_argument(
        "--out", metavar="FILE", type=lambda name: Path(absolute(name)), help="write it to a .md, .tex or .csv file"
    )
    parser.add_argument("--force", action="store_true", help="replace that file if it exists")
    return parser


def _format_asked_for(given: argparse.Namespace) -> str | None:
    """None for the usual report. It checks `--out` too."""
    out = given.out
    if out is None:
        if given.force:
            raise InputError("--force replaces the file of --out FILE. Add that, or leave it out.")
        return given.format
    implied = FORMAT_BY_SUFFIX.get(out.suffix.lower())
    if implied is None and given.format is None:
        suffixes = ", ".join(FORMAT_BY_SUFFIX)
        raise InputError(f"Cannot tell the format of {out.name}. End its name in {suffixes}, or add --format.")
    if implied is not None and given.format not in (None, implied):
        raise InputError(f"{out.name} is no name for --format {given.format}. Change one of them.")
    if out.is_dir() or not out.parent.is_dir():
        raise InputError(f"Cannot write {out}: it is a folder, or its folder does not exist.")
    if out.exists() and not given.force:
        raise InputError(f"{out} exists. Choose another name, or add --force to replace it.")
    return given.format or implied


def _read_against(arguments: list[str]) -> dict[str, str]:
    """One argument may hold a row's whole label, as it is printed: `model=gcn layers=2`."""
    against: dict[str, str] = {}
    for argument in arguments:
        for option in BEFORE_A_KEY.split(argument.strip()):
            key, equals, value = option.partition("=")
            if not key or not equals:
                raise InputError(f"--against {option} is not KEY=VALUE. Write it as in --against model=gcn.")
            if against.setdefault(key, value) != value:
                raise InputError(f"--against has two values for {key}, and there is one reference. Leave one out.")
    return against


def _open_all(arguments: list[str], output_dir: Path) -> list[Folder]:
    names, tracking_uri = split_tracking_uri(arguments)
    if tracking_uri is not None and not any(name.startswith(SCHEME) for name in names):
        raise InputError(f"mlflow.tracking_uri has no effect on a report without a {SCHEME}ID. Leave it out.")
    with logging_to(tracking_uri):
        return [_open(name, output_dir) for name in names]


def _open(name: str, output_dir: Path) -> Folder:
    return run_folder_of(name, output_dir) if name.startswith(SCHEME) else open_resumable(name, output_dir)


def _with_runs(folder: Folder) -> RunFolder | SweepFolder:
    """A search stands for the sweep that scores its winners."""
    if not isinstance(folder, SearchFolder):
        return folder
    sweep = folder.winner()
    if sweep is None:
        raise InputError(f"{short(folder.path)} has no winner yet. Go on with: {resume_command(folder.path)}")
    return sweep


def _report_on_trials(folder: SearchFolder) -> None:
    """How far a search without winners has got."""
    from gnnrun.reports.plots.search import draw_search  # Optuna and matplotlib are slow to import.
    from gnnrun.reports.search import SearchSummary

    search = SearchSummary(folder)
    show_search(search)
    try:
        for path in draw_search(search, folder.path):
            say(f"Plot: {short(path)}", "dim")
    except OSError as error:
        warn(f"The plots could not be written to {short(folder.path)} ({error.strerror}).")
    say(f"The search is not finished. Go on with: {resume_command(folder.path)}", "yellow")


def _report_on(folder: RunFolder | SweepFolder) -> Report:
    if isinstance(folder, RunFolder):
        return Report([(folder.job(), folder)], folder.path)
    return Report([(planned.job, planned.run) for planned in folder.plan()], folder.path, folder.command())


def _comparison(folders: list[RunFolder | SweepFolder], output_dir: Path) -> Report:
    """It gets a folder of its own, among the sweeps of the first folder's outputs."""
    runs = [run for folder in folders for run in folder.runs()]
    started = [run for run in dict.fromkeys(runs) if run.exists]
    if not started:
        raise InputError("None of these sweeps has a run yet.")
    if folders[0].output_dir is not None:
        output_dir = folders[0].output_dir
    return Report(pool(started), output_dir / "sweeps" / f"{new_stamp()}-comparison")


def _write_table(summary: Summary, format: str, out: Path | None) -> None:
    """Standard output gets nothing but the table, so that it can be piped."""
    text = formatted(summary, format).encode(errors="replace")  # A file's name may not be valid Unicode.
    for sentence in summary.warnings() + summary.remarks():
        warn(sentence)
    if summary.unfinished:
        warn(f"The table lacks {len(summary.unfinished)} of {len(summary.runs)} runs, which did not finish.")
    if out is None:
        sys.stdout.write(text.decode())
    else:
        write_bytes(out, text)
        say(f"Wrote the table to {short(out)}")


def _rebuild(summary: Summary, report: Report) -> None:
    try:
        _write_files(summary, report)
    except OSError as error:
        show_summary(summary, report.path)
        warn(f"The report and plots could not be written to {short(report.path)} ({error.strerror}).")
    else:
        show_summary(summary, report.path)
        show_location(report.path)


def _write_files(summary: Summary, report: Report) -> None:
    from gnnrun.reports.plots.run import draw_run  # A table alone need not wait for matplotlib.
    from gnnrun.reports.report import write_report

    report.path.mkdir(parents=True, exist_ok=True)
    run = RunFolder(report.path)
    if run.exists and summary.scored:
        draw_run(run, run.result())
    write_report(summary, report.path, report.command)
