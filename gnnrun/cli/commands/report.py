"""`gnnrun report [RUN or SWEEP ...]`"""

from gnnrun.cli.config.overrides import Parser, split_output_dir
from gnnrun.cli.console import short, warn
from gnnrun.cli.results import show
from gnnrun.errors import InputError
from gnnrun.reports.plots.run import draw_run
from gnnrun.reports.report import compare, write_report
from gnnrun.reports.summary import Summary
from gnnrun.store.finding import latest, open_folder
from gnnrun.store.folders import RunFolder, SweepFolder, new_stamp


def command(arguments: list[str]) -> int:
    parser = Parser("report", "Rebuild the table and plots from saved runs. Several folders are compared side by side.")
    parser.add_argument(
        "folders", nargs="*", metavar="RUN|SWEEP", help="default: the latest sweep in output_dir=FOLDER"
    )
    names, output_dir = split_output_dir(parser.parse_args(arguments).folders)
    folders = list(dict.fromkeys(open_folder(name, output_dir) for name in names)) or [latest(output_dir)]
    first, line = folders[0], ""
    if len(folders) > 1:
        runs = [
            run
            for folder in folders
            for run in ([item.run for item in folder.plan()] if isinstance(folder, SweepFolder) else [folder])
        ]
        if not any(run.exists for run in runs):
            raise InputError("None of these sweeps has a run yet.")
        summary = compare([run for run in dict.fromkeys(runs) if run.exists])
        path = (first.output_dir or output_dir) / "sweeps" / f"{new_stamp()}-comparison"
    elif isinstance(first, RunFolder):
        summary, path = Summary([(first.job(), first)]), first.path
    else:
        summary, path, line = Summary([(item.job, item.run) for item in first.plan()]), first.path, first.command()
    try:
        path.mkdir(parents=True, exist_ok=True)
        if RunFolder(path).exists and summary.scored:
            draw_run(RunFolder(path), RunFolder(path).result())
        write_report(summary, path, line)
    except OSError as error:
        show(summary, path, saved=False)
        warn(f"The report and plots could not be written to {short(path)} ({error.strerror}).")
    else:
        show(summary, path)
    return 0
