"""`gnnrun resume [RUN, SWEEP or SEARCH]`"""

from pathlib import Path
from typing import TYPE_CHECKING

from gnnrun.cli.arguments import Parser, split_output_dir
from gnnrun.cli.config.launch import LaunchOptions, split_launch_options
from gnnrun.cli.console import say, short
from gnnrun.errors import InputError

if TYPE_CHECKING:
    from gnnrun.store.finding import Folder

DESCRIPTION = "Finish what was interrupted, failed or damaged, and log to MLflow what it missed. Takes jobs=N too."


def command(arguments: list[str]) -> int:
    parser = Parser("resume", DESCRIPTION)
    parser.add_argument(
        "folder", nargs="*", metavar="RUN|SWEEP|SEARCH", help="default: the latest unfinished one in output_dir=FOLDER"
    )
    parser.add_trust()
    given = parser.parse_intermixed_args(arguments)
    names, launch = split_launch_options(given.folder)
    names, output_dir = split_output_dir(names)
    if len(names) > 1:
        raise InputError(f"resume takes one folder, and a run keeps its options: leave out {names[1]}.")
    folder = _find(names[0] if names else None, output_dir)
    return _finish(folder, given.trust, launch)


def _find(name: str | None, output_dir: Path) -> "Folder":
    from gnnrun.store.finding import latest, latest_unfinished, open_resumable

    if name is not None:
        return open_resumable(name, output_dir)
    folder = latest_unfinished(output_dir)
    if folder is None:  # MLflow may still have missed something of the latest.
        folder = latest(output_dir, sweeps_first=False)
    say(f"Resuming {short(folder.path)}", "dim")
    return folder


def _finish(folder: "Folder", trust: bool, launch: LaunchOptions) -> int:
    from gnnrun.cli.progress import ConsoleReporter
    from gnnrun.cli.results import show_results, status_of
    from gnnrun.store.folders import SearchFolder
    from gnnrun.sweeps.resuming import resume

    launcher = launch.make_launcher()
    if isinstance(folder, SearchFolder):
        from gnnrun.cli.commands.tune import finish_and_show
        from gnnrun.sweeps.search.search import reopen_search

        search = reopen_search(folder, trust, launcher.workers)
        return finish_and_show(search, launcher, ConsoleReporter())
    with ConsoleReporter() as reporter:
        results = resume(folder, trust, launcher, reporter)
    show_results(results, reporter.warnings_in_view())
    return status_of(results)
