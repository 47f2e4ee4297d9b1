"""`gnnrun resume RUN or SWEEP`"""

from gnnrun.cli.config.launch import split_launch_options
from gnnrun.cli.config.overrides import Parser, split_output_dir
from gnnrun.cli.console import short
from gnnrun.errors import InputError


def command(arguments: list[str]) -> int:
    parser = Parser(
        "resume", "Finish what was interrupted, failed or damaged, and log to MLflow what it missed. Takes jobs=N too."
    )
    parser.add_argument(
        "folder", nargs="*", metavar="RUN|SWEEP|SEARCH", help="default: the latest unfinished one in output_dir=FOLDER"
    )
    parser.takes_trust()
    given = parser.parse_intermixed_args(arguments)
    names, launch = split_launch_options(given.folder)
    names, output_dir = split_output_dir(names)
    if len(names) > 1:
        raise InputError(f"resume takes one folder, and a run keeps its options: leave out {names[1]}.")
    from gnnrun.cli.progress import ConsoleReporter
    from gnnrun.cli.results import exit_status, show
    from gnnrun.store.finding import latest, latest_unfinished, open_resumable
    from gnnrun.store.folders import SearchFolder
    from gnnrun.sweeps.sweep import resume

    launcher, reporter = launch.make_launcher(), ConsoleReporter()
    if names:
        folder = open_resumable(names[0], output_dir)
    else:
        folder = latest_unfinished(output_dir) or latest(output_dir, sweeps_first=False)
        reporter.note(f"Resuming {short(folder.path)}")
    if isinstance(folder, SearchFolder):
        from gnnrun.cli.commands.tune import finish
        from gnnrun.sweeps.search import reopen_search

        search, assembler = reopen_search(folder, given.trust, launcher.workers)
        return finish(search, assembler, given.trust, launcher, reporter)
    with reporter:
        results = resume(folder, given.trust, launcher, reporter)
    show(results.report, results.folder, reporter.warnings_in_view())
    return exit_status(results.report, results.interrupted)
