"""`gnnrun resume RUN or SWEEP`"""

from gnnrun.cli.overrides import Parser, split_output_dir
from gnnrun.errors import InputError


def command(arguments: list[str]) -> int:
    parser = Parser("resume", "Finish what was interrupted or failed, and log to MLflow what it missed.")
    parser.add_argument("folder", nargs="*", metavar="RUN|SWEEP", help="default: the latest in output_dir=FOLDER")
    parser.takes_trust()
    given = parser.parse_intermixed_args(arguments)
    names, output_dir = split_output_dir(given.folder)
    if len(names) > 1:
        raise InputError(f"resume takes one folder, and a run keeps its options: leave out {names[1]}.")
    from gnnrun.runs.folders import latest, open_folder

    folder = open_folder(names[0], output_dir) if names else latest(output_dir, sweeps_first=False)
    from gnnrun.cli.progress import ConsoleReporter
    from gnnrun.cli.results import exit_status, show
    from gnnrun.runs.sweep import resume

    with ConsoleReporter() as reporter:
        results = resume(folder, given.trust, reporter)
    show(results.report, results.folder)
    return exit_status(results.report, results.interrupted)
