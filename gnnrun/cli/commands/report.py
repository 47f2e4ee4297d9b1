"""`gnnrun report [RUN or SWEEP ...]`"""

from pathlib import Path
from typing import NamedTuple

from gnnrun.cli import exit_status
from gnnrun.cli.arguments import Parser, split_output_dir
from gnnrun.cli.console import short, warn
from gnnrun.cli.results import show_location, show_summary
from gnnrun.errors import InputError
from gnnrun.reports.comparison import compare
from gnnrun.reports.plots.run import draw_run
from gnnrun.reports.report import write_report
from gnnrun.reports.summary import Summary
from gnnrun.store.finding import latest, open_folder
from gnnrun.store.folders import RunFolder, SweepFolder, new_stamp


class Report(NamedTuple):
    """A summary, the folder that its files go to, and the command that made its runs if there was just one."""

    summary: Summary
    path: Path
    command: str = ""


def command(arguments: list[str]) -> int:
    parser = Parser("report", "Rebuild the table and plots from saved runs. Several folders are compared side by side.")
    parser.add_argument(
        "folders", nargs="*", metavar="RUN|SWEEP", help="default: the latest sweep in output_dir=FOLDER"
    )
    names, output_dir = split_output_dir(parser.parse_args(arguments).folders)
    folders = list(dict.fromkeys(open_folder(name, output_dir) for name in names))
    if not folders:
        folders = [latest(output_dir)]
    report = _report_on(folders[0]) if len(folders) == 1 else _comparison(folders, output_dir)
    try:
        _write(report)
    except OSError as error:
        show_summary(report.summary, report.path)
        warn(f"The report and plots could not be written to {short(report.path)} ({error.strerror}).")
    else:
        show_summary(report.summary, report.path)
        show_location(report.path)
    return exit_status.DONE


def _report_on(folder: RunFolder | SweepFolder) -> Report:
    if isinstance(folder, RunFolder):
        return Report(Summary([(folder.job(), folder)]), folder.path)
    summary = Summary([(planned.job, planned.run) for planned in folder.plan()])
    return Report(summary, folder.path, folder.command())


def _comparison(folders: list[RunFolder | SweepFolder], output_dir: Path) -> Report:
    """It gets a folder of its own, among the sweeps of the first folder's outputs."""
    runs = []
    for folder in folders:
        runs.extend(folder.runs() if isinstance(folder, SweepFolder) else [folder])
    started = [run for run in dict.fromkeys(runs) if run.exists]
    if not started:
        raise InputError("None of these sweeps has a run yet.")
    if folders[0].output_dir is not None:
        output_dir = folders[0].output_dir
    return Report(compare(started), output_dir / "sweeps" / f"{new_stamp()}-comparison")


def _write(report: Report) -> None:
    report.path.mkdir(parents=True, exist_ok=True)
    run = RunFolder(report.path)
    if run.exists and report.summary.scored:
        draw_run(run, run.result())
    write_report(report.summary, report.path, report.command)
