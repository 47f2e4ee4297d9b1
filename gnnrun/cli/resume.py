"""`gnnrun resume RUN or SWEEP`"""

from pathlib import Path

from gnnrun.cli.overrides import Parser, split_launch_options, split_output_dir
from gnnrun.errors import InputError


def command(arguments: list[str]) -> int:
    parser = Parser(
        "resume", "Finish what was interrupted or failed, and log to MLflow what it missed. Takes jobs=N too."
    )
    parser.add_argument(
        "folder", nargs="*", metavar="RUN|SWEEP|SEARCH", help="default: the latest in output_dir=FOLDER"
    )
    parser.takes_trust()
    given = parser.parse_intermixed_args(arguments)
    names, launch = split_launch_options(given.folder)
    names, output_dir = split_output_dir(names)
    if len(names) > 1:
        raise InputError(f"resume takes one folder, and a run keeps its options: leave out {names[1]}.")
    from gnnrun.cli.launchers import make_launcher
    from gnnrun.cli.progress import ConsoleReporter
    from gnnrun.cli.results import exit_status, show
    from gnnrun.runs.folders import latest, open_folder
    from gnnrun.runs.sweep import resume

    launcher = make_launcher(launch)
    if names and Path(names[0], "search.json").is_file():
        from gnnrun.cli.tune import finish
        from gnnrun.runs.tuning import Search

        return finish(Search.open(Path(names[0]).resolve()), given.trust, launcher, ConsoleReporter())
    folder = open_folder(names[0], output_dir) if names else latest(output_dir, sweeps_first=False)
    with ConsoleReporter() as reporter:
        results = resume(folder, given.trust, launcher, reporter)
    show(results.report, results.folder)
    return exit_status(results.report, results.interrupted)
